#include "userspace/modules/kernel/kernel_layout.h"

#include "userspace/base/clock.h"
#include "userspace/modules/kernel/bpf_functions.h"
#include "userspace/modules/kernel/kernel_files.h"

namespace cairn {
namespace {

// How old the list of loaded code may be when it has an address, and when not.
constexpr int64_t kRescanAfterHitNs = kNanosPerSecond;
constexpr int64_t kRescanAfterMissNs = 50 * kNanosPerMilli;

}  // namespace

KernelLayout KernelLayout::Read(std::string root, const Clock& clock) {
  KernelLayout layout;
  layout.clock_ = &clock;
  layout.text_ = ReadKernelTextAddress(root);
  layout.text_size_ = ReadKernelCodeSize(root);
  layout.core_ = layout.Keep(DescribeKernel(root));
  layout.nowhere_ = layout.Keep(
      {.kind = ModuleKind::kKernel,
       .path = layout.core_->path,
       .why_no_names = layout.addresses_visible() ? Problem::kNoSymbol
                                                  : Problem::kAddressesHidden});
  layout.root_ = std::move(root);
  return layout;
}

KernelLayout::Place KernelLayout::Locate(uint64_t address) {
  const Place unplaced{nowhere_, FileOffset(0)};
  if (!addresses_visible()) return unplaced;
  if (address - text_ < text_size_) return {core_, FileOffset(address - text_)};
  std::optional<Place> place = FindLoaded(address);
  const int64_t now = clock_->Now();
  if (!scanned_at_ns_ || now - *scanned_at_ns_ >
                             (place ? kRescanAfterHitNs : kRescanAfterMissNs)) {
    scanned_at_ns_ = now;
    ScanModules();
    ScanBpf();
    // Samples arrive late, so code that has just gone still has its own.
    if (const std::optional<Place> fresh = FindLoaded(address)) place = fresh;
  }
  return place.value_or(unplaced);
}

const Module* KernelLayout::Keep(Module module) {
  Module& kept = modules_[{module.path, module.build_id.bytes}];
  kept = std::move(module);
  return &kept;
}

std::optional<KernelLayout::Place> KernelLayout::FindLoaded(
    uint64_t address) const {
  // BPF comes first, since a module's size can reach over its neighbours.
  for (const Regions* regions : {&bpf_regions_, &module_regions_}) {
    auto after = regions->upper_bound(address);
    if (after == regions->begin()) continue;
    const auto& [start, region] = *--after;
    if (address - start < region.size) {
      return Place{region.module, FileOffset(address - start)};
    }
  }
  return std::nullopt;
}

void KernelLayout::ScanModules() {
  module_regions_.clear();
  for (const LoadedKernelModule& loaded : ReadKernelModules(root_)) {
    module_regions_[loaded.base] = {
        loaded.size, Keep(DescribeKernelModule(root_, loaded.name))};
  }
}

void KernelLayout::ScanBpf() {
  absl::flat_hash_map<uint32_t, Regions> known = std::move(bpf_programs_);
  bpf_programs_.clear();
  bpf_regions_.clear();
  for (const uint32_t id : LoadedBpfPrograms()) {
    Regions& regions = bpf_programs_[id] = std::move(known[id]);
    if (regions.empty()) {
      for (BpfFunction& function : FunctionsOfBpfProgram(id)) {
        regions[function.start] = {
            function.size,
            Keep({ModuleKind::kBpf, {}, std::move(function.name)})};
      }
    }
    bpf_regions_.insert(regions.begin(), regions.end());
  }
}

}  // namespace cairn
