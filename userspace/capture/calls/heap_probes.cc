#include "userspace/capture/calls/heap_probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "userspace/base/byte_reader.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/skeleton.h"

namespace cairn {
namespace {

void StoreForBpf(uint64_t& word, uint64_t value) {
  __atomic_store_n(&word, value, __ATOMIC_SEQ_CST);
}

}  // namespace

void HeapProbes::Configure(cairn_bpf& object, bool wanted) {
  const auto& maps = object.maps;
  bpf_program__set_autoload(object.progs.cairn_heap, wanted);
  for (bpf_map* map : {maps.heap_blocks, maps.heap_threads, maps.hold_ring}) {
    bpf_map__set_autocreate(map, wanted);
  }
}

absl::StatusOr<std::unique_ptr<HeapProbes>> HeapProbes::Open(
    cairn_bpf& object, TargetProbes& target) {
  ASSIGN_OR_RETURN(SampleRing holds,
                   SampleRing::Map(bpf_map__fd(object.maps.hold_ring),
                                   CAIRN_HOLD_RING_SIZE));
  return std::unique_ptr<HeapProbes>(
      new HeapProbes(object, target, std::move(holds)));
}

// A block is sampled at a return. Those probes come last, so that no block is
// sampled whose free could be missed.
absl::Status HeapProbes::Add(int file, const HeapSites& sites) {
  const bpf_program* program = object_.progs.cairn_heap;
  const int site_map = bpf_map__fd(object_.maps.probe_sites);
  RETURN_IF_ERROR(target_.Add(program, site_map, file, sites.entries));
  RETURN_IF_ERROR(target_.Add(program, site_map, file, sites.exits));
  return target_.AddAtReturns(program, file, sites.returning);
}

int HeapProbes::holds_fd() const { return bpf_map__fd(object_.maps.hold_ring); }

std::vector<cairn_hold> HeapProbes::TakeHolds() {
  std::vector<cairn_hold> holds;
  holds_.Drain([&](absl::string_view record) {
    holds.push_back(ByteReader(record).Read<cairn_hold>());
  });
  return holds;
}

bool HeapProbes::has_hold_expired() const {
  return __atomic_load_n(&object_.bss->heap_control.is_reader_stuck,
                         __ATOMIC_SEQ_CST) != 0;
}

void HeapProbes::Release(absl::Span<const cairn_hold> holds) {
  cairn_heap_control& control = object_.bss->heap_control;
  for (const cairn_hold& hold : holds) {
    StoreForBpf(control.answered[hold.ticket % CAIRN_HOLD_ANSWERS],
                hold.ticket);
  }
  StoreForBpf(control.is_reader_stuck, 0);
}

void HeapProbes::Start(uint64_t interval) {
  StoreForBpf(object_.bss->heap_control.interval, interval);
}

void HeapProbes::Stop() { StoreForBpf(object_.bss->heap_control.interval, 0); }

// A batch reads whole buckets. Going from key to key would lose its way where a
// block is freed meanwhile.
absl::StatusOr<absl::flat_hash_map<uint64_t, cairn_block>>
HeapProbes::ReadBlocks() {
  constexpr uint32_t kBatch = 4096;
  std::vector<cairn_block> keys(kBatch);
  std::vector<uint64_t> ids(kBatch);
  absl::flat_hash_map<uint64_t, cairn_block> blocks;
  uint64_t position = 0;
  for (void* from = nullptr;; from = &position) {
    uint32_t count = kBatch;
    const int error = -bpf_map_lookup_batch(
        bpf_map__fd(object_.maps.heap_blocks), from, &position, keys.data(),
        ids.data(), &count, nullptr);
    if (error != 0 && error != ENOENT) {
      return ErrnoError("cannot read which blocks are live", error);
    }
    for (uint32_t i = 0; i < count; ++i) blocks[ids[i]] = keys[i];
    if (error == ENOENT) return blocks;
  }
}

void HeapProbes::RemoveBlock(const cairn_block& block) {
  bpf_map_delete_elem(bpf_map__fd(object_.maps.heap_blocks), &block);
}

}  // namespace cairn
