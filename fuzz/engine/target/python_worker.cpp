#include "engine/target/python_worker.h"

#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "engine/support/builds.h"
#include "engine/support/error.h"
#include "engine/target/channel.h"
#include "engine/target/countdown.h"

namespace tensorlaws {
namespace {

constexpr Seconds kTimeToImport{300};

using Passed = std::array<int, 3>;

bool send_descriptors(int socket, const Passed& descriptors) {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Passed))> control{};
  const msghdr message{.msg_iov = &data,
                       .msg_iovlen = 1,
                       .msg_control = control.data(),
                       .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof(Passed));
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), descriptors.data(), sizeof(Passed));
  return sendmsg(socket, &message, MSG_NOSIGNAL) == 1;
}

/// The other side is tensorlaws/_workers.py.
class ForkServer {
 public:
  ForkServer(std::string target, Descriptor socket)
      : target_(std::move(target)), socket_(std::move(socket)) {}

  explicit ForkServer(const std::string& target) : target_(target) {
    const std::optional<std::string> python = own_python();
    if (!python) throw UserError("{}: only the Python package's command runs this target", target);

    Descriptor childs_end;
    std::tie(socket_, childs_end) = make_channel();
    process_.emplace(std::vector<std::string>{*python, "-P", "-m", "tensorlaws._workers", target},
                     childs_end);
  }

  pid_t fork(const Passed& descriptors) {
    // A worker's parent ends at once, and it then becomes a child of this process.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    Countdown countdown(kTimeToImport);
    std::optional<std::string> id;
    if (send_descriptors(socket_.get(), descriptors)) {
      id = receive_message(socket_.get(), [&] { return countdown.keep_waiting(); });
    }
    if (id) return std::stoi(*id);
    if (!process_) throw UserError("{}: no worker can be forked", target_);
    const std::string end = process_->end();
    throw UserError("{}: Python ended with {}:\n{}", target_, end, process_->output());
  }

 private:
  std::string target_;
  Descriptor socket_;
  std::optional<Process> process_;
};

std::mutex fork_servers_mutex;
std::map<std::string, ForkServer> fork_servers;

}  // namespace

void adopt_fork_server(const std::string& target, Descriptor socket) {
  const std::scoped_lock lock(fork_servers_mutex);
  fork_servers.try_emplace(target, target, std::move(socket));
}

std::unique_ptr<Process> start_python_worker(const std::string& target, const Descriptor& channel,
                                             const Descriptor& memory) {
  const std::scoped_lock lock(fork_servers_mutex);
  ForkServer& server = fork_servers.try_emplace(target, target).first->second;
  return std::make_unique<Process>([&](const Descriptor& output) {
    return server.fork({output.get(), channel.get(), memory.get()});
  });
}

}  // namespace tensorlaws
