#include "userspace/base/text.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace cairn {

std::string JsonString(absl::string_view bytes) {
  return nlohmann::json(std::string(bytes))
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string ToValidUtf8(absl::string_view bytes) {
  std::string text;
  utf8::replace_invalid(bytes.begin(), bytes.end(), std::back_inserter(text));
  return text;
}

std::string ToPrintable(absl::string_view bytes) {
  if (std::ranges::all_of(bytes, absl::ascii_isprint))
    return std::string(bytes);
  std::string text;
  for (const char c : ToValidUtf8(bytes)) {
    const bool ends_c1_control =
        text.ends_with('\xc2') && static_cast<uint8_t>(c) < 0xa0;
    if (ends_c1_control) text.pop_back();
    text.push_back(ends_c1_control || absl::ascii_iscntrl(c) ? ' ' : c);
  }
  return text;
}

std::string Counted(uint64_t count, const char* one, const char* many) {
  return absl::StrCat(WithCommas(count), " ", count == 1 ? one : many);
}

std::string WithCommas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

}  // namespace cairn
