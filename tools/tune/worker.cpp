#include "tools/tune/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

namespace nttforge {
namespace {

using nlohmann::json;

/// A message is its length and its MessagePack. A dead peer shows up in the read that follows.
void send_message(int socket, const json& message) {
  std::string frame(sizeof(u64), '\0');
  json::to_msgpack(message, frame);
  const u64 size = frame.size() - sizeof(u64);
  std::memcpy(frame.data(), &size, sizeof size);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t sent = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0) return;
    rest.remove_prefix(sent);
  }
}

std::optional<json> receive_message(int socket) {
  u64 size = 0;
  if (recv(socket, &size, sizeof size, MSG_WAITALL) != sizeof size) return std::nullopt;
  std::string bytes(size, '\0');
  if (read_some(socket, bytes.data(), size, "a worker") != size) return std::nullopt;
  return json::from_msgpack(bytes);
}

/// A small control may get by where a large kernel runs out, so the compilers' own words count too.
bool tells_of_shortage(std::string_view message) {
  constexpr std::array signs{
      "No space left",    "quota exceeded",  "File too large",
      "Too many open",    "Cannot allocate", "out of memory",
      "memory exhausted", "Killed signal",   "Resource temporarily unavailable"};
  return std::ranges::any_of(
      signs, [&](const char* sign) { return message.find(sign) != std::string_view::npos; });
}

}  // namespace

Worker::Worker(const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_with_errno("cannot start a worker");
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor theirs(ends[1]);
  const FileDescriptor silence(open("/dev/null", O_WRONLY | O_CLOEXEC));
  // Its temporary files go with it, even if it is killed.
  // Its messages are read for their cause, so they must not be translated.
  std::vector<std::string> line{"env", "LC_ALL=C", "TMPDIR=" + temporary_.path().string()};
  append(line, command);
  const Unbroken step;
  process_.emplace(line, theirs.get(), silence.get(), STDERR_FILENO, Process::Group::own);
  ending_.emplace([this] { process_->kill(); });
}

void Worker::send(const json& request) { send_message(socket_.get(), request); }

bool Worker::has_reply(std::chrono::milliseconds patience) const {
  pollfd reply{socket_.get(), POLLIN, 0};
  return poll(&reply, 1, int(patience.count())) != 0;
}

json Worker::receive(std::chrono::milliseconds patience, const std::stop_token& stop) {
  const std::stop_callback interrupt(stop, [&] { shutdown(socket_.get(), SHUT_RDWR); });
  if (!has_reply(patience))
    fail<WorkerHung>("no answer in {:.3g} s", double(patience.count()) / 1000);
  std::optional<json> reply = receive_message(socket_.get());
  if (!reply) {
    process_->kill();
    const int status = process_->wait();
    if (contains(std::array{SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGXCPU, SIGXFSZ}, status - 128))
      fail<Mishap>("a worker was stopped by signal {}", status - 128);
    fail<Error>("its process crashed with status {}", status);
  }
  if (reply->contains("memory")) throw OutOfMemory(reply->at("memory").get<std::string>());
  if (reply->contains("error")) {
    const auto message = reply->at("error").get<std::string>();
    tells_of_shortage(message) ? throw Mishap(message) : throw Error(message);
  }
  return std::move(reply->at("result"));
}

void serve(const std::function<json(const json&)>& handler) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // a hung kernel must not outlive a killed tuner
  while (const auto request = receive_message(STDIN_FILENO)) {
    json reply = json::object();
    try {
      json result = handler(*request);
      reply["result"] = std::move(result);
    } catch (const OutOfMemory& error) {
      reply["memory"] = error.what();
    } catch (const std::bad_alloc&) {
      reply["memory"] = "not enough host memory";
    } catch (const Error& error) {
      reply["error"] = error.what();
    }
    send_message(STDIN_FILENO, reply);
  }
}

json as_binary(std::string_view bytes) { return json::binary({bytes.begin(), bytes.end()}); }
std::string from_binary(const json& binary) {
  return {binary.get_binary().begin(), binary.get_binary().end()};
}

}  // namespace nttforge
