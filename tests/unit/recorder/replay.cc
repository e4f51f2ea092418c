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

Replay::Replay(const TempDir& folder) : ProcView(folder.path()) {}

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
      events_.push_back({.kind = TaskEvent::Kind::kMapping,
                         .time_ns = Tick(),
                         .pid = pid,
                         .tid = pid,
                         .mapping = mapping});
    }
  }
  SetMaps(pid, snapshot.maps);
}

void Replay::Fork(uint32_t parent, uint32_t child) {
  events_.push_back({.kind = TaskEvent::Kind::kFork,
                     .time_ns = Tick(),
                     .pid = child,
                     .tid = child,
                     .parent_pid = parent});
  SetMaps(child, maps_.at(parent));
}

void Replay::Exit(uint32_t pid) {
  events_.push_back({.kind = TaskEvent::Kind::kLeaderExit,
                     .time_ns = Tick(),
                     .pid = pid,
                     .tid = pid});
  std::filesystem::remove_all(PathOf(pid, ""));
  maps_.erase(pid);
}

// As bpf/walk_env.h does.
const cairn_rule* Replay::FindRule(uint32_t pid, uint32_t cpu,
                                   uint64_t address) {
  uint32_t& index = recent_rules_[{cpu, pid, cache_->epoch, address}];
  if (const auto table = tables_.find(pid);
      index == 0 && table != tables_.end()) {
    tables_by_use_.splice(tables_by_use_.end(), tables_by_use_,
                          std::ranges::find(tables_by_use_, pid));
    for (const cairn_mapping& mapping :
         absl::MakeSpan(table->second.mappings, table->second.size)) {
      if (address - mapping.start >= mapping.size) continue;
      index =
          mapping.rule_index != 0
              ? mapping.rule_index
              : cairn_cached_rule_index(cache_.get(), address - mapping.start +
                                                          mapping.code_address);
    }
  }
  return index == 0 ? nullptr : &cache_->rules[index];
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
    return FindRule(pid, options.cpu, address);
  };
  cairn_walk walk = snapshot.registers;
  std::string frames;
  cairn_stop_reason stop = CAIRN_STOP_UNKNOWN;
  while (stop == CAIRN_STOP_UNKNOWN) {
    NativeFrame frame(0);
    stop = StepFrame(walk, {read_stack, read_code, find_rule}, frame);
    frames += BytesOf(frame);
  }
  if (stop == CAIRN_STOP_RULE_NOT_LOADED && options.has_room_for_copy) {
    SendCopy(pid, walk, snapshot);
  }
  ++counts_.taken;
  records_.push_back(
      BytesOf(cairn_sample_head{.kind = CAIRN_RECORD_CPU_SAMPLE,
                                .stop_reason = static_cast<uint8_t>(stop),
                                .user_frames = static_cast<uint16_t>(
                                    frames.size() / sizeof(NativeFrame)),
                                .time_ns = static_cast<uint64_t>(Tick()),
                                .address_space = pid,
                                .pid = pid,
                                .tid = pid,
                                .cpu = options.cpu,
                                .rule_epoch = cache_->epoch,
                                .process_name = "snapshot"}) +
      frames);
}

void Replay::SendCopy(uint32_t pid, const cairn_walk& walk,
                      const Snapshot& snapshot) {
  records_.push_back(BytesOf(cairn_paused_walk{
      .kind = CAIRN_RECORD_PAUSED_WALK, .tid = pid, .walk = walk}));
  for (size_t at = 0; at < snapshot.stack.size(); at += CAIRN_PAGE_SIZE) {
    cairn_stack_page page{.kind = CAIRN_RECORD_STACK_PAGE,
                          .tid = pid,
                          .address = snapshot.stack_start + at};
    std::memcpy(page.bytes, &snapshot.stack[at], CAIRN_PAGE_SIZE);
    records_.push_back(BytesOf(page));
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
  for (const std::string& record : std::exchange(records_, {})) visit(record);
  return true;
}

void Replay::DrainTaskEvents(std::vector<TaskEvent>& events) {
  events.insert(events.end(), events_.begin(), events_.end());
  events_.clear();
}

void Replay::SetProcessTable(uint32_t pid, const cairn_process_table* table) {
  if (tables_.erase(pid) != 0) tables_by_use_.remove(pid);
  if (table == nullptr) return;
  if (tables_.size() == CAIRN_PROCESS_TABLES)
    SetProcessTable(tables_by_use_.front(), nullptr);
  tables_[pid] = *table;
  tables_by_use_.push_back(pid);
}

int64_t Replay::Read(clockid_t clock) const {
  return now_ns_ + (clock == CLOCK_REALTIME ? unix_offset_ns_ : 0);
}

}  // namespace cairn::test
