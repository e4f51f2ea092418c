#include "userspace/trace/print/value_printer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "userspace/base/text.h"
#include "userspace/trace/print/scalar_text.h"

namespace cairn {
namespace {

std::string AddressText(uint64_t address) {
  return absl::StrCat("0x", absl::Hex(address));
}

// Text stays as it is; what could steer a terminal is escaped as in C.
std::string CString(absl::string_view bytes) {
  std::string escaped = absl::Utf8SafeCEscape(bytes);
  if (ToPrintable(escaped) != escaped) escaped = absl::CEscape(bytes);
  return absl::StrCat("\"", absl::StrReplaceAll(escaped, {{"\\'", "'"}}), "\"");
}

// Prints one argument of one call, as a debugger would or as JSON, by walking
// its type over the bytes that were captured. Where bytes are missing it prints
// a placeholder, and adds the reason (a Gap) to the caller's set.
class ValuePrinter {
 public:
  ValuePrinter(const ArgumentValue& value, Notation notation,
               std::set<Gap>& gaps)
      : value_(value), json_(notation == Notation::kJson), gaps_(gaps) {}

  std::string Whole() {
    const ValueType& type = *value_.type;
    const std::string prefix =
        value_.address && !json_
            ? absl::StrCat("@", AddressText(*value_.address), ": ")
            : "";
    for (const Gap gap : {Gap::kNotLocated, Gap::kUnreadable}) {
      if (HasData(type) && !value_.gaps.empty() &&
          std::ranges::count(value_.gaps, gap) == std::ssize(value_.gaps)) {
        return prefix + Unknown(gap);
      }
    }
    return prefix + Any(type, 0);
  }

 private:
  using Kind = ValueType::Kind;

  static bool HasData(const ValueType& type) {
    return type.kind != Kind::kRecord ||
           std::ranges::any_of(type.members, [](const TypeMember& member) {
             return HasData(*member.type);
           });
  }

  std::string Unknown(Gap gap) {
    gaps_.insert(gap);
    if (json_) return "null";
    if (gap == Gap::kNotLocated) return "<optimized out>";
    if (gap == Gap::kUnreadable) return "<unreadable>";
    return gap == Gap::kPastLimit ? "..." : "<unavailable>";
  }

  std::string Any(const ValueType& type, uint64_t offset) {
    switch (type.kind) {
      case Kind::kOpaque:
        return Unknown(Gap::kUnknownType);
      case Kind::kRecord: {
        std::vector<std::string> members;
        AddMembers(type, offset, members);
        return absl::StrCat("{", Join(members), "}");
      }
      case Kind::kArray:
      case Kind::kVector:
        return Array(type, offset);
      default:
        return Scalar(type, 8 * offset, 8 * type.size);
    }
  }

  std::string Join(const std::vector<std::string>& items) const {
    return absl::StrJoin(items, json_ ? "," : ", ");
  }

  void AddMembers(const ValueType& record, uint64_t offset,
                  std::vector<std::string>& members) {
    for (const TypeMember& member : record.members) {
      const uint64_t start = offset + member.offset();
      if (member.is_base_class && !HasData(*member.type)) continue;
      if (member.name.empty()) {
        AddMembers(*member.type, start, members);
        continue;
      }
      const std::string text =
          member.bit_size == 0
              ? Any(*member.type, start)
              : Scalar(*member.type, 8 * offset + member.bit_offset,
                       member.bit_size);
      members.push_back(Label(member) + text);
    }
  }

  std::string Label(const TypeMember& member) const {
    if (json_) return JsonString(member.name) + ":";
    const std::string name = ToPrintable(member.name);
    return (member.is_base_class ? "<" + name + ">" : name) + " = ";
  }

  std::string Array(const ValueType& type, uint64_t offset) {
    if (std::optional<std::string> text = AsText(type, offset)) return *text;
    const uint64_t step = type.element->size;
    std::vector<std::string> elements;
    for (uint64_t i = 0; step != 0 && i < type.element_count; ++i) {
      if (offset + i * step >= value_.bytes.size()) {
        elements.push_back(Unknown(Gap::kPastLimit));
        break;
      }
      elements.push_back(Any(*type.element, offset + i * step));
    }
    return absl::StrCat(json_ ? "[" : "{", Join(elements), json_ ? "]" : "}");
  }

  // A char array as a string. JSON must lose no byte, so there it has to hold
  // one line of text and then only NULs.
  std::optional<std::string> AsText(const ValueType& type, uint64_t offset) {
    if (!type.element->is_plain_char || type.kind != Kind::kArray ||
        type.size == 0 || value_.GapIn(offset, type.size) != Gap::kNone) {
      return std::nullopt;
    }
    std::string text = value_.bytes.substr(offset, type.size);
    text.erase(text.find_last_not_of('\0') + 1);
    if (!json_) return CString(text);
    if (text.size() == type.size || ToPrintable(text) != text) {
      return std::nullopt;
    }
    return JsonString(text);
  }

  std::string Scalar(const ValueType& type, uint64_t bit_offset,
                     uint64_t bit_size) {
    const Gap gap =
        value_.GapIn(bit_offset / 8, (bit_offset % 8 + bit_size + 7) / 8);
    if (gap != Gap::kNone) return Unknown(gap);
    const absl::uint128 bits =
        ExtractBits(value_.bytes, bit_offset, bit_size, type.is_signed);
    if (type.kind == Kind::kBool && bits <= 1) {
      return bits == 1 ? "true" : "false";
    }
    if (type.kind == Kind::kFloat) return Float(FloatText(type, bits, json_));
    if (type.kind == Kind::kString && bits != 0) {
      return String(static_cast<uint64_t>(bits), bit_offset / 8);
    }
    if (type.kind == Kind::kPointer || type.kind == Kind::kString ||
        (type.is_raw_register && !json_)) {
      return Word(AddressText(static_cast<uint64_t>(bits)));
    }
    if (const auto name = EnumText(type, bits)) return Word(*name);
    std::string number = IntegerText(bits, type.is_signed);
    if (type.kind == Kind::kCharacter && !json_) {
      absl::StrAppend(&number, " '",
                      absl::CEscape(std::string(1, static_cast<char>(bits))),
                      "'");
    }
    return number;
  }

  std::string Word(const std::string& word) const {
    return json_ ? JsonString(word) : ToPrintable(word);
  }

  std::string Float(const std::string& text) const {
    if (!absl::ascii_isdigit(text.back())) return Word(text);
    // So that a reader of JSON keeps it a float, and keeps the sign of -0.
    return json_ && text.find_first_of(".e") == std::string::npos ? text + ".0"
                                                                  : text;
  }

  std::string String(uint64_t address, uint64_t offset) {
    const std::string prefix = json_ ? "" : AddressText(address) + " ";
    const auto found = value_.strings.find(offset);
    if (found == value_.strings.end()) {
      return prefix + Unknown(Gap::kNotLocated);
    }
    const auto& [bytes, gap] = found->second;
    if (gap != Gap::kNone) return prefix + Unknown(gap);
    const std::string shown = bytes.substr(0, kMaxStringBytes);
    const char* const more = shown.size() < bytes.size() ? "..." : "";
    return json_ ? JsonString(shown + more) : prefix + CString(shown) + more;
  }

  const ArgumentValue& value_;
  bool json_;
  std::set<Gap>& gaps_;
};

}  // namespace

std::string PrintValue(const ArgumentValue& value, Notation notation,
                       std::set<Gap>& gaps) {
  return ValuePrinter(value, notation, gaps).Whole();
}

const char* ExplainGap(Gap gap) {
  switch (gap) {
    case Gap::kInFloatRegister:
      return "it is in a floating-point register, which a uprobe does not see; "
             "add --float-args to get it";
    case Gap::kFloatsMissed:
      return "the thread could not be made to save its floating-point "
             "registers; it may have a real-time priority, or run on a CPU "
             "that cairn may not use";
    case Gap::kUnreadable:
      return "it points to memory that cannot be read";
    case Gap::kPastLimit:
      return "it is past the limit on the bytes copied for a call";
    case Gap::kUnknownType:
      return "DWARF only declares its type, or cairn does not know the type; "
             "with clang, try -fstandalone-debug";
    default:
      return "the compiler dropped it or changed how it is passed, and DWARF "
             "does not say where it is at the function's entry";
  }
}

}  // namespace cairn
