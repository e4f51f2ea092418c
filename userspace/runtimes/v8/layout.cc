#include "userspace/runtimes/v8/layout.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/byte_reader.h"
#include "userspace/elf/exported_symbol.h"

namespace cairn::v8 {
namespace {

// The symbols leave gaps. What fills those holds for these versions.
constexpr std::pair kOldest(10, 2);
constexpr std::pair kNewest(13, 6);

// The newest no longer exports Bytecodes::kBytecodeSizes. Here "a" is 1.
constexpr absl::string_view kNewestBytecodeSizes =
    "aaaaabcdeefbabaaaaabdddbbbbcbbbaaabcccdbdbbdddbdddcd"
    "dceccdddedeccccccccccccccccccccccccbbbbaabbbbdeedefe"
    "cdeeefddeecccccccccabbbaaedabdadcdbccccaaadbbbbbbbbb"
    "bdbbbbbbbbbbbbddbcebaaaabaabdeddabbaaaaaaaaaaaaaaaaa"
    "aaaaacegigicacaaaaacgggccccecccaaabeeegcgccgggcgggdg"
    "geieeggghgheeeeeeeeeeeeeeeeeeeeeeeeccccaaccccgiigiki"
    "egiigiffiieeeeeeeeeacccaagfacfafefceeeeaaagccccccccc"
    "cgccccccccccccggceicaaaacaacgiggaccaaaaaaaaaaaaaaaaa"
    "aaaaaeimqkoeaeaaaaaemmmeeeeieeeaaabiiimemeemmmemmmfm"
    "miqiimmmnmniiiiiiiiiiiiiiiiiiiiiiiieeeeaaeeeemqqmquq"
    "imqqkojjqqiiiiiiiiiaeeeaakjaejajijeiiiiaaameeeeeeeee"
    "emeeeeeeeeeeeemmeiqeaaaaeaaemqmmaeeaaaaaaaaaaaaaaaaa";

class Symbols {
 public:
  explicit Symbols(const ElfFile& file) : file_(file) {}

  std::string Bytes(const std::string& name) const {
    constexpr uint64_t kLargest = 4096;
    const auto symbol = FindExportedSymbol(file_, name.c_str());
    return symbol ? file_.ReadLoaded(symbol->address,
                                     std::min(symbol->size, kLargest))
                  : "";
  }
  int Version(const char* part) const {
    return ByteReader(
               Bytes(absl::StrCat("_ZN2v88internal7Version6", part, "_E")))
        .Read<int>();
  }
  std::optional<uint16_t> Find(const char* name) const {
    const auto symbol =
        FindExportedSymbol(file_, absl::StrCat("v8dbg_", name).c_str());
    if (!symbol) return std::nullopt;
    // One that is 0 has no bytes in the file.
    return ByteReader(file_.ReadLoaded(symbol->address, 2)).U16();
  }
  uint16_t operator[](const char* name) {
    const std::optional<uint16_t> value = Find(name);
    if (!value) missing_ = name;
    return value.value_or(0);
  }
  // A name that was asked for in vain, or null.
  const char* missing() const { return missing_; }

 private:
  const ElfFile& file_;
  const char* missing_ = nullptr;
};

Layout::Types ReadTypes(Symbols& symbols) {
  const uint16_t code = symbols["type_Code__CODE_TYPE"];
  const uint16_t bytes = symbols["type_ByteArray__BYTE_ARRAY_TYPE"];
  const uint16_t array = symbols["type_FixedArray__FIXED_ARRAY_TYPE"];
  return {
      .shared_info =
          symbols["type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"],
      .scope_info = symbols["type_ScopeInfo__SCOPE_INFO_TYPE"],
      .script = symbols["type_Script__SCRIPT_TYPE"],
      .bytecode = symbols["type_BytecodeArray__BYTECODE_ARRAY_TYPE"],
      .code = code,
      .instructions =
          symbols.Find("type_InstructionStream__INSTRUCTION_STREAM_TYPE")
              .value_or(code),
      .byte_array = bytes,
      .trusted_byte_array =
          symbols.Find("type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE")
              .value_or(bytes),
      .fixed_array = array,
      .trusted_fixed_array =
          symbols.Find("type_TrustedFixedArray__TRUSTED_FIXED_ARRAY_TYPE")
              .value_or(array),
      .protected_fixed_array =
          symbols.Find("type_ProtectedFixedArray__PROTECTED_FIXED_ARRAY_TYPE")
              .value_or(array)};
}

void ReadFunctionOffsets(Symbols& symbols, Layout& layout) {
  // Most symbols' names hold their field's C++ type, which keeps changing. So
  // fields are found from a neighbour whose type is plain.
  const uint16_t flags = symbols["class_SharedFunctionInfo__flags__int"];
  cairn_v8& walked = layout.walked;
  walked.shared_info = symbols["class_JSFunction__shared__SharedFunctionInfo"];
  walked.bytecode = 8;
  walked.script = flags - 16;
  walked.literal_id = flags + 4;
  walked.script_id = symbols["class_Script__line_ends__Object"] + 8;
  walked.bytecode_start = symbols["class_BytecodeArray__data__uintptr_t"];
  layout.name = flags - 32;
  layout.first_variable = 8 + 8 * symbols["scopeinfo_idx_first_vars"];
  layout.bytecode_positions =
      symbols.Find("class_BytecodeArray__wrapper__Tagged_BytecodeWrapper_")
          ? 24
          : 32;
  layout.bytecode_sizes =
      symbols.Bytes("_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE");
}

void ReadCodeOffsets(Symbols& symbols, Layout& layout) {
  const bool is_split = layout.types.instructions != layout.types.code;
  layout.instructions_start =
      symbols[is_split ? "class_InstructionStream__instruction_start__uintptr_t"
                       : "class_Code__instruction_start__uintptr_t"];
  layout.code_data = symbols.Find("class_Code__deoptimization_data__FixedArray")
                         .value_or(is_split ? 8 : 16);
  layout.code_positions = layout.code_data + 8;
  layout.literals =
      symbols.Find("DeoptimizationDataLiteralArrayIndex").value_or(2);
  layout.inlinings =
      symbols.Find("DeoptimizationDataInliningPositionsIndex").value_or(7);
  layout.own_function = layout.inlinings - 1;
}

}  // namespace

absl::StatusOr<std::optional<Layout>> ReadLayout(const ElfFile& file) {
  Symbols symbols(file);
  if (!symbols.Find("SmiTag")) return std::nullopt;
  const std::pair version(symbols.Version("major"), symbols.Version("minor"));
  if (version < kOldest || version > kNewest) {
    return absl::UnimplementedError(absl::StrCat(
        "V8 ", version.first, ".", version.second, ", and this cairn knows ",
        kOldest.first, ".", kOldest.second, " to ", kNewest.first, ".",
        kNewest.second, " (Node 18 to 24)"));
  }
  if (symbols["TaggedSize"] != 8) {
    return absl::UnimplementedError("a V8 with compressed pointers");
  }
  Layout layout{.types = ReadTypes(symbols)};
  ReadFunctionOffsets(symbols, layout);
  ReadCodeOffsets(symbols, layout);
  if (version == kNewest) {
    layout.bytecode_sizes.clear();
    for (const char letter : kNewestBytecodeSizes) {
      layout.bytecode_sizes.push_back(static_cast<char>(letter - 'a' + 1));
    }
    layout.maglev_size = symbols["class_Code__instruction_size__int"];
  }
  if (symbols.missing() != nullptr) {
    return absl::UnimplementedError(
        absl::StrCat("a V8 that lacks v8dbg_", symbols.missing()));
  }
  return layout;
}

}  // namespace cairn::v8
