#include "userspace/query/annotate/share_columns.h"

#include <string>

#include "absl/strings/ascii.h"

namespace cairn {
namespace {

// Quieter than a zero, and still a field for sort and awk.
constexpr char kNothing[] = ".";

TextRow Join(TextRow row, const TextRow& rest) {
  row.insert(row.end(), rest.begin(), rest.end());
  return row;
}

std::string Share(uint64_t part, uint64_t whole) {
  return part == 0 ? kNothing : FormatShare(part, whole);
}

}  // namespace

TextRow ShareColumns::Titles(const TextRow& rest) const {
  return Join(
      {"SELF", "TOTAL",
       measure_.is_time() ? "TIME" : absl::AsciiStrToUpper(measure_.unit())},
      rest);
}

TextRow ShareColumns::Row(FunctionAmounts part, const TextRow& rest) const {
  return Join({Share(part.self, whole_.self), Share(part.total, whole_.total),
               part.self == 0 ? kNothing : measure_.Format(part.self)},
              rest);
}

TextRow ShareColumns::Blank(const TextRow& rest) {
  return Join(TextRow(kCount), rest);
}

}  // namespace cairn
