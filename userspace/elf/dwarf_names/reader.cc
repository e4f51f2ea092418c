#include "userspace/elf/dwarf_names/reader.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/elf/dwarf_names/unit.h"

namespace cairn::dwarf {
namespace {

constexpr uint64_t kNoUnit = UINT64_MAX;
constexpr uint64_t kForgetAfterBytes = 4 << 20;
constexpr size_t kMaxUnitRanges = 1 << 23;
// Each byte of a window takes some 40 while its unit is read.
constexpr size_t kMostWindowsAtOnce = 4;
constexpr int64_t kStepsPerWindowByte = 256;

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

void Reader::BeginCall(size_t addresses) {
  health_ = {StepsFor(main_, addresses)};
  if (split_) health_.steps_left += StepsFor(*split_, 0);
  missing_split_.clear();
  UpdateAllowance();
}

void Reader::UpdateAllowance() {
  const uint64_t bytes = resident_bytes();
  health_.memory.has_refused |= bytes > most_bytes_;
  health_.memory.bytes_left = most_bytes_ - std::min(most_bytes_, bytes);
}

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

// Every address in the windows that hold `addresses`, or none if those windows
// are not to be remembered.
std::vector<uint64_t> Reader::BytesOfWindows(
    absl::Span<const uint64_t> addresses) {
  if (!remembers_windows_ || windows_.resident_bytes() > most_bytes_ / 8) {
    return {};
  }
  std::vector<uint64_t> bytes;
  for (const uint64_t address : addresses) {
    if (!bytes.empty() && address <= bytes.back()) continue;
    if (bytes.size() == kMostWindowsAtOnce * KnownWindows::kWindowBytes) break;
    bytes.resize(bytes.size() + KnownWindows::kWindowBytes);
    std::iota(bytes.end() - KnownWindows::kWindowBytes, bytes.end(),
              KnownWindows::StartOfWindow(address));
  }
  health_.steps_left += kStepsPerWindowByte * std::ssize(bytes);
  return bytes;
}

void Reader::DescribeInUnit(uint64_t offset,
                            absl::Span<const uint64_t> addresses,
                            ChainVisitor visit) {
  Unit* unit = main_.UnitAt(offset);
  if (unit == nullptr) return;
  const std::unique_ptr<Unit> split = FindSplitUnit(*unit);
  std::vector<uint64_t> wanted = BytesOfWindows(addresses);
  const size_t window_bytes = wanted.size();
  for (const uint64_t address : addresses) {
    if (wanted.empty() || address > wanted.back()) wanted.push_back(address);
  }
  Scopes scopes(split ? *split : *unit, wanted);
  const std::vector<std::optional<LineRow>> rows = unit->lines().RowsAt(wanted);
  for (size_t asked = 0; asked < addresses.size(); ++asked) {
    const size_t i =
        std::ranges::lower_bound(wanted, addresses[asked]) - wanted.begin();
    SourceFrame innermost;
    if (const std::optional<LineRow>& row = rows[i]) {
      innermost = {.file = unit->lines().PathOf(row->file),
                   .line = row->line,
                   .discriminator = row->discriminator};
    }
    InlineChain chain = scopes.ChainAt(i, std::move(innermost));
    // A part of the chain may be missing.
    if (health_.memory.has_refused) return;
    if (!chain.empty()) visit(asked, std::move(chain));
  }
  if (window_bytes == 0) return;
  windows_.Add(offset, *unit, absl::MakeSpan(wanted).first(window_bytes),
               scopes, rows);
  // An answer from a window could not report what was wrong.
  if (health_.damaged || health_.memory.has_refused ||
      !missing_split_.empty()) {
    windows_ = {};
    remembers_windows_ = false;
  }
}

absl::Status Reader::Describe(absl::Span<const ElfAddress> addresses,
                              ChainVisitor visit) {
  BeginCall(addresses.size());
  if (!std::exchange(has_read_aranges_, true)) ReadAranges();
  std::vector<uint64_t> units = UnitsOf(addresses);
  if (std::ranges::find(units, kNoUnit) != units.end() &&
      !std::exchange(has_indexed_units_, true)) {
    IndexUnits();
    units = UnitsOf(addresses);
  }
  std::map<uint64_t, std::vector<size_t>> indices_by_unit;
  for (size_t i = 0; i < units.size(); ++i) {
    if (units[i] == kNoUnit) continue;
    std::optional<InlineChain> chain =
        windows_.ChainAt(units[i], addresses[i].value());
    if (!chain) {
      indices_by_unit[units[i]].push_back(i);
    } else if (!chain->empty()) {
      visit(i, *std::move(chain));
    }
  }
  for (const auto& [offset, own_indices] : indices_by_unit) {
    if (health_.memory.has_refused) break;
    const std::vector<size_t>& indices = own_indices;
    std::vector<uint64_t> own;
    own.reserve(indices.size());
    for (const size_t i : indices) own.push_back(addresses[i].value());
    DescribeInUnit(offset, own, [&](size_t i, InlineChain chain) {
      visit(indices[i], std::move(chain));
    });
    ForgetIfLarge();
  }
  ForgetBy(&File::Rest);
  if (health_.memory.has_refused) {
    return absl::ResourceExhaustedError("too little memory for its DWARF");
  }
  if (health_.damaged || main_.has_unreadable_bytes()) {
    return absl::DataLossError("damaged DWARF");
  }
  if (missing_split_.empty()) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat(
      "no inlined functions without the split DWARF file ", missing_split_));
}

bool Reader::ListFunctions(uint64_t max_bytes, Scopes::FunctionVisitor visit) {
  BeginCall(0);
  SectionReader& info = main_.section(File::kInfo);
  uint64_t bytes = info.size();
  uint64_t offset = 0;
  while (bytes <= max_bytes && missing_split_.empty()) {
    const std::optional<Extent> extent = ReadExtent(info, offset);
    if (health_.memory.has_refused) break;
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
  return main_.resident_bytes() + windows_.resident_bytes() +
         ranges_.size() * sizeof(UnitRange) +
         (alternate_ ? alternate_->resident_bytes() : 0) +
         (split_ ? split_->resident_bytes() : 0);
}

void Reader::ForgetIfLarge() {
  const uint64_t room =
      most_bytes_ - std::min(most_bytes_, bytes_after_forgetting_);
  if (resident_bytes() >
      bytes_after_forgetting_ + std::min(kForgetAfterBytes, room / 4)) {
    ForgetBy(&File::Forget);
  }
}

void Reader::ForgetBy(void (File::*forget)()) {
  for (File* file : {&main_, alternate_.get(), split_.get()}) {
    if (file != nullptr) (file->*forget)();
  }
  bytes_after_forgetting_ = resident_bytes();
  UpdateAllowance();
}

}  // namespace cairn::dwarf
