#include "userspace/events/record_decoder.h"

#include <utility>

#include "cairn/stop_reason.h"

namespace cairn {
namespace {

template <typename Record>
const Record* Whole(absl::string_view record, cairn_record_kind kind) {
  return record.size() == sizeof(Record) && record[0] == kind
             ? reinterpret_cast<const Record*>(record.data())
             : nullptr;
}

bool DecodeWait(SampleEvent& sample) {
  const char* payload = sample.payload.data();
  sample.wait = reinterpret_cast<const cairn_wait*>(payload);
  if (sample.payload.size() == sizeof(cairn_sleeper)) {
    sample.sleeper = &reinterpret_cast<const cairn_sleeper*>(payload)->walk;
  }
  return sample.sleeper != nullptr ||
         sample.payload.size() == sizeof(cairn_wait);
}

}  // namespace

std::optional<SampleEvent> RecordDecoder::Decode(absl::string_view record) {
  if (const auto* paused =
          Whole<cairn_paused_walk>(record, CAIRN_RECORD_PAUSED_WALK)) {
    copies_by_tid_[paused->tid] = {{paused->walk}};
    return std::nullopt;
  }
  if (const auto* page =
          Whole<cairn_stack_page>(record, CAIRN_RECORD_STACK_PAGE)) {
    const auto pending = copies_by_tid_.find(page->tid);
    if (pending != copies_by_tid_.end()) {
      pending->second.copy.pages.push_back(*page);
    }
    return std::nullopt;
  }
  std::optional<SampleEvent> sample = DecodeSample(record);
  if (!sample) ++malformed_;
  return sample;
}

std::optional<SampleEvent> RecordDecoder::DecodeSample(
    absl::string_view record) {
  const auto* head = reinterpret_cast<const cairn_sample_head*>(record.data());
  if (record.size() < sizeof(*head) || head->kind < CAIRN_RECORD_CPU_SAMPLE ||
      head->kind > CAIRN_RECORD_WAIT_STACK ||
      record.size() != cairn_sample_size(head)) {
    return std::nullopt;
  }
  const auto* frames =
      reinterpret_cast<const uint64_t*>(record.data() + cairn_frame_offset(0));
  SampleEvent sample{
      head,
      {frames, head->user_frames},
      {frames + head->user_frames, head->kernel_frames},
      record.substr(cairn_payload_offset(head), head->payload_size)};
  if (head->kind >= CAIRN_RECORD_WAIT && !DecodeWait(sample))
    return std::nullopt;
  // A wait's copy goes with the stack that is sent ahead.
  if (head->stop_reason != CAIRN_STOP_RULE_NOT_LOADED ||
      head->kind == CAIRN_RECORD_WAIT)
    return sample;

  auto pending = copies_by_tid_.extract(head->tid);
  if (pending && !sample.user_frames.empty() &&
      pending.mapped().copy.walk.pc ==
          (sample.user_frames.back() & ~CAIRN_FRAME_EXACT)) {
    current_copy_ = std::move(pending.mapped().copy);
    sample.stack_copy = &current_copy_;
  }
  return sample;
}

void RecordDecoder::DropOrphans() {
  absl::erase_if(copies_by_tid_, [](auto& entry) {
    return std::exchange(entry.second.is_old, true);
  });
}

}  // namespace cairn
