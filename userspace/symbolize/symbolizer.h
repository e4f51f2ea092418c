#ifndef CAIRN_USERSPACE_SYMBOLIZE_SYMBOLIZER_H_
#define CAIRN_USERSPACE_SYMBOLIZE_SYMBOLIZER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "userspace/base/clock.h"
#include "userspace/base/errors.h"
#include "userspace/modules/module_origin.h"
#include "userspace/profile/profile.h"

namespace cairn {

struct SymbolizerOptions {
  std::vector<std::string> debug_dirs;
  // A module gets at most one warning. Notes are about debuginfod's downloads.
  Messages messages;
  // Leave the naming from files to a later run. JIT code and BPF programs are
  // still named, since they end with the recording, and stripped binaries still
  // get the starts of their functions.
  bool postpone_files = false;
  // What may be kept between modules and between calls; 0 suits a single call.
  // The module being read comes on top.
  uint64_t cache_bytes = 16 << 20;
  int cache_descriptors = 64;
  // Profiles of the same programs will keep coming, so reading ahead pays.
  bool is_continuous = false;
  // How soon a module without DWARF has its debug file looked for again.
  int64_t search_again_ns = 30 * kNanosPerSecond;
};

// Gives a profile's frames their functions, files and lines.
//
// For each module it finds the files of that very build, and reads only the
// parts that the sampled addresses lead to. It can serve many profiles, or one
// that grows, and caches what it found within the options' budgets. A call may
// take seconds, and may wait for a debuginfod server. Not thread-safe.
class Symbolizer {
 public:
  explicit Symbolizer(SymbolizerOptions options);
  Symbolizer(Symbolizer&&) noexcept;
  ~Symbolizer();

  // Fills in Frame::names, Module::name_source, why_no_names and missing
  // segments, using only files of the very build. Names that a frame has are
  // replaced only to add source lines. JIT code needs `origins`, and
  // profile.info's start, to tell which code had gone before the profile began.
  void Symbolize(Profile& profile, const ModuleOrigins& origins = {});

  // Takes the place of `cache_bytes`, and holds for the module being read too.
  // To keep to it, frames go without lines and inlined calls, and if that is
  // not enough, without names. A profile's counters say how many did.
  void LimitMemory(uint64_t bytes);
  uint64_t resident_bytes() const;

  // Whether the last Symbolize met JIT addresses that held several functions.
  // It named those frames "a or b".
  bool NeedsSampleTimes() const;
  // The same profile with those frames split by Frame::variant. All other ids
  // and names stay.
  Profile NameByTime(const Profile& with_times,
                     int64_t start_monotonic_ns) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_SYMBOLIZER_H_
