#ifndef CAIRN_USERSPACE_UNWIND_TEACH_RULE_LIBRARY_H_
#define CAIRN_USERSPACE_UNWIND_TEACH_RULE_LIBRARY_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "cairn/rule_tables.h"
#include "cairn/vm.h"
#include "userspace/modules/binary_store.h"
#include "userspace/unwind/derive/generated_code.h"
#include "userspace/unwind/tables/module_rules.h"
#include "userspace/unwind/teach/rule_cache.h"
#include "userspace/unwind/walk/code_place.h"

namespace cairn {

// Gives a binary's separate debug file, or null.
using DebugFileFinder = std::function<std::shared_ptr<ElfFile>(const Binary&)>;

// Finds the unwind rule for an address, and shares it with BPF.
//
// Rules belong to a file and not to a process, so each file gets a range of
// "code addresses" that is the same in every process that maps it. The first
// lookup in a function reads that function's rules from the file's unwind
// tables, or derives them from its instructions, and puts them in the rule
// cache under their code addresses. The tables of only a few files are open at
// a time. Not thread-safe.
class RuleLibrary {
 public:
  enum class Reach { kByte, kBlock };
  struct LoadedState {
    FrameState state;
    RuntimeAddress address;  // As if the file were loaded where it was linked.
  };

  RuleLibrary(BinaryStore& binaries, cairn_rule_cache& shared,
              DebugFileFinder find_debug_file = {})
      : binaries_(binaries),
        cache_(shared),
        find_debug_file_(std::move(find_debug_file)) {}

  // Whether some process's walk has been through it.
  bool HasMet(const Binary& binary) const;
  // The place's mapping, as BPF is to know it.
  cairn_mapping Describe(const CodePlace& place);

  // BPF learns the rule too, and those about it. Generated code has only the
  // rules that it was taught, and elsewhere one that pauses the walk.
  cairn_rule RuleAt(const CodePlace& place,
                    FrameRecordCheck owns_frame_record = NoStackToCheck);
  void Teach(const CodePlace& place, const cairn_rule& rule, Reach reach);

  // Where every register is; null if that is not known. It holds until the next
  // call.
  const LoadedState* StateAt(const CodePlace& place);
  GeneratedCode::Derived DeriveGenerated(const CodePlace& place);
  // The part of a file about `place` that has no unwind table; it may be empty.
  cairn_code_range UntabledRange(const CodePlace& place);

  // 8 bytes of the place's file.
  bool ReadCode(const CodePlace& place, uint64_t* bytes);

  // Once this holds, nothing more can be learned until Clear, which voids all
  // that Describe has returned.
  bool is_exhausted() const;
  void Clear();

  // Lets go of what belongs to binaries that are gone.
  void Sweep();

 private:
  struct Entry {
    std::weak_ptr<Binary> binary;
    uint64_t code_address = 0;  // Of file offset 0.
    uint64_t size = 0;          // 0 if the file could not be read.
    std::unique_ptr<ModuleRules> rules;
    bool is_foreign = false;  // Not 64-bit ELF for this machine.
    uint64_t last_use = 0;
    // For a process's generated code: the code address of each region.
    absl::flat_hash_map<uint64_t, uint64_t> regions;
    GeneratedCode generated;
  };

  Entry& EntryOf(const CodePlace& place);
  uint64_t Allocate(uint64_t size);
  ModuleRules* RulesOf(Entry& entry, const CodePlace& place);
  cairn_rule Learn(const Entry& entry, const CodePlace& place,
                   FrameRecordCheck owns_frame_record);
  // Nothing if BPF cannot look the place up.
  std::optional<uint64_t> CodeAddressOf(const CodePlace& place);

  BinaryStore& binaries_;
  RuleCache cache_;
  DebugFileFinder find_debug_file_;
  absl::flat_hash_map<const Binary*, Entry> entries_;
  // By code address.
  absl::flat_hash_map<uint64_t, std::optional<LoadedState>> states_;
  uint64_t next_code_address_ = 0;
  uint64_t uses_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TEACH_RULE_LIBRARY_H_
