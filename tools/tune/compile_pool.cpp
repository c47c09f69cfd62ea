#include "tools/tune/compile_pool.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/compilers/compiler.hpp"
#include "runtime/system/process.hpp"

namespace nttforge {
namespace {

// A request is the kernel's name, source, wave size and mode; a reply is an error text and the code.
void send_text(int socket, std::string_view text) {
  const u64 size = text.size();
  for (std::string_view bytes : {std::string_view(reinterpret_cast<const char*>(&size), sizeof size), text}) {
    // A dead peer shows up in the read that follows.
    for (ssize_t sent = 0; !bytes.empty() && sent >= 0; bytes.remove_prefix(std::max<ssize_t>(sent, 0))) {
      sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    }
  }
}

std::optional<std::string> receive_text(int socket) {
  u64 size = 0;
  if (recv(socket, &size, sizeof size, MSG_WAITALL) != sizeof size) return std::nullopt;
  std::string text(size, '\0');
  if (read_some(socket, text.data(), size, "a compile worker") != size) return std::nullopt;
  return text;
}

class Worker {
 public:
  explicit Worker(const std::vector<std::string>& command) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_with_errno("cannot start a worker");
    socket_ = FileDescriptor(ends[0]);
    const FileDescriptor theirs(ends[1]);
    const FileDescriptor silence(open("/dev/null", O_WRONLY | O_CLOEXEC));
    // Its temporary files go with it, even if it is killed.
    std::vector<std::string> line{"env", "TMPDIR=" + temporary_.path().string()};
    append(line, command);
    process_.emplace(line, theirs.get(), silence.get(), silence.get());
  }

  std::string compile(const Kernel& kernel, std::chrono::seconds patience, const std::stop_token& stop) {
    const std::stop_callback interrupt(stop, [&] { shutdown(socket_.get(), SHUT_RDWR); });
    for (const std::string& part : {kernel.name, kernel.source, std::to_string(kernel.wave), std::string(kernel.cu_mode ? "cu" : "")}) {
      send_text(socket_.get(), part);
    }
    pollfd reply{socket_.get(), POLLIN, 0};
    if (poll(&reply, 1, int(patience.count() * 1000)) == 0) fail<Error>("the compiler took over {} s", patience.count());
    const auto error = receive_text(socket_.get());
    auto code = receive_text(socket_.get());
    if (!error || !code) {
      process_->kill();
      fail<Error>("the compiler crashed with status {}", process_->wait());
    }
    if (!error->empty()) throw Error(*error);
    return std::move(*code);
  }

 private:
  TemporaryFolder temporary_;
  FileDescriptor socket_;
  std::optional<Process> process_;
};

}  // namespace

CompilePool::CompilePool(std::vector<std::string> command, unsigned workers, std::chrono::seconds patience)
    : command_(std::move(command)), patience_(patience) {
  for (unsigned i = 0; i < workers; ++i) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

CompilePool::~CompilePool() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

std::shared_future<std::string> CompilePool::submit(Kernel kernel) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back({std::move(kernel), {}});
  submitted_.notify_one();
  return waiting_.back().code.get_future();
}

void CompilePool::drop_waiting() {
  const std::lock_guard lock(mutex_);
  waiting_.clear();
}

std::size_t CompilePool::unfinished() {
  const std::lock_guard lock(mutex_);
  return waiting_.size() + running_;
}

void CompilePool::work(const std::stop_token& stop) {
  std::optional<Worker> worker;
  std::unique_lock lock(mutex_);
  while (submitted_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    Job job = std::move(waiting_.front());
    waiting_.pop_front();
    ++running_;
    lock.unlock();
    try {
      if (!worker) worker.emplace(command_);
      job.code.set_value(worker->compile(job.kernel, patience_, stop));
    } catch (const Error&) {
      job.code.set_exception(std::current_exception());
      worker.reset();
    }
    lock.lock();
    --running_;
  }
}

void serve_compiles(const Target& target) {
  // Behind the process that times kernels, which must never wait for a core.
  [[maybe_unused]] const int niceness = nice(5);
  const auto compiler = Compiler::of(target);
  while (const auto name = receive_text(STDIN_FILENO)) {
    Kernel kernel{.name = *name, .source = receive_text(STDIN_FILENO).value(), .context = {}};
    kernel.wave = unsigned(std::stoul(receive_text(STDIN_FILENO).value()));
    kernel.cu_mode = !receive_text(STDIN_FILENO).value().empty();
    std::string error;
    std::string code;
    try {
      code = compiler->compile(kernel);
    } catch (const Error& refusal) {
      error = refusal.what();
    }
    send_text(STDIN_FILENO, error);
    send_text(STDIN_FILENO, code);
  }
}

}  // namespace nttforge
