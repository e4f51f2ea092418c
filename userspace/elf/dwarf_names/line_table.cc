#include "userspace/elf/dwarf_names/line_table.h"

#include <dwarf.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/elf/dwarf_names/unit.h"

namespace cairn::dwarf {
namespace {

constexpr uint64_t kMaxFileNames = 1 << 20;

std::string JoinPath(absl::string_view directory, absl::string_view name) {
  if (directory.empty() || absl::StartsWith(name, "/"))
    return std::string(name);
  return absl::StrCat(directory, absl::EndsWith(directory, "/") ? "" : "/",
                      name);
}

}  // namespace

struct LineTable::Machine {
  // A row lasts until the next one's address.
  void Emit() {
    if (!in_sequence) {
      in_sequence = true;
      was_dropped = IsTombstone(address, encoding);
      next = std::ranges::lower_bound(wanted, address) - wanted.begin();
    }
    const size_t first = next;
    for (; !was_dropped && next < wanted.size() && wanted[next] < address;
         ++next) {
      if (!rows[next]) rows[next] = last_row;
    }
    matches += next - first;
    last_row = row;
    row.discriminator = 0;
  }

  void EndSequence() {
    Emit();
    in_sequence = false;
    address = 0;
    row = {};
  }

  absl::Span<const uint64_t> wanted;
  Encoding encoding;
  std::vector<std::optional<LineRow>> rows;
  uint64_t address = 0;
  LineRow row;
  LineRow last_row;
  bool in_sequence = false;
  bool was_dropped = false;
  size_t next =
      0;  // The first wanted address that the sequence has not passed.
  uint64_t matches = 0;
};

LineTable::LineTable(Unit& unit) : unit_(unit) {
  const Value* offset = unit.top().Find(kStmtList);
  if (offset == nullptr || ReadHeader(offset->number)) return;
  unit.file().health().damaged = true;
  files_.clear();
  program_begin_ = program_end_ = 0;
}

bool LineTable::ReadHeader(uint64_t offset) {
  SectionReader& section = unit_.file().section(File::kLine);
  const std::optional<Extent> extent = ReadExtent(section, offset);
  if (!extent) return false;
  ByteReader reader(section.Read(extent->begin, 12));
  encoding_ = {reader.U16(), unit_.encoding().address_size,
               extent->offset_size};
  if (encoding_.version >= 5) reader.Skip(2);
  const uint64_t size = ReadNumber(reader, encoding_.offset_size);
  const uint64_t begin = extent->begin + reader.position();
  if (!reader.ok() || encoding_.version < 2 || encoding_.version > 5 ||
      begin > extent->end || size > extent->end - begin ||
      !unit_.file().health().Spend(size)) {
    return false;
  }
  program_begin_ = begin + size;
  program_end_ = extent->end;

  reader = ByteReader(section.Read(begin, size));
  instruction_size_ = reader.U8();
  reader.Skip(encoding_.version >= 4 ? 2 : 1);
  line_base_ = reader.Read<int8_t>();
  line_range_ = reader.U8();
  opcode_base_ = reader.U8();
  if (line_range_ == 0 || opcode_base_ == 0) return false;
  operand_counts_ = reader.Bytes(opcode_base_ - 1);
  if (encoding_.version < 5) {
    ReadNamesV4(reader);
  } else {
    directories_ = ReadNamesV5(reader);
    files_ = ReadNamesV5(reader);
  }
  return reader.ok();
}

void LineTable::ReadNamesV4(ByteReader& reader) {
  for (std::vector<Name>* names : {&directories_, &files_}) {
    names->emplace_back();  // Numbers start at 1.
    while (names->size() < kMaxFileNames) {
      Name name{ReadValue(reader, DW_FORM_string, encoding_)};
      if (name.text.text.empty()) break;
      if (names == &files_) {
        name.directory = reader.Uleb128();
        reader.Uleb128();  // The file's time and size.
        reader.Uleb128();
      }
      names->push_back(name);
    }
  }
}

std::vector<LineTable::Name> LineTable::ReadNamesV5(ByteReader& reader) const {
  std::vector<std::pair<uint64_t, uint64_t>> fields(reader.U8());
  for (auto& [content, form] : fields) {
    content = reader.Uleb128();
    form = reader.Uleb128();
  }
  const uint64_t count = reader.Uleb128();
  if (count > std::min<uint64_t>(reader.remaining(), kMaxFileNames)) {
    reader.Fail();
    return {};
  }
  std::vector<Name> names(count);
  for (Name& name : names) {
    for (const auto& [content, form] : fields) {
      const Value value = ReadValue(reader, form, encoding_);
      if (content == DW_LNCT_path) name.text = value;
      if (content == DW_LNCT_directory_index) name.directory = value.number;
    }
  }
  return names;
}

std::string LineTable::PathOf(uint64_t file) const {
  if (file >= files_.size()) return "";
  const Name& name = files_[file];
  std::string path(unit_.Text(&name.text));
  if (path.empty()) return "";
  if (name.directory < directories_.size()) {
    path = JoinPath(unit_.Text(&directories_[name.directory].text), path);
  }
  // From version 5 on, directory 0 is the compilation directory itself.
  if (encoding_.version >= 5 && name.directory == 0) return path;
  return JoinPath(unit_.Text(unit_.top().Find(kCompDir)), path);
}

std::vector<std::optional<LineRow>> LineTable::RowsAt(
    absl::Span<const uint64_t> addresses) const {
  Health& health = unit_.file().health();
  Machine machine{addresses, encoding_,
                  std::vector<std::optional<LineRow>>(addresses.size())};
  ByteReader reader(unit_.file()
                        .section(File::kLine)
                        .Read(program_begin_, program_end_ - program_begin_));
  while (!reader.empty() &&
         health.Spend(1 + std::exchange(machine.matches, 0))) {
    const uint8_t opcode = reader.U8();
    if (opcode >= opcode_base_) {
      const int step = opcode - opcode_base_;
      machine.address += step / line_range_ * instruction_size_;
      machine.row.line += line_base_ + step % line_range_;
      machine.Emit();
    } else if (opcode == 0) {
      RunExtended(reader, machine);
    } else {
      RunStandard(opcode, reader, machine);
    }
  }
  if (reader.ok()) return std::move(machine.rows);
  health.damaged = true;
  return std::vector<std::optional<LineRow>>(addresses.size());
}

void LineTable::RunStandard(uint8_t opcode, ByteReader& reader,
                            Machine& machine) const {
  switch (opcode) {
    case DW_LNS_copy:
      return machine.Emit();
    case DW_LNS_advance_pc:
      machine.address += reader.Uleb128() * instruction_size_;
      return;
    case DW_LNS_advance_line:
      machine.row.line += static_cast<uint32_t>(reader.Sleb128());
      return;
    case DW_LNS_set_file:
      machine.row.file = reader.Uleb128();
      return;
    case DW_LNS_const_add_pc:
      machine.address += (255 - opcode_base_) / line_range_ * instruction_size_;
      return;
    case DW_LNS_fixed_advance_pc:
      machine.address += reader.U16();
      return;
    default:
      for (uint8_t n = operand_counts_[opcode - 1]; n > 0; --n)
        reader.Uleb128();
  }
}

void LineTable::RunExtended(ByteReader& reader, Machine& machine) const {
  ByteReader operands(reader.Bytes(reader.Uleb128()));
  const uint8_t opcode = operands.U8();
  if (opcode == DW_LNE_end_sequence) {
    machine.EndSequence();
  } else if (opcode == DW_LNE_set_address) {
    machine.address = ReadNumber(operands, encoding_.address_size);
  } else if (opcode == DW_LNE_set_discriminator) {
    machine.row.discriminator = operands.Uleb128();
  }
}

}  // namespace cairn::dwarf
