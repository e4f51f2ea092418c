#include "userspace/trace/print/call_stream.h"

#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

constexpr size_t kMaxWaitingBytes = 64 << 20;

}  // namespace

void CallStream::Add(const Sample& sample, const SampleEvent& event) {
  waiting_.push_back({sample, std::string(event.payload)});
  waiting_bytes_ += sizeof(Call) + event.payload.size();
}

absl::Status CallStream::Offer(const Profile& recording,
                               ModuleOrigins origins) {
  if (printing_.IsRunning() && waiting_bytes_ < kMaxWaitingBytes) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(printing_.Wait());
  if (waiting_.empty()) return absl::OkStatus();
  waiting_bytes_ = 0;
  printing_.Start(
      [this, batch = printer_.MakeBatch(std::exchange(waiting_, {}), recording,
                                        std::move(origins))] {
        return printer_.Print(batch);
      });
  return absl::OkStatus();
}

absl::Status CallStream::Finish(const Profile& recording,
                                ModuleOrigins origins) {
  RETURN_IF_ERROR(printing_.Wait());
  RETURN_IF_ERROR(Offer(recording, std::move(origins)));
  return printing_.Wait();
}

}  // namespace cairn
