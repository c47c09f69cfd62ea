#include "runtime/system/process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace nttforge {

Process::Process(const std::vector<std::string>& command, int input, int output, int errors,
                 Group group)
    : group_(group) {
  std::vector<std::string> words = command;
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none_blocked;
  sigemptyset(&none_blocked);
  posix_spawnattr_setsigmask(&attributes, &none_blocked);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | (group == Group::own ? POSIX_SPAWN_SETSID : 0));
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv[0], &actions, &attributes, argv.data(), environ);
  pid_ = pid;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) fail<NotInstalled>("{} was not found", command[0]);
  if (error != 0)
    fail<Error>("cannot start {}: {}", command[0], std::generic_category().message(error));
}

Process::~Process() {
  if (pid_ == 0) return;
  kill();
  wait();
}

void Process::kill(int signal) const {
  if (const pid_t pid = pid_; pid != 0) ::kill(group_ == Group::own ? -pid : pid, signal);
}

int Process::wait() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Finished run_process(const std::vector<std::string>& command, std::string_view input) {
  const auto in = FileDescriptor::in_memory(input);
  const auto out = FileDescriptor::in_memory();
  const auto errors = FileDescriptor::in_memory();
  lseek(in.get(), 0, SEEK_SET);
  const int status = Process(command, in.get(), out.get(), errors.get()).wait();
  return {status, read_file(out.path()), read_file(errors.path())};
}

}  // namespace nttforge
