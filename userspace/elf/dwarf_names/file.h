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

// What the files that serve one binary share while they are read.
struct Health {
  // Lists that many entries share could make a small file take for ever.
  bool Spend(uint64_t steps) {
    steps_left -= static_cast<int64_t>(steps);
    damaged |= steps_left < 0;
    return steps_left >= 0;
  }

  int64_t steps_left = 0;
  bool damaged = false;
};

// One ELF file's DWARF: a debug file's, a dwz file's, or a .dwo's or .dwp's.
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

 private:
  std::unique_ptr<Unit> PackagedUnitOf(Unit& skeleton);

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
