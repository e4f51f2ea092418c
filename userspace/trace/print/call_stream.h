#ifndef CAIRN_USERSPACE_TRACE_PRINT_CALL_STREAM_H_
#define CAIRN_USERSPACE_TRACE_PRINT_CALL_STREAM_H_

#include <cstddef>
#include <utility>
#include <vector>

#include "userspace/events/sample_event.h"
#include "userspace/recorder/background_job.h"
#include "userspace/trace/print/call_printer.h"

namespace cairn {

// Takes calls on the thread that drains the ring, and has them printed on
// another, since naming and a slow reader of the output would hold it up.
class CallStream {
 public:
  explicit CallStream(CallPrinter printer) : printer_(std::move(printer)) {}

  void Add(const Sample& sample, const SampleEvent& event);
  // Hands the printer the calls so far, unless it is busy and few are waiting.
  // If many are, this waits; the ring then fills, and counts what it drops.
  absl::Status Offer(const Profile& recording, ModuleOrigins origins);
  // Returns once every call is printed.
  absl::Status Finish(const Profile& recording, ModuleOrigins origins);

 private:
  CallPrinter printer_;
  std::vector<Call> waiting_;
  size_t waiting_bytes_ = 0;
  BackgroundJob printing_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_PRINT_CALL_STREAM_H_
