#include "userspace/elf/go/go_table.h"

#include <algorithm>

#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

constexpr uint8_t kGoTopFrame = 1;
constexpr uint8_t kGoWritesStackPointer = 2;
constexpr uint32_t kGoInlineIndexTable = 2;
constexpr uint32_t kGoInlineTreeData = 3;
constexpr uint32_t kGoAbsent = UINT32_MAX;
constexpr uint64_t kGoIndexEntryBytes = 8;
constexpr size_t kMaxGoInlineDepth = 256;
constexpr int kMaxGoRows = 1 << 20;

}  // namespace

// The runtime's _func. Tables are offsets among the value tables.
struct GoTable::Record {
  ElfAddress start;
  uint64_t size = 0;
  uint32_t name = 0;
  uint32_t stack_table = 0;
  uint32_t file_table = 0;
  uint32_t line_table = 0;
  uint32_t inline_table = 0;
  uint32_t inline_tree = kGoAbsent;
  uint32_t first_file = 0;
  int32_t start_line = 0;
  uint8_t flags = 0;
};

absl::StatusOr<std::unique_ptr<GoTable>> GoTable::Open(const ElfFile& file) {
  ASSIGN_OR_RETURN(const std::optional<GoModule> module, FindGoModule(file));
  if (!module) return nullptr;
  return std::unique_ptr<GoTable>(new GoTable(file, *module));
}

GoTable::GoTable(const ElfFile& file, const GoModule& module)
    : module_(module),
      segments_(file.segments()),
      file_(file.fd(), FileOffset(0), file.file_size()) {}

ByteReader GoTable::At(ElfAddress address, uint64_t size) {
  const std::optional<FileOffset> offset = ToFileOffset(segments_, address);
  const absl::string_view bytes =
      offset ? file_.Read(offset->value(), size) : absl::string_view();
  damaged_ |= bytes.empty();
  return ByteReader(bytes);
}

std::string GoTable::TextAt(ElfAddress address) {
  const std::optional<FileOffset> offset = ToFileOffset(segments_, address);
  damaged_ |= !offset;
  return offset ? std::string(file_.CString(offset->value())) : "";
}

uint32_t GoTable::StartOfFunction(uint64_t index) {
  return At(module_.functions + index * kGoIndexEntryBytes, 4).U32();
}

std::optional<GoTable::Record> GoTable::RecordAt(ElfAddress address) {
  const uint64_t offset = address - module_.text;
  if (offset >= module_.text_size || module_.function_count == 0) {
    return std::nullopt;
  }
  uint64_t low = 0;
  for (uint64_t high = module_.function_count; high - low > 1;) {
    const uint64_t middle = low + (high - low) / 2;
    (StartOfFunction(middle) <= offset ? low : high) = middle;
  }
  std::optional<Record> record = ReadRecord(low);
  if (record && address - record->start >= record->size) return std::nullopt;
  return record;
}

std::optional<GoTable::Record> GoTable::ReadRecord(uint64_t index) {
  ByteReader entry = At(module_.functions + index * kGoIndexEntryBytes, 12);
  const uint32_t start = entry.U32();
  const ElfAddress place = module_.functions + entry.U32();
  const uint32_t end = entry.U32();
  ByteReader fields = At(place, 256);
  if (fields.U32() != start || end < start) fields.Fail();
  Record record{module_.text + start, end - start, fields.U32()};
  fields.Skip(8);  // The size of the arguments, and where defers return to.
  record.stack_table = fields.U32();
  record.file_table = fields.U32();
  record.line_table = fields.U32();
  const uint64_t table_count = fields.U32();
  record.first_file = fields.U32();
  if (module_.has_start_lines) record.start_line = fields.Read<int32_t>();
  fields.Skip(1);
  record.flags = fields.U8();
  fields.Skip(1);
  const uint8_t data_count = fields.U8();
  if (table_count > kGoInlineIndexTable && data_count > kGoInlineTreeData) {
    const uint64_t tables = fields.position();
    fields.Seek(tables + 4 * kGoInlineIndexTable);
    record.inline_table = fields.U32();
    fields.Seek(tables + 4 * (table_count + kGoInlineTreeData));
    record.inline_tree = fields.U32();
  }
  if (fields.ok()) return record;
  damaged_ = true;
  return std::nullopt;
}

void GoTable::ForEachRow(const Record& record, uint32_t table,
                         RowVisitor visit) {
  if (table == 0) return;
  ElfAddress next = module_.value_tables + table;
  ByteReader reader("");
  uint32_t value = -1;
  uint64_t offset = 0;
  for (int row = 0; row < kMaxGoRows && offset < record.size; ++row) {
    if (reader.remaining() < 10) {  // The longest row.
      next = next + reader.position();
      reader = At(next, 512);
    }
    const auto zigzag = static_cast<uint32_t>(reader.Uleb128());
    if (zigzag == 0 && row > 0) return;
    value += (zigzag >> 1) ^ -(zigzag & 1);
    const uint64_t end = offset + static_cast<uint32_t>(reader.Uleb128()) *
                                      uint64_t{module_.instruction_size};
    if (!reader.ok() || end > record.size) {
      damaged_ = true;
      return;
    }
    if (!visit(offset, end, static_cast<int32_t>(value))) return;
    offset = end;
  }
}

int32_t GoTable::ValueAt(const Record& record, uint32_t table,
                         uint64_t offset) {
  int32_t found = -1;
  ForEachRow(record, table, [&](uint64_t, uint64_t end, int32_t value) {
    if (offset < end) found = value;
    return offset >= end;
  });
  return found;
}

std::optional<GoFunction> GoTable::FunctionAt(ElfAddress address) {
  const std::optional<Record> record = RecordAt(address);
  if (!record) return std::nullopt;
  GoFunction function{TextAt(module_.function_names + record->name),
                      record->start, record->start + record->size,
                      (record->flags & kGoTopFrame) != 0,
                      (record->flags & kGoWritesStackPointer) != 0};
  ForEachRow(*record, record->stack_table,
             [&](uint64_t start, uint64_t end, int32_t delta) {
               function.stack_rows.push_back(
                   {record->start + start, record->start + end, delta});
               return true;
             });
  return function;
}

std::vector<GoFunction> GoTable::Functions() {
  std::vector<GoFunction> functions;
  for (uint64_t index = 0; index < module_.function_count; ++index) {
    const std::optional<Record> record = ReadRecord(index);
    if (!record) break;
    functions.push_back({TextAt(module_.function_names + record->name),
                         record->start, record->start + record->size});
  }
  return functions;
}

SourceFrame GoTable::FrameAt(const Record& record, uint64_t offset,
                             uint32_t name, int32_t start_line) {
  SourceFrame frame{TextAt(module_.function_names + name)};
  frame.linkage_name = frame.name;
  frame.declaration_line = std::max(start_line, 0);
  const int32_t file = ValueAt(record, record.file_table, offset);
  if (file < 0) return frame;
  const uint32_t path =
      At(module_.unit_files + 4 * (uint64_t{record.first_file} + file), 4)
          .U32();
  if (path == kGoAbsent) return frame;
  frame.file = TextAt(module_.file_names + path);
  frame.declaration_file = frame.file;
  frame.line = std::max(ValueAt(record, record.line_table, offset), 0);
  return frame;
}

InlineChain GoTable::ChainAt(ElfAddress address) {
  const std::optional<Record> record = RecordAt(address);
  if (!record) return {};
  InlineChain chain;
  uint64_t offset = address - record->start;
  const bool has_tree =
      record->inline_tree != kGoAbsent && module_.function_data != ElfAddress();
  const uint64_t call_size = module_.has_start_lines ? 16 : 20;
  while (has_tree) {
    const int32_t index = ValueAt(*record, record->inline_table, offset);
    if (index < 0) break;
    ByteReader call =
        At(module_.function_data + record->inline_tree + index * call_size,
           call_size);
    call.Skip(module_.has_start_lines ? 4 : 12);
    const uint32_t name = call.U32();
    const uint32_t call_offset = call.U32();
    const int32_t start_line =
        module_.has_start_lines ? call.Read<int32_t>() : 0;
    if (!call.ok() || call_offset >= record->size ||
        chain.size() == kMaxGoInlineDepth) {
      damaged_ = true;
      return {};
    }
    chain.push_back(FrameAt(*record, offset, name, start_line));
    offset = call_offset;
  }
  // Older tables have no start line, but the prologue is on it.
  chain.push_back(FrameAt(*record, offset, record->name,
                          module_.has_start_lines
                              ? record->start_line
                              : ValueAt(*record, record->line_table, 0)));
  if (std::ranges::any_of(chain,
                          [](const auto& f) { return f.name.empty(); })) {
    return {};
  }
  return chain;
}

}  // namespace cairn
