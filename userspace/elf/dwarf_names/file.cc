#include "userspace/elf/dwarf_names/file.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "userspace/elf/debug_links.h"
#include "userspace/elf/dwarf_names/unit.h"

namespace cairn::dwarf {
namespace {

constexpr const char* kSectionNames[File::kSectionCount] = {
    "info", "abbrev", "line",     "str",     "line_str", "str_offsets",
    "addr", "ranges", "rnglists", "aranges", "cu_index"};

// The section IDs that head the columns of a .dwp file's index, in its versions
// 2 and 5.
constexpr uint32_t kInfoColumn = 1;
constexpr uint32_t kAbbrevColumn = 3;
constexpr uint32_t kStrOffsetsColumn = 6;
constexpr uint32_t kRnglistsColumn = 8;
constexpr uint32_t kMaxColumns = 16;

constexpr uint64_t kLargestKeptStrings = 16 << 20;

}  // namespace

File::File(const ElfFile& elf, Health& health, File* alternate)
    : health_(health), alternate_(alternate) {
  for (int i = 0; i < kSectionCount; ++i) {
    const ElfSection* section = FindDwarfSection(elf, kSectionNames[i]);
    if (section == nullptr) {
      section = FindDwarfSection(elf, absl::StrCat(kSectionNames[i], ".dwo"));
    }
    sections_[i] = SectionReader(elf, section, &health.memory);
  }
}

File::~File() = default;

Unit* File::UnitAt(uint64_t offset) {
  const auto [slot, is_new] = units_.try_emplace(offset);
  if (is_new) {
    slot->second = Unit::Read(*this, {.info = offset}, nullptr);
    parsed_bytes_ += sizeof(Unit);
  }
  health_.damaged |= slot->second == nullptr;
  return slot->second.get();
}

Unit* File::UnitHolding(uint64_t entry_offset) {
  while (unit_starts_.back() <= entry_offset) {
    const std::optional<Extent> extent =
        ReadExtent(section(kInfo), unit_starts_.back());
    if (!extent) {
      health_.damaged = true;
      return nullptr;
    }
    unit_starts_.push_back(extent->end);
  }
  return UnitAt(std::ranges::upper_bound(unit_starts_, entry_offset)[-1]);
}

std::shared_ptr<const Abbreviations> File::AbbreviationsAt(uint64_t offset,
                                                           Encoding encoding) {
  if (last_abbreviations_ && last_abbreviations_->IsAt(offset, encoding)) {
    return last_abbreviations_;
  }
  if (!health_.Spend(1)) return nullptr;
  last_abbreviations_ = Abbreviations::Read(section(kAbbrev), offset, encoding);
  const uint64_t size = last_abbreviations_ ? last_abbreviations_->size()
                                            : section(kAbbrev).size();
  health_.Spend(size);
  parsed_bytes_ += size * 32;
  return last_abbreviations_;
}

std::unique_ptr<Unit> File::SplitUnitOf(Unit& skeleton) {
  if (section(kPackageIndex).size() != 0) return PackagedUnitOf(skeleton);
  uint64_t offset = 0;
  while (const auto extent = ReadExtent(section(kInfo), offset)) {
    std::unique_ptr<Unit> unit = Unit::Read(*this, {.info = offset}, &skeleton);
    if (unit && unit->dwo_id() == skeleton.dwo_id()) return unit;
    if (!health_.Spend(1)) break;
    offset = extent->end;
  }
  return nullptr;
}

std::unique_ptr<Unit> File::PackagedUnitOf(Unit& skeleton) {
  const auto number_at = [&](uint64_t offset, uint8_t size) {
    ByteReader reader(section(kPackageIndex).Read(offset, size));
    return ReadNumber(reader, size);
  };
  const uint64_t columns = number_at(4, 4);
  const uint64_t slots = number_at(12, 4);
  const uint64_t ids = 16;
  const uint64_t rows = ids + 8 * slots;
  const uint64_t headings = rows + 4 * slots;
  if (columns > kMaxColumns) return nullptr;

  const uint64_t id = skeleton.dwo_id();
  uint64_t row = 0;
  for (uint64_t i = 0; i < slots && health_.Spend(1); ++i) {
    const uint64_t slot = (id + i * (id >> 32 | 1)) & (slots - 1);
    const uint64_t candidate = number_at(rows + 4 * slot, 4);
    if (candidate == 0 || number_at(ids + 8 * slot, 8) == id) {
      row = candidate;
      break;
    }
  }
  if (row == 0) return nullptr;

  Unit::Offsets offsets;
  for (uint64_t column = 0; column < columns; ++column) {
    const uint64_t heading = number_at(headings + 4 * column, 4);
    const uint64_t offset =
        number_at(headings + 4 * (row * columns + column), 4);
    if (heading == kInfoColumn) offsets.info = offset;
    if (heading == kAbbrevColumn) offsets.abbrev = offset;
    if (heading == kStrOffsetsColumn) offsets.str_offsets = offset;
    if (heading == kRnglistsColumn) offsets.rnglists = offset;
  }
  std::unique_ptr<Unit> unit = Unit::Read(*this, offsets, &skeleton);
  if (unit && unit->dwo_id() == id) return unit;
  return nullptr;
}

uint64_t File::size() const {
  uint64_t bytes = 0;
  for (const SectionReader& section : sections_) bytes += section.size();
  return bytes;
}

uint64_t File::resident_bytes() const {
  uint64_t bytes = parsed_bytes_ + unit_starts_.size() * sizeof(uint64_t);
  for (const SectionReader& section : sections_) {
    bytes += section.resident_bytes();
  }
  return bytes;
}

bool File::has_unreadable_bytes() const {
  return std::ranges::any_of(sections_, &SectionReader::damaged);
}

void File::Forget() { ForgetBy(&SectionReader::Forget); }
void File::Rest() { ForgetBy(&SectionReader::Rest); }

void File::ForgetBy(void (SectionReader::*forget)()) {
  units_.clear();
  parsed_bytes_ = 0;
  for (SectionReader& section : sections_) {
    // Each unit's strings lie all over their section.
    const bool is_kept = &section == &sections_[kStr] &&
                         section.is_compressed() &&
                         section.size() <= kLargestKeptStrings;
    if (!is_kept) (section.*forget)();
  }
}

}  // namespace cairn::dwarf
