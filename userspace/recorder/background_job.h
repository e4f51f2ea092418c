#ifndef CAIRN_USERSPACE_RECORDER_BACKGROUND_JOB_H_
#define CAIRN_USERSPACE_RECORDER_BACKGROUND_JOB_H_

#include <chrono>
#include <future>
#include <utility>

#include "absl/status/status.h"

namespace cairn {

// Keeps slow work off the thread that drains the ring buffers, which would fill
// meanwhile. It runs one job at a time, each on a new thread, and keeps the
// job's result until Wait collects it. Only the thread that owns it may call
// it. Destroying it waits for the job.
class BackgroundJob {
 public:
  bool IsRunning() const {
    return result_.valid() && result_.wait_for(std::chrono::seconds(0)) !=
                                  std::future_status::ready;
  }

  // The last job's result, once.
  absl::Status Wait() {
    return result_.valid() ? result_.get() : absl::OkStatus();
  }

  // Call Wait first.
  template <typename Job>
  void Start(Job job) {
    result_ = std::async(std::launch::async, std::move(job));
  }

 private:
  std::future<absl::Status> result_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_BACKGROUND_JOB_H_
