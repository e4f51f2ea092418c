#ifndef CAIRN_USERSPACE_AGENT_HTTP_CONNECTION_DEADLINES_H_
#define CAIRN_USERSPACE_AGENT_HTTP_CONNECTION_DEADLINES_H_

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace cairn {

// Shuts sockets down when their time is up, however busy they keep. An idle
// timeout alone would let a client that drips bytes stay for ever. It keeps one
// deadline for each socket, and has a thread of its own that sleeps until the
// earliest is due or a deadline is set. Thread-safe.
class ConnectionDeadlines {
 public:
  ConnectionDeadlines() : thread_(&ConnectionDeadlines::Run, this) {}
  ConnectionDeadlines(const ConnectionDeadlines&) = delete;
  ConnectionDeadlines& operator=(const ConnectionDeadlines&) = delete;
  ~ConnectionDeadlines();

  void Allow(int socket, std::chrono::milliseconds time);
  // Call it before the socket is closed.
  void Forget(int socket);

 private:
  using Clock = std::chrono::steady_clock;

  void Run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int, Clock::time_point> deadlines_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_HTTP_CONNECTION_DEADLINES_H_
