#include "userspace/runtimes/v8/engine.h"

#include <algorithm>

#include "bpf/runtimes/v8/function.h"

namespace cairn::v8 {
namespace {

bool HasFile(const AddressSpace& memory, RuntimeAddress start,
             RuntimeAddress end) {
  return std::ranges::any_of(memory.Within(start, end), [](const Mapping& one) {
    return one.file != nullptr;
  });
}

}  // namespace

bool Engine::IsOwn(const Mapping* mapping) const {
  return mapping != nullptr && mapping->file != nullptr &&
         mapping->file->binary == binary_;
}

absl::Status Engine::Claim(const VmPlace& place, NativeVmWalk& walk) {
  if (place.is_generated) {
    ClaimGenerated(place);
  } else if (IsOwn(&place.mapping)) {
    ClaimBuiltins(place);
  }
  Teach(walk.vm);
  return absl::OkStatus();
}

// A heap's code is in many small mappings, which one range is to cover.
void Engine::ClaimGenerated(const VmPlace& place) {
  constexpr uint64_t kLargestHeap = 512 << 20;
  for (Range& range : ranges_) {
    const RuntimeAddress start = std::min(range.start, place.mapping.start);
    const RuntimeAddress end = std::max(range.end, place.mapping.end);
    if (end - start <= kLargestHeap && !HasFile(place.memory, start, end)) {
      range = {start, end, false};
      return;
    }
  }
  ranges_.push_back({place.mapping.start, place.mapping.end, false});
}

// A stripped binary has no symbol for the builtins. But they are its only large
// stretch of code without an unwind table.
void Engine::ClaimBuiltins(const VmPlace& place) {
  const FileOffset offset = place.mapping.OffsetOf(place.address);
  if (builtins_size_ == 0) {
    const cairn_code_range untabled = place.untabled();
    if (untabled.size < (512 << 10)) return;
    builtins_start_ = offset - (place.address.value() - untabled.start);
    builtins_size_ = untabled.size;
  }
  if (offset - builtins_start_ >= builtins_size_) return;
  // V8 maps them once more near each heap's code.
  const RuntimeAddress start = place.address - (offset - builtins_start_);
  ranges_.push_back({std::max(start, place.mapping.start),
                     std::min(start + builtins_size_, place.mapping.end),
                     true});
}

void Engine::Teach(cairn_vm& vm) {
  if (ranges_.size() > CAIRN_VM_RANGES) ranges_.erase(ranges_.begin());
  vm.v8 = layout_->walked;
  vm.range_count = 0;
  for (const auto& [start, end, has_builtins] : ranges_) {
    vm.v8.builtin_ranges |= uint32_t{has_builtins} << vm.range_count;
    vm.ranges[vm.range_count++] = {start.value(), end - start};
  }
}

bool Engine::Revise(const AddressSpace& memory, cairn_vm& vm) {
  const size_t dropped = std::erase_if(ranges_, [&](const Range& range) {
    if (!range.has_builtins) return HasFile(memory, range.start, range.end);
    return !std::ranges::all_of(
        memory.Within(range.start, range.end),
        [&](const Mapping& one) { return IsOwn(&one); });
  });
  Teach(vm);
  return dropped != 0;
}

VirtualMachine::Naming Engine::Name(const cairn_vm_frame& frame,
                                    NativeFrame native, NativeVmWalk& walk,
                                    std::vector<VmCall>& calls) {
  const Heap heap(*layout_, walk.memory, maps_);
  const bool is_guess = (frame.object & V8_IS_GUESS) != 0;
  const Function* function =
      functions_.Find(frame.object - is_guess, frame.check, heap, walk);
  if (function == nullptr) return is_guess ? Naming::kWhole : Naming::kFailed;
  if ((cairn_vm_find_range(&walk, native.address().value()) &
       walk.vm.v8.builtin_ranges) != 0) {
    calls.push_back({function, frame.position == CAIRN_NO_POSITION
                                   ? 0
                                   : function->LineAt(frame.position)});
    return Naming::kWhole;
  }
  const Site& site = SiteOf(frame, native, *function, heap, walk);
  calls.insert(calls.end(), site.calls.begin(), site.calls.end());
  if (site.kind == Site::Kind::kRead || is_guess) return Naming::kWhole;
  calls.push_back({function});
  return Naming::kWithoutInlined;
}

const Site& Engine::SiteOf(const cairn_vm_frame& frame, NativeFrame native,
                           const Function& function, const Heap& heap,
                           NativeVmWalk& walk) {
  const std::tuple key(function.id, native.code().value(), frame.position);
  if (const auto known = sites_.find(key); known != sites_.end()) {
    return known->second;
  }
  Site site = ReadSite(native, function, frame.object & ~uint64_t{V8_IS_GUESS},
                       functions_, heap, walk);
  cairn_begin_vm_walk(&walk);
  if (v8_check_code(&walk, native.address().value()) != frame.position ||
      !walk.memory.is_readable()) {
    return unreadable_;
  }
  return sites_[key] = std::move(site);
}

size_t Engine::bytes_kept() const {
  constexpr size_t kUsualSite = 128;
  return functions_.bytes() + sites_.size() * kUsualSite;
}

void Engine::ForgetNames() {
  sites_.clear();
  functions_ = {};
}

}  // namespace cairn::v8
