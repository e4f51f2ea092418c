#include "userspace/agent/push/push_target.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "userspace/agent/push/protocol.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"

namespace cairn {
namespace {

constexpr size_t kLongestSecret = 16 << 10;
constexpr LazyRE2 kServerUrl = {
    R"((?i)https?://(?:[^\s/:\[\]]+|\[[^\s/]+\])(?::(\d{1,5}))?(?:/\S*)?)"};
constexpr LazyRE2 kLoopbackUrl = {
    R"((?i)\w+://(?:localhost|127\.[\d.]+|\[::1\])[:/].*)"};

absl::StatusOr<std::string> ReadSecret(const std::optional<std::string>& path,
                                       const char* variable) {
  std::string bytes(absl::NullSafeStringView(getenv(variable)));
  if (path) {
    ASSIGN_OR_RETURN(const UniqueFd file, OpenRegularFile(*path));
    bytes = ReadAt(file.get(), 0, kLongestSecret + 1);
  }
  const absl::string_view secret =
      absl::StripAsciiWhitespace(absl::StripPrefix(bytes, kByteOrderMark));
  if (bytes.size() > kLongestSecret || (path && secret.empty()) ||
      !std::ranges::all_of(secret, absl::ascii_isprint)) {
    return absl::InvalidArgumentError(
        path.value_or(variable) + " must hold one line of ASCII, up to 16 KiB");
  }
  return std::string(secret);
}

}  // namespace

absl::StatusOr<std::string> ParsePushUrl(const std::string& url,
                                         const PushProtocol& protocol) {
  const std::string flag = absl::StrCat("--", protocol.destination.name);
  // The URL shows in logs and in ps, so these errors do not quote it either.
  if (url.find_first_of("@?#") != std::string::npos) {
    return UsageError(
        flag +
        " takes a URL without credentials or a query; use --token-file "
        "or CAIRN_PUSH_TOKEN, and --push-user");
  }
  std::string port;
  if (!RE2::FullMatch(url, *kServerUrl, &port) ||
      (!port.empty() && std::stoi(port) > UINT16_MAX)) {
    return UsageError(flag + " takes a URL such as " + protocol.example_url);
  }
  return absl::StrCat(
      absl::StripSuffix(absl::StripSuffix(url, "/"), protocol.path),
      protocol.path);
}

bool IsLoopbackUrl(const std::string& url) {
  return RE2::FullMatch(url, *kLoopbackUrl);
}

absl::StatusOr<PushCredentials> ReadCredentials(const PushTarget& target) {
  ASSIGN_OR_RETURN(const std::string token,
                   ReadSecret(target.token_file, "CAIRN_PUSH_TOKEN"));
  ASSIGN_OR_RETURN(const std::string tenant,
                   ReadSecret(target.tenant_file, "CAIRN_PUSH_TENANT"));
  PushCredentials credentials = {.has_token = !token.empty()};
  if (target.user) {
    if (token.empty()) {
      return UsageError("--push-user needs --token-file or CAIRN_PUSH_TOKEN");
    }
    const std::string encoded = absl::Base64Escape(*target.user + ":" + token);
    credentials.headers = {"Authorization: Basic " + encoded};
    credentials.secrets = {encoded, token};
  } else if (!token.empty()) {
    credentials.headers = {"Authorization: Bearer " + token};
    credentials.secrets = {token};
  }
  if (!tenant.empty()) {
    credentials.headers.push_back("X-Scope-OrgID: " + tenant);
    credentials.secrets.push_back(tenant);
  }
  return credentials;
}

}  // namespace cairn
