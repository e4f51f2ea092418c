#include "tests/unit/recorder/replay.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "cairn/record.h"
#include "gtest/gtest.h"
#include "registers.h"
#include "tests/support/subprocess.h"
#include "tests/workloads/replay/snapshot.h"
#include "userspace/base/byte_reader.h"
#include "userspace/process/proc_maps.h"
#include "userspace/unwind/walk/native_walker.h"

namespace cairn::test {
namespace {

template <typename Record>
std::string BytesOf(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof(record)};
}

}  // namespace

std::vector<Snapshot> Snapshot::Take(const std::string& program,
                                     const std::vector<std::string>& chains) {
  const Outcome outcome = Execute(Arguments{program} + chains);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  std::vector<Snapshot> snapshots;
  for (ByteReader in(outcome.out); !in.empty();) {
    const auto head = in.Read<snapshot_head>();
    cairn_walk walk{
        .pc = head.pc, .sp = head.sp, .fp = head.fp, .interrupted = 1};
    walk.registers[CAIRN_ARCH_PC] = head.pc;
    walk.registers[CAIRN_ARCH_SP] = head.sp;
    walk.registers[CAIRN_ARCH_FP] = head.fp;
    snapshots.push_back({walk, head.stack_start,
                         std::string(in.Bytes(head.stack_size)),
                         std::string(in.Bytes(head.maps_size))});
  }
  return snapshots;
}

Replay::Replay(const TempDir& folder, int cpus, uint64_t hertz)
    : ProcView(folder.path()), cpus_(cpus) {
  const BufferPlan plan =
      PlanBuffers({.sampling = Sampling{*FindEventType("cpu-clock"), hertz}},
                  *ParseCpuList(absl::StrCat("0-", cpus - 1)));
  pool_.resize(plan.mapping_pool_size);
  for (const CpuSet& group : plan.rings) {
    for (const int cpu : group) cpus_[cpu].ring = rings_.size();
    reader_.Add(rings_.emplace_back(plan.ring_size).Reader());
  }
}

void Replay::Report(TaskEvent event) {
  if (!losing_since_ns_) events_.push_back(std::move(event));
}

void Replay::KeepEvents() {
  events_.push_back({TaskEvent::Kind::kLoss,
                     std::exchange(losing_since_ns_, std::nullopt).value(),
                     Tick()});
}

void Replay::SetMaps(uint32_t pid, const std::string& maps) {
  const std::string task = PathOf(pid, absl::StrCat("task/", pid));
  if (std::filesystem::create_directories(task)) {
    std::filesystem::create_symlink("/", PathOf(pid, "root"));
  }
  std::ofstream(task + "/maps") << maps;
  maps_[pid] = maps;
}

void Replay::AddProcess(uint32_t pid, const Snapshot& snapshot) {
  SetMaps(pid, snapshot.maps);
}

void Replay::Remap(uint32_t pid, const Snapshot& snapshot) {
  const std::vector<MappingReport> before = ParseProcMaps(maps_.at(pid));
  for (const MappingReport& mapping : ParseProcMaps(snapshot.maps)) {
    if (std::ranges::none_of(before, [&](const MappingReport& old) {
          return old.start == mapping.start && old.path == mapping.path;
        })) {
      Report({.kind = TaskEvent::Kind::kMapping,
              .time_ns = Tick(),
              .pid = pid,
              .tid = pid,
              .mapping = mapping});
    }
  }
  ++mapping_changes_[pid];
  SetMaps(pid, snapshot.maps);
}

void Replay::Fork(uint32_t parent, uint32_t child) {
  Report({.kind = TaskEvent::Kind::kFork,
          .time_ns = Tick(),
          .pid = child,
          .tid = child,
          .parent_pid = parent});
  SetMaps(child, maps_.at(parent));
}

void Replay::Exit(uint32_t pid) {
  Report({.kind = TaskEvent::Kind::kLeaderExit,
          .time_ns = Tick(),
          .pid = pid,
          .tid = pid});
  std::filesystem::remove_all(PathOf(pid, ""));
  maps_.erase(pid);
}

uint32_t Replay::EpochOf(uint32_t pid) const {
  return cache_->processes[pid % CAIRN_PROCESS_BUCKETS].epoch;
}

// These two do as bpf/walk_env.h does.
uint32_t Replay::LookUpRuleIndex(uint32_t pid, uint64_t address) const {
  const uint64_t place = cairn_find_table(cache_.get(), pid);
  const auto table = absl::MakeSpan(pool_).subspan(cairn_table_first(place),
                                                   cairn_table_size(place));
  const cairn_mapping* found =
      std::ranges::upper_bound(table, address, {}, &cairn_mapping::start);
  if (found == table.begin()) return 0;
  --found;
  if (address - found->start >= found->size ||
      found->seal != cairn_seal_of(found, cairn_process_hash(pid, pid))) {
    return 0;
  }
  if (found->rule_index != 0) return found->rule_index;
  return cairn_cached_rule_index(cache_.get(),
                                 address - found->start + found->code_address);
}

const cairn_rule* Replay::FindRule(uint32_t pid, Cpu& cpu, uint64_t address) {
  const uint64_t key =
      address ^ cairn_hash(cairn_process_hash(pid, pid) + EpochOf(pid));
  cairn_recent_rule& recent =
      cpu.recent_rules[cairn_hash(address) >> (64 - CAIRN_RECENT_RULE_BITS)];
  if (recent.key != key) {
    const uint32_t index = LookUpRuleIndex(pid, address);
    if (index == 0) return nullptr;
    recent = {key, static_cast<uint16_t>(index)};
  }
  return &cache_->rules[recent.index];
}

void Replay::Sample(uint32_t pid, const Snapshot& snapshot,
                    SampleOptions options) {
  const auto read_stack = [&](uint64_t address, uint64_t* word) {
    const uint64_t offset = address - snapshot.stack_start;
    if (offset > snapshot.stack.size() - sizeof(*word)) return false;
    std::memcpy(word, &snapshot.stack[offset], sizeof(*word));
    return true;
  };
  const auto read_code = [](uint64_t, uint64_t*) { return false; };
  const auto find_rule = [&](uint64_t address) {
    return FindRule(pid, cpus_.at(options.cpu), address);
  };
  cairn_walk walk = snapshot.registers;
  std::string frames;
  cairn_stop_reason stop = CAIRN_STOP_UNKNOWN;
  while (stop == CAIRN_STOP_UNKNOWN) {
    NativeFrame frame(0);
    stop = StepFrame(walk, {read_stack, read_code, find_rule}, frame);
    frames += BytesOf(frame);
  }
  RingWriter& ring = rings_[cpus_[options.cpu].ring];
  const bool is_paused = stop == CAIRN_STOP_RULE_NOT_LOADED;
  const int64_t time_ns = Tick();
  if (is_paused && options.has_room_for_copy)
    SendCopy(pid, walk, snapshot, ring);
  ++counts_.taken;
  const bool was_sent = ring.Write(
      BytesOf(cairn_sample_head{.kind = CAIRN_RECORD_CPU_SAMPLE,
                                .stop_reason = static_cast<uint8_t>(stop),
                                .user_frames = static_cast<uint16_t>(
                                    frames.size() / sizeof(NativeFrame)),
                                .time_ns = static_cast<uint64_t>(time_ns),
                                .address_space = pid,
                                .pid = pid,
                                .tid = pid,
                                .cpu = options.cpu,
                                .rule_epoch = EpochOf(pid),
                                .mapping_stamp = mapping_changes_[pid] + 1,
                                .process_name = "snapshot"}) +
      frames);
  if (!was_sent) ++counts_.lost[LossCause::kRingFull];
  wants_reader_ |= is_paused || ring.used() > ring.size() / 8;
  most_ring_use_ =
      std::max(most_ring_use_, static_cast<double>(ring.used()) / ring.size());
}

void Replay::SendCopy(uint32_t pid, const cairn_walk& walk,
                      const Snapshot& snapshot, RingWriter& ring) const {
  constexpr size_t kWantedRoom = CAIRN_MAX_COPIED_PAGES / 2 * CAIRN_PAGE_SIZE;
  if (ring.used() + kWantedRoom > ring.size() / 4 * 3) return;
  ring.Write(
      BytesOf(cairn_paused_walk{.kind = CAIRN_RECORD_PAUSED_WALK,
                                .tid = pid,
                                .time_ns = static_cast<uint64_t>(now_ns_),
                                .walk = walk}));
  for (size_t at = 0; at < snapshot.stack.size(); at += CAIRN_PAGE_SIZE) {
    cairn_stack_page page{.kind = CAIRN_RECORD_STACK_PAGE,
                          .tid = pid,
                          .address = snapshot.stack_start + at};
    std::memcpy(page.bytes, &snapshot.stack[at], CAIRN_PAGE_SIZE);
    ring.Write(BytesOf(page));
  }
}

void Replay::Lose(std::optional<LossCause> cause) {
  ++counts_.taken;
  if (cause) ++counts_.lost[*cause];
}

size_t Replay::rule_count() const {
  uint64_t highest = 0;
  for (const uint64_t entry : cache_->entries)
    highest = std::max(highest, entry % CAIRN_RULES);
  return highest;
}

std::vector<uint32_t> Replay::PresentPids() const {
  std::vector<uint32_t> pids;
  pids.reserve(maps_.size());
  for (const auto& [pid, maps] : maps_) pids.push_back(pid);
  return pids;
}

int64_t Replay::Stop(Drain drain) {
  drain();
  return Tick();
}

bool Replay::DrainRecords(absl::FunctionRef<void(absl::string_view)> visit) {
  wants_reader_ = false;
  const bool emptied = reader_.Drain(now_ns_, visit);
  if (!reclaims_on_request_)
    std::ranges::for_each(rings_, &RingWriter::Reclaim);
  return emptied;
}

void Replay::ReclaimRings() {
  reclaims_on_request_ = true;
  std::ranges::for_each(rings_, &RingWriter::Reclaim);
}

void Replay::DrainTaskEvents(std::vector<TaskEvent>& events) {
  events.insert(events.end(), events_.begin(), events_.end());
  events_.clear();
}

int64_t Replay::Read(clockid_t clock) const {
  return now_ns_ + (clock == CLOCK_REALTIME ? unix_offset_ns_ : 0);
}

}  // namespace cairn::test
