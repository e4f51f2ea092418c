#ifndef CAIRN_USERSPACE_MODULES_KERNEL_KERNEL_LAYOUT_H_
#define CAIRN_USERSPACE_MODULES_KERNEL_KERNEL_LAYOUT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "userspace/base/clock.h"
#include "userspace/profile/module.h"

namespace cairn {

// Turns kernel addresses into a module and an offset, which are the same in
// every boot and so say nothing of KASLR. It keeps a list of the loaded kernel
// modules and BPF programs. Those come and go, so it reads the list again when
// an address outside the core kernel finds it out of date. Not thread-safe.
class KernelLayout {
 public:
  struct Place {
    const Module* module;  // Lives as long as the layout, even if that moves.
    FileOffset offset;
  };

  // `root` is the folder that holds /proc and /sys.
  static KernelLayout Read(std::string root = "",
                           const Clock& clock = Clock::System());

  bool addresses_visible() const { return text_ != 0; }

  // An address that cannot be placed gives offset 0 of a kernel without a build
  // ID, which is never named. A BPF function is a module whose path is its
  // name. Outside the core kernel, an address may come to mean something else.
  Place Locate(uint64_t address);

 private:
  struct Region {
    uint64_t size;
    const Module* module;
  };
  using Regions = std::map<uint64_t, Region>;  // By start.

  KernelLayout() = default;
  const Module* Keep(Module module);
  std::optional<Place> FindLoaded(uint64_t address) const;
  void ScanModules();
  void ScanBpf();

  const Clock* clock_ = nullptr;
  std::string root_;
  uint64_t text_ = 0;
  uint64_t text_size_ = 0;
  const Module* core_ = nullptr;
  const Module* nowhere_ = nullptr;
  // By path and build ID.
  std::map<std::pair<std::string, std::string>, Module> modules_;
  Regions module_regions_;
  Regions bpf_regions_;
  absl::flat_hash_map<uint32_t, Regions> bpf_programs_;
  std::optional<int64_t> scanned_at_ns_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_KERNEL_KERNEL_LAYOUT_H_
