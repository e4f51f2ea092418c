#include "userspace/base/in_order.h"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

// The threads of PrepareAndUseInOrder. Each takes the next item that no thread
// has begun, and sleeps when that is too far ahead of the item in use.
class Preparers {
 public:
  Preparers(size_t count, size_t threads,
            absl::FunctionRef<void(size_t)> prepare)
      : count_(count),
        prepare_(prepare),
        outcomes_(kItemsAheadPerThread * threads) {
    try {
      while (helpers_.size() + 1 < std::min(threads, count)) {
        helpers_.emplace_back([this] { Help(); });
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // Under a limit on threads, fewer do the work.
    }
  }
  Preparers(const Preparers&) = delete;
  Preparers& operator=(const Preparers&) = delete;
  ~Preparers() {
    const std::lock_guard lock(mutex_);
    count_ = 0;
    has_room_.notify_all();
  }

  // Returns once `item` is prepared, and prepares items meanwhile. All earlier
  // ones have been used.
  void Await(size_t item) {
    std::unique_lock lock(mutex_);
    in_use_ = item;
    has_room_.notify_one();
    Outcome& outcome = outcomes_[item % outcomes_.size()];
    while (!outcome.is_prepared) {
      if (!PrepareNext(lock)) prepared_.wait(lock);
    }
    if (const std::exception_ptr thrown = std::exchange(outcome, {}).thrown) {
      std::rethrow_exception(thrown);
    }
  }

 private:
  struct Outcome {
    bool is_prepared = false;
    std::exception_ptr thrown;
  };

  void Help() {
    std::unique_lock lock(mutex_);
    while (next_ < count_) {
      if (!PrepareNext(lock)) has_room_.wait(lock);
    }
  }

  bool PrepareNext(std::unique_lock<std::mutex>& lock) {
    if (next_ >= std::min(count_, in_use_ + outcomes_.size())) return false;
    const size_t item = next_++;
    lock.unlock();
    std::exception_ptr thrown;
    try {
      prepare_(item);
    } catch (...) {
      thrown = std::current_exception();
    }
    lock.lock();
    outcomes_[item % outcomes_.size()] = {true, std::move(thrown)};
    if (item == in_use_) prepared_.notify_one();
    return true;
  }

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable prepared_;
  size_t count_;
  size_t next_ = 0;
  size_t in_use_ = 0;
  absl::FunctionRef<void(size_t)> prepare_;
  std::vector<Outcome> outcomes_;      // A ring, by item.
  std::vector<std::jthread> helpers_;  // Last, so that they end first.
};

}  // namespace

size_t UsableCpus() {
  cpu_set_t cpus;
  // It fails where there are more CPUs than the set holds.
  return sched_getaffinity(0, sizeof(cpus), &cpus) == 0
             ? CPU_COUNT(&cpus)
             : std::thread::hardware_concurrency();
}

absl::Status PrepareAndUseInOrder(size_t count, size_t threads,
                                  absl::FunctionRef<void(size_t)> prepare,
                                  absl::FunctionRef<absl::Status(size_t)> use) {
  Preparers preparers(count, std::max<size_t>(1, threads), prepare);
  for (size_t item = 0; item < count; ++item) {
    preparers.Await(item);
    RETURN_IF_ERROR(use(item));
  }
  return absl::OkStatus();
}

}  // namespace cairn
