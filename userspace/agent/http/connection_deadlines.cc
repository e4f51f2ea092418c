#include "userspace/agent/http/connection_deadlines.h"

#include <sys/socket.h>

#include <algorithm>

namespace cairn {

ConnectionDeadlines::~ConnectionDeadlines() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void ConnectionDeadlines::Allow(int socket, std::chrono::milliseconds time) {
  const std::lock_guard lock(mutex_);
  deadlines_[socket] = Clock::now() + time;
  changed_.notify_one();
}

void ConnectionDeadlines::Forget(int socket) {
  const std::lock_guard lock(mutex_);
  deadlines_.erase(socket);
}

void ConnectionDeadlines::Run() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    const auto first = std::ranges::min_element(
        deadlines_, {}, [](const auto& entry) { return entry.second; });
    if (first == deadlines_.end()) {
      changed_.wait(lock);
    } else if (const Clock::time_point due = first->second;
               due > Clock::now()) {
      changed_.wait_until(lock, due);
    } else {
      shutdown(first->first, SHUT_RDWR);
      deadlines_.erase(first);
    }
  }
}

}  // namespace cairn
