#include "userspace/unwind/teach/process_tables.h"

#include <algorithm>
#include <bit>

namespace cairn {
namespace {

// The logarithm of the length of the run that holds so many mappings.
int RunClass(uint32_t size) { return std::bit_width(size - 1); }

void Store(uint64_t& word, uint64_t value) {
  __atomic_store_n(&word, value, __ATOMIC_RELEASE);
}

}  // namespace

void ProcessTables::Set(uint32_t pid, uint64_t address_space,
                        absl::Span<const cairn_mapping> mappings) {
  auto& places = BucketOf(pid).tables;
  uint64_t* place = std::ranges::find(places, pid, cairn_table_pid);
  if (place == std::end(places)) {
    if (mappings.empty()) return;
    place = std::ranges::find(places, 0);
  }
  if (place == std::end(places)) {
    place = places + evictions_++ % CAIRN_TABLES_PER_BUCKET;
  }
  // A table of about the same size gets the same run back.
  if (*place != 0) Free(*place);
  if (mappings.empty()) return Store(*place, 0);

  const uint32_t first = Allocate(mappings.size());
  const uint64_t process = cairn_process_hash(pid, address_space);
  std::ranges::transform(mappings, &pool_[first], [&](cairn_mapping mapping) {
    mapping.seal = cairn_seal_of(&mapping, process);
    return mapping;
  });
  Store(*place, cairn_table_place(pid, first, mappings.size()));
}

uint32_t ProcessTables::EndEpoch(uint32_t pid) {
  return __atomic_fetch_add(&BucketOf(pid).epoch, 1, __ATOMIC_SEQ_CST);
}

uint32_t ProcessTables::Allocate(uint32_t size) {
  std::vector<uint32_t>& runs = free_runs_[RunClass(size)];
  if (!runs.empty()) {
    const uint32_t first = runs.back();
    runs.pop_back();
    return first;
  }
  const uint32_t length = std::bit_ceil(size);
  if (used_ + length > pool_.size()) DropAll();
  used_ += length;
  return used_ - length;
}

void ProcessTables::Free(uint64_t place) {
  free_runs_[RunClass(cairn_table_size(place))].push_back(
      cairn_table_first(place));
}

// The processes that are still sampled come back, and the idle ones do not.
void ProcessTables::DropAll() {
  for (cairn_process_bucket& bucket : shared_.processes) {
    for (uint64_t& place : bucket.tables) Store(place, 0);
  }
  free_runs_ = {};
  used_ = 0;
}

}  // namespace cairn
