#include "userspace/elf/dwarf_names/reader.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/elf/dwarf_names/unit.h"

namespace cairn::dwarf {
namespace {

constexpr uint64_t kNoUnit = UINT64_MAX;
constexpr uint64_t kForgetAfterBytes = 4 << 20;
constexpr size_t kMaxUnitRanges = 1 << 23;

// Far more than real files take.
int64_t StepsFor(const File& file, size_t addresses) {
  return (1 << 22) + 16 * file.size() + 4096 * addresses;
}

}  // namespace

Reader::Reader(const ElfFile& debug, const ElfFile* alternate,
               SplitFinder finder)
    : alternate_(alternate == nullptr
                     ? nullptr
                     : std::make_unique<File>(*alternate, health_, nullptr)),
      main_(debug, health_, alternate_.get()),
      finder_(std::move(finder)) {}

void Reader::ReadAranges() {
  SectionReader& section = main_.section(File::kAranges);
  uint64_t offset = 0;
  while (const std::optional<Extent> extent = ReadExtent(section, offset)) {
    ByteReader reader(section.Read(offset, extent->end - offset));
    reader.Skip(extent->begin - offset);
    Encoding encoding{reader.U16()};
    const uint64_t unit = ReadNumber(reader, extent->offset_size);
    const uint8_t size = encoding.address_size = reader.U8();
    if (reader.U8() != 0 || (size != 4 && size != 8)) return;
    reader.Skip(-reader.position() % (2 * size));
    while (!reader.empty() && ranges_.size() < kMaxUnitRanges) {
      const uint64_t begin = ReadNumber(reader, size);
      const uint64_t end = begin + ReadNumber(reader, size);
      if (!IsTombstone(begin, encoding)) ranges_.push_back({begin, end, unit});
    }
    offset = extent->end;
  }
}

// .debug_aranges may be missing, or cover only the objects of one compiler.
void Reader::IndexUnits() {
  std::vector<uint64_t> listed;
  listed.reserve(ranges_.size());
  for (const UnitRange& range : ranges_) listed.push_back(range.unit);
  std::ranges::sort(listed);
  SectionReader& info = main_.section(File::kInfo);
  uint64_t offset = 0;
  while (const std::optional<Extent> extent = ReadExtent(info, offset)) {
    Unit* unit = std::ranges::binary_search(listed, offset)
                     ? nullptr
                     : main_.UnitAt(offset);
    if (unit != nullptr) {
      unit->ForEachRange(unit->top(), [&](uint64_t begin, uint64_t end) {
        if (ranges_.size() < kMaxUnitRanges) {
          ranges_.push_back({begin, end, offset});
        }
      });
    }
    offset = extent->end;
    ForgetIfLarge();
  }
  // Linkers may pad the section's end.
  health_.damaged |= info.size() - offset >= 16;
}

std::vector<uint64_t> Reader::UnitsOf(absl::Span<const ElfAddress> addresses) {
  std::vector<uint64_t> units(addresses.size(), kNoUnit);
  for (const UnitRange& range : ranges_) {
    for (auto address =
             std::ranges::lower_bound(addresses, ElfAddress(range.begin));
         address != addresses.end() && address->value() < range.end &&
         health_.Spend(1);
         ++address) {
      uint64_t& unit = units[address - addresses.begin()];
      unit = std::min(unit, range.unit);
    }
  }
  return units;
}

std::unique_ptr<Unit> Reader::FindSplitUnit(Unit& skeleton) {
  const Value* dwo_name = skeleton.top().Find(kDwoName);
  if (dwo_name == nullptr) return nullptr;
  std::unique_ptr<Unit> unit = split_ ? split_->SplitUnitOf(skeleton) : nullptr;
  if (unit) return unit;
  const std::string name(skeleton.Text(dwo_name));
  finder_(name, std::string(skeleton.Text(skeleton.top().Find(kCompDir))),
          [&](const ElfFile& candidate) {
            split_ = std::make_unique<File>(candidate, health_, nullptr);
            health_.steps_left += StepsFor(*split_, 0);
            unit = split_->SplitUnitOf(skeleton);
            return unit != nullptr;
          });
  if (!unit) missing_split_ = name;
  return unit;
}

void Reader::DescribeInUnit(Unit& unit, absl::Span<const uint64_t> addresses,
                            ChainVisitor visit) {
  const std::unique_ptr<Unit> split = FindSplitUnit(unit);
  Scopes scopes(split ? *split : unit, addresses);
  const std::vector<std::optional<LineRow>> rows =
      unit.lines().RowsAt(addresses);
  for (size_t i = 0; i < addresses.size(); ++i) {
    SourceFrame innermost;
    if (const std::optional<LineRow>& row = rows[i]) {
      innermost = {.file = unit.lines().PathOf(row->file),
                   .line = row->line,
                   .discriminator = row->discriminator};
    }
    InlineChain chain = scopes.ChainAt(i, std::move(innermost));
    if (!chain.empty()) visit(i, std::move(chain));
  }
}

absl::Status Reader::Describe(absl::Span<const ElfAddress> addresses,
                              ChainVisitor visit) {
  health_ = {StepsFor(main_, addresses.size())};
  if (split_) health_.steps_left += StepsFor(*split_, 0);
  missing_split_.clear();
  if (!std::exchange(has_read_aranges_, true)) ReadAranges();
  std::vector<uint64_t> units = UnitsOf(addresses);
  if (std::ranges::find(units, kNoUnit) != units.end() &&
      !std::exchange(has_indexed_units_, true)) {
    IndexUnits();
    units = UnitsOf(addresses);
  }
  std::map<uint64_t, std::vector<size_t>> indices_by_unit;
  for (size_t i = 0; i < units.size(); ++i) {
    if (units[i] != kNoUnit) indices_by_unit[units[i]].push_back(i);
  }
  for (const auto& [offset, own_indices] : indices_by_unit) {
    Unit* unit = main_.UnitAt(offset);
    if (unit == nullptr) continue;
    const std::vector<size_t>& indices = own_indices;
    std::vector<uint64_t> own;
    own.reserve(indices.size());
    for (const size_t i : indices) own.push_back(addresses[i].value());
    DescribeInUnit(*unit, own, [&](size_t i, InlineChain chain) {
      visit(indices[i], std::move(chain));
    });
    ForgetIfLarge();
  }
  Forget();
  if (health_.damaged || main_.has_unreadable_bytes()) {
    return absl::DataLossError("damaged DWARF");
  }
  if (missing_split_.empty()) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat(
      "no inlined functions without the split DWARF file ", missing_split_));
}

bool Reader::ListFunctions(uint64_t max_bytes, Scopes::FunctionVisitor visit) {
  health_ = {StepsFor(main_, 0)};
  missing_split_.clear();
  SectionReader& info = main_.section(File::kInfo);
  uint64_t bytes = info.size();
  uint64_t offset = 0;
  while (bytes <= max_bytes && missing_split_.empty()) {
    const std::optional<Extent> extent = ReadExtent(info, offset);
    if (!extent) return !health_.damaged && !main_.has_unreadable_bytes();
    if (Unit* unit = main_.UnitAt(offset)) {
      const std::unique_ptr<Unit> split = FindSplitUnit(*unit);
      if (split) bytes += split->end() - split->first_entry();
      Scopes(split ? *split : *unit, {}).ListFunctions(visit);
    }
    offset = extent->end;
    ForgetIfLarge();
  }
  return false;
}

uint64_t Reader::resident_bytes() const {
  return main_.resident_bytes() + ranges_.size() * sizeof(UnitRange) +
         (alternate_ ? alternate_->resident_bytes() : 0) +
         (split_ ? split_->resident_bytes() : 0);
}

void Reader::ForgetIfLarge() {
  if (resident_bytes() > bytes_after_forgetting_ + kForgetAfterBytes) Forget();
}

void Reader::Forget() {
  for (File* file : {&main_, alternate_.get(), split_.get()}) {
    if (file != nullptr) file->Forget();
  }
  bytes_after_forgetting_ = resident_bytes();
}

}  // namespace cairn::dwarf
