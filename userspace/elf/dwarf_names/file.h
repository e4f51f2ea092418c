#ifndef CAIRN_USERSPACE_ELF_DWARF_NAMES_FILE_H_
#define CAIRN_USERSPACE_ELF_DWARF_NAMES_FILE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/elf/dwarf_names/abbreviations.h"
#include "userspace/elf/elf_file.h"
#include "userspace/elf/section_reader.h"

namespace cairn::dwarf {

class Unit;

// Whether damage has been met, and how much more work and memory are allowed.
// All the files that hold one binary's DWARF share this while they are read.
struct Health {
  // Charges for some work, and is false once the budget is used up. Without
  // one, lists that many entries share could make a small file take for ever.
  bool Spend(uint64_t steps) {
    steps_left -= static_cast<int64_t>(steps);
    damaged |= steps_left < 0;
    return steps_left >= 0;
  }

  int64_t steps_left = 0;
  bool damaged = false;
  MemoryAllowance memory;
};

// The DWARF sections of one ELF file. That is a debug file; or its "alternate",
// into which dwz moved what several debug files share; or a .dwo file or .dwp
// package of split DWARF. Sections are read only where they are asked for. It
// caches the units that have been parsed, where units start, and the last
// abbreviation table, since the next unit may use the same one.
class File {
 public:
  enum Section {
    kInfo,
    kAbbrev,
    kLine,
    kStr,
    kLineStr,
    kStrOffsets,
    kAddr,
    kRangesV4,
    kRnglists,
    kAranges,
    kPackageIndex,
    kSectionCount,
  };

  // `health` and `alternate`, which may be null, outlive this.
  File(const ElfFile& elf, Health& health, File* alternate);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  SectionReader& section(Section section) { return sections_[section]; }
  Health& health() const { return health_; }
  File* alternate() const { return alternate_; }

  // These give null for damage. A unit holds until Forget.
  Unit* UnitAt(uint64_t offset);
  Unit* UnitHolding(uint64_t entry_offset);
  std::shared_ptr<const Abbreviations> AbbreviationsAt(uint64_t offset,
                                                       Encoding encoding);

  // The unit that belongs to `skeleton`, or null if it is not in this file.
  std::unique_ptr<Unit> SplitUnitOf(Unit& skeleton);

  uint64_t size() const;
  uint64_t resident_bytes() const;
  bool has_unreadable_bytes() const;
  // Gives back the memory of all that is cheap to read again.
  void Forget();
  // The same, after the last of a run of reads.
  void Rest();

 private:
  std::unique_ptr<Unit> PackagedUnitOf(Unit& skeleton);
  void ForgetBy(void (SectionReader::*forget)());

  std::array<SectionReader, kSectionCount> sections_;
  Health& health_;
  File* alternate_;
  std::vector<uint64_t> unit_starts_ = {0};  // As far as they were needed.
  absl::flat_hash_map<uint64_t, std::unique_ptr<Unit>> units_;
  std::shared_ptr<const Abbreviations> last_abbreviations_;
  uint64_t parsed_bytes_ = 0;  // An estimate.
};

}  // namespace cairn::dwarf

#endif  // CAIRN_USERSPACE_ELF_DWARF_NAMES_FILE_H_
