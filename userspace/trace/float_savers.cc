#include "userspace/trace/float_savers.h"

#include <pthread.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <utility>

#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/perf/cpu_set.h"

namespace cairn {
namespace {

void SleepBetweenWakeUps(WakeUpRing wake_ups, int stop) {
  // By edge: spinning on a record that a probe has yet to finish would keep
  // that probe off the CPU for good.
  const UniqueFd poller(epoll_create1(EPOLL_CLOEXEC));
  for (const int fd : {wake_ups.fd.get(), stop}) {
    epoll_event interest{.events = EPOLLIN | EPOLLET, .data = {.fd = fd}};
    if (epoll_ctl(poller.get(), EPOLL_CTL_ADD, fd, &interest) != 0) return;
  }
  epoll_event ready{.data = {.fd = -1}};
  while (ready.data.fd != stop) {
    epoll_wait(poller.get(), &ready, 1, -1);
    wake_ups.ring.Drain([](absl::string_view /*record*/) {});
  }
}

// Either step may be refused. A probe then waits longer, or goes without.
void PreemptOthersOn(int cpu, std::thread& thread) {
  std::vector<cpu_set_t> only(cpu / CPU_SETSIZE + 1);
  const size_t size = only.size() * sizeof(cpu_set_t);
  CPU_SET_S(cpu, size, only.data());
  pthread_setaffinity_np(thread.native_handle(), size, only.data());
  const sched_param highest{sched_get_priority_max(SCHED_FIFO)};
  pthread_setschedparam(thread.native_handle(), SCHED_FIFO, &highest);
}

}  // namespace

absl::StatusOr<std::unique_ptr<FloatSavers>> FloatSavers::Start(
    CallProbes& probes) {
  std::unique_ptr<FloatSavers> savers(new FloatSavers);
  savers->stop_.Reset(eventfd(0, EFD_CLOEXEC));
  if (!savers->stop_.valid()) return ErrnoError("eventfd");
  ASSIGN_OR_RETURN(const CpuSet online, OnlineCpus());
  for (const int cpu : online) {
    ASSIGN_OR_RETURN(WakeUpRing wake_ups, probes.AddWakeUpRing(cpu));
    PreemptOthersOn(cpu, savers->threads_.emplace_back(SleepBetweenWakeUps,
                                                       std::move(wake_ups),
                                                       savers->stop_.get()));
  }
  return savers;
}

FloatSavers::~FloatSavers() {
  eventfd_write(stop_.get(), 1);
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace cairn
