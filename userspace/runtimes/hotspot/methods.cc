#include "userspace/runtimes/hotspot/methods.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "cairn/runtime.h"

namespace cairn::hotspot {
namespace {

template <typename T>
T FieldOf(absl::string_view object, size_t offset) {
  return ByteReader(absl::ClippedSubstr(object, offset)).Read<T>();
}

// Java's own kind of UTF-8 has six bytes for a character past U+FFFF.
std::string JoinSurrogates(absl::string_view text) {
  std::string joined;
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto byte = [&](size_t i) { return static_cast<uint8_t>(text[i]); };
    if (text.size() < 6 || byte(0) != 0xed || (byte(1) & 0xf0) != 0xa0 ||
        byte(3) != 0xed) {
      joined.push_back(text[0]);
      continue;
    }
    const uint32_t high = (byte(1) & 0xf) << 6 | (byte(2) & 0x3f);
    const uint32_t low = (byte(4) & 0xf) << 6 | (byte(5) & 0x3f);
    utf8::unchecked::append(0x10000 + (high << 10 | low),
                            std::back_inserter(joined));
    text.remove_prefix(5);
  }
  return joined;
}

std::string ReadSymbol(const Layout& layout, ProcessMemory& memory,
                       uint64_t address) {
  constexpr size_t kUsualSize = 128;
  std::string bytes = memory.Bytes(address, kUsualSize);
  const size_t length = FieldOf<uint16_t>(bytes, layout.symbol_length);
  const size_t kept = std::min<size_t>(length, CAIRN_LONGEST_NAME);
  const size_t end = layout.symbol_text + kept;
  if (end > bytes.size()) bytes = memory.Bytes(address, end);
  if (end > bytes.size()) return "";
  return absl::StrCat(JoinSurrogates({&bytes[layout.symbol_text], kept}),
                      kept < length ? "…" : "");
}

// Such as com.shop.Cart, for com/shop/Cart.
std::string SpellClass(std::string name) {
  // A lambda's class ends in its address, which differs from run to run.
  name.resize(std::min(name.size(), name.rfind("+0x")));
  std::ranges::replace(name, '/', '.');
  return name;
}

// The table has pairs of changes, in the bytecode index and in the line. A
// small pair takes one byte.
void DecodeLines(const Layout& layout, absl::string_view table,
                 VmFunction& function) {
  ByteReader reader(table);
  const auto read_signed = [&] {
    const uint32_t value = ReadCompressed(layout, reader);
    return value >> 1 ^ -(value & 1);
  };
  std::map<uint32_t, uint32_t> line_by_start;
  uint32_t index = 0;
  uint32_t line = 0;
  while (const uint8_t pair = reader.U8()) {
    index += pair == 0xff ? read_signed() : pair >> 3;
    line += pair == 0xff ? read_signed() : pair & 7;
    line_by_start.try_emplace(index, line);
  }
  if (!reader.ok() || line_by_start.empty()) return;
  function.first_line = line_by_start.begin()->second;
  line = 0;
  for (const auto& [start, next_line] : line_by_start) {
    function.lines.push_back({start, line});
    line = next_line;
  }
  function.lines.push_back({UINT32_MAX, line});
}

}  // namespace

uint32_t ReadCompressed(const Layout& layout, ByteReader& reader) {
  constexpr uint32_t kLeastToGoOn = 192;
  uint32_t sum = 0;
  for (int shift = 0; shift <= 24; shift += 6) {
    const uint32_t byte = reader.U8();
    sum += (byte - layout.excluded_bytes) << shift;
    if (byte < kLeastToGoOn) break;
  }
  return sum;
}

std::optional<VmFunction> ReadMethod(const Layout& layout,
                                     ProcessMemory& memory, uint64_t address) {
  const cairn_hotspot& jvm = layout.walked;
  const uint64_t constant = memory.Get(address + jvm.const_method);
  const std::string head = memory.Bytes(constant, jvm.const_method_size);
  const auto pool = FieldOf<uint64_t>(head, jvm.pool);
  const std::string pool_head = memory.Bytes(pool, jvm.pool_size);
  const auto holder = FieldOf<uint64_t>(pool_head, jvm.pool_holder);
  const auto symbol_at = [&](uint64_t index) {
    return ReadSymbol(layout, memory,
                      memory.Get(pool + jvm.pool_size + 8 * index));
  };
  const std::string class_name =
      ReadSymbol(layout, memory, memory.Get(holder + jvm.class_name));
  const std::string name = symbol_at(FieldOf<uint16_t>(head, jvm.name_index));
  if (class_name.empty() || name.empty()) return std::nullopt;

  VmFunction function;
  function.name = absl::StrCat(SpellClass(class_name), ".", name);
  const uint16_t file = layout.is_file_in_class
                            ? memory.Get<uint16_t>(holder + layout.file_index)
                            : FieldOf<uint16_t>(pool_head, layout.file_index);
  if (file != 0) function.file = symbol_at(file);

  constexpr uint8_t kHasLines = 1;
  const uint64_t table =
      jvm.const_method_size + FieldOf<uint16_t>(head, layout.bytecode_size);
  const uint64_t end = 8ULL * FieldOf<uint32_t>(head, layout.method_words);
  if ((FieldOf<uint8_t>(head, layout.method_flags) & kHasLines) != 0) {
    const size_t size = std::min<size_t>(end - table, CAIRN_LONGEST_LINE_TABLE);
    DecodeLines(layout, memory.Bytes(constant + table, size), function);
  }
  return function;
}

}  // namespace cairn::hotspot
