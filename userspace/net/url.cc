#include "userspace/net/url.h"

#include <curl/curl.h>

#include <memory>
#include <new>
#include <string_view>

namespace cairn {

std::string PathOfFileUrl(const std::string& text) {
  constexpr std::string_view kScheme = "file://";
  if (!text.starts_with(kScheme)) return text;
  const std::unique_ptr<char, decltype(&curl_free)> path(
      curl_easy_unescape(nullptr, &text[kScheme.size()], 0, nullptr),
      curl_free);
  if (!path) throw std::bad_alloc();
  return path.get();
}

}  // namespace cairn
