#include "userspace/base/text.h"

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"

namespace cairn {

std::string JsonString(absl::string_view bytes) {
  return nlohmann::json(std::string(bytes))
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string ToValidUtf8(absl::string_view bytes) {
  return nlohmann::json::parse(JsonString(bytes));
}

std::string ToPrintable(absl::string_view bytes) {
  std::string text;
  for (const char c : ToValidUtf8(bytes)) {
    const bool ends_c1_control =
        text.ends_with('\xc2') && static_cast<uint8_t>(c) < 0xa0;
    if (ends_c1_control) text.pop_back();
    text.push_back(ends_c1_control || absl::ascii_iscntrl(c) ? ' ' : c);
  }
  return text;
}

std::string WithCommas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

}  // namespace cairn
