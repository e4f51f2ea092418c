#include "userspace/events/record_decoder.h"

#include <bit>
#include <utility>

#include "cairn/heap.h"
#include "cairn/record.h"
#include "cairn/stop_reason.h"
#include "cairn/wait.h"

namespace cairn {
namespace {

template <typename Record>
const Record* Whole(absl::string_view record, cairn_record_kind kind) {
  return record.size() == sizeof(Record) && record[0] == kind
             ? reinterpret_cast<const Record*>(record.data())
             : nullptr;
}

template <typename Frame>
absl::Span<const Frame> FramesIn(absl::string_view record, size_t first,
                                 size_t count) {
  static_assert(sizeof(Frame) == sizeof(uint64_t));
  return {
      reinterpret_cast<const Frame*>(record.data() + cairn_frame_offset(first)),
      count};
}

bool DecodeWait(bool is_stack_only, SampleEvent& sample) {
  const char* payload = sample.payload.data();
  if (sample.payload.size() == sizeof(cairn_sleeper)) {
    const auto* sleeper = reinterpret_cast<const cairn_sleeper*>(payload);
    sample.sleeper = &sleeper->walk;
    sample.thread_pointer = sleeper->thread_pointer;
  } else if (sample.payload.size() != sizeof(cairn_wait)) {
    return false;
  }
  const auto& wait = *reinterpret_cast<const cairn_wait*>(payload);
  sample.kind = wait.is_runnable ? SampleKind::kRunnable : SampleKind::kBlocked;
  sample.wait = {.start_ns = static_cast<int64_t>(wait.start_ns),
                 .number = wait.number,
                 .is_first = wait.number == CAIRN_FIRST_WAIT,
                 .is_stack_only = is_stack_only,
                 .stack_was_sent = wait.stack_was_sent != 0,
                 .goes_on = wait.goes_on != 0};
  return true;
}

template <typename Payload>
const Payload* PayloadOf(const SampleEvent& sample) {
  return sample.payload.size() == sizeof(Payload)
             ? reinterpret_cast<const Payload*>(sample.payload.data())
             : nullptr;
}

bool DecodeWaker(SampleEvent& sample) {
  const auto* wakeup = PayloadOf<cairn_wakeup>(sample);
  if (wakeup == nullptr) return false;
  sample.woke = {wakeup->tid, wakeup->number};
  if (wakeup->waker != CAIRN_WAKER_TASK) {
    sample.task.process_name = wakeup->waker == CAIRN_WAKER_INTERRUPT
                                   ? TaskName{"[interrupt]"}
                                   : TaskName{"[hidden]"};
  }
  return true;
}

bool DecodeAllocation(SampleEvent& sample) {
  const auto* block = PayloadOf<cairn_allocation>(sample);
  if (block == nullptr) return false;
  sample.kind = SampleKind::kAllocated;
  sample.allocation = {block->id, block->objects, block->owner};
  return true;
}

// Sets the sample's kind, and whatever only that kind has. False if the record
// is no sample, or its payload does not fit its kind.
bool DecodeKind(uint8_t record_kind, SampleEvent& sample) {
  switch (record_kind) {
    case CAIRN_RECORD_CPU_SAMPLE:
      sample.kind = SampleKind::kCpu;
      return true;
    case CAIRN_RECORD_CALL:
      sample.kind = SampleKind::kCall;
      return true;
    case CAIRN_RECORD_WAIT:
      return DecodeWait(/*is_stack_only=*/false, sample);
    case CAIRN_RECORD_WAIT_STACK:
      return DecodeWait(/*is_stack_only=*/true, sample);
    case CAIRN_RECORD_WAKER:
      return DecodeWaker(sample);
    case CAIRN_RECORD_ALLOCATION:
      return DecodeAllocation(sample);
    default:
      return false;
  }
}

}  // namespace

int64_t RecordTime(absl::string_view record) {
  if (const auto* paused =
          Whole<cairn_paused_walk>(record, CAIRN_RECORD_PAUSED_WALK)) {
    return paused->time_ns;
  }
  const auto* head = reinterpret_cast<const cairn_sample_head*>(record.data());
  return record.size() < sizeof(*head) ||
                 head->kind == CAIRN_RECORD_STACK_PAGE ||
                 head->kind == CAIRN_RECORD_DEFINITION
             ? 0
             : head->time_ns;
}

std::optional<SampleEvent> RecordDecoder::Decode(absl::string_view record) {
  if (const auto* paused =
          Whole<cairn_paused_walk>(record, CAIRN_RECORD_PAUSED_WALK)) {
    // The last copy's memory is still in the CPU's cache.
    current_copy_.pages.clear();
    std::vector<PendingCopy>& pending = copies_by_tid_[paused->tid];
    // The others are those of samples that the ring had no room for.
    constexpr size_t kMostUnderWay = 3;
    if (pending.size() == kMostUnderWay) pending.erase(pending.begin());
    pending.push_back(
        {{paused->walk, std::move(current_copy_.pages)}, paused->time_ns});
    return std::nullopt;
  }
  if (const auto* page =
          Whole<cairn_stack_page>(record, CAIRN_RECORD_STACK_PAGE)) {
    const auto pending = copies_by_tid_.find(page->tid);
    if (pending != copies_by_tid_.end()) {
      pending->second.back().copy.pages.emplace_back(page->address,
                                                     page->bytes);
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
  if (record.size() < sizeof(*head) ||
      record.size() != cairn_sample_size(head)) {
    return std::nullopt;
  }
  const std::optional<RuntimeStack> runtime_stack =
      DecodeRuntimeStack(record.substr(cairn_frame_offset(head->user_frames),
                                       head->runtime_words * sizeof(uint64_t)),
                         head->user_frames);
  if (!runtime_stack) return std::nullopt;
  SampleEvent sample{
      .time_ns = static_cast<int64_t>(head->time_ns),
      .weight = head->weight,
      .cpu = head->cpu,
      .task = {head->pid, head->tid, head->address_space, head->cgroup,
               std::bit_cast<TaskName>(head->process_name),
               std::bit_cast<TaskName>(head->thread_name), head->mapping_stamp},
      .user_frames = FramesIn<NativeFrame>(record, 0, head->user_frames),
      .kernel_frames = FramesIn<KernelFrame>(
          record, head->user_frames + head->runtime_words, head->kernel_frames),
      .runtime_stack = *runtime_stack,
      .stop_reason = head->stop_reason,
      .rule_epoch = head->rule_epoch,
      .payload = record.substr(cairn_payload_offset(head), head->payload_size)};
  if (!DecodeKind(head->kind, sample)) return std::nullopt;
  // A wait's copy goes with the stack that is sent ahead.
  if (sample.stop_reason != CAIRN_STOP_RULE_NOT_LOADED ||
      (sample.wait && !sample.wait->is_stack_only)) {
    return sample;
  }

  // Such a sample may be given its time anew once it has been walked.
  const bool has_own_time =
      sample.kind == SampleKind::kCpu && head->runtime_words != 0;
  if (TakeCopyOf(sample, has_own_time)) sample.stack_copy = &current_copy_;
  return sample;
}

bool RecordDecoder::TakeCopyOf(const SampleEvent& sample, bool has_own_time) {
  const auto found = copies_by_tid_.find(sample.task.tid);
  if (found == copies_by_tid_.end() || sample.user_frames.empty()) return false;
  std::vector<PendingCopy>& pending = found->second;
  const PendingCopy& latest = pending.back();
  if ((!has_own_time && std::cmp_not_equal(latest.time_ns, sample.time_ns)) ||
      latest.copy.walk.pc != sample.user_frames.back().address().value()) {
    return false;
  }
  current_copy_ = std::move(pending.back().copy);
  pending.pop_back();
  if (pending.empty()) copies_by_tid_.erase(found);
  return true;
}

void RecordDecoder::DropOrphans() {
  absl::erase_if(copies_by_tid_, [](auto& entry) {
    std::erase_if(entry.second, [](PendingCopy& pending) {
      return std::exchange(pending.is_old, true);
    });
    return entry.second.empty();
  });
}

}  // namespace cairn
