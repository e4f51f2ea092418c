#include "userspace/agent/push/push_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/base/lazy_library.h"
#include "userspace/base/status_macros.h"

#define CURL_CALL(name) FUNCTION_IN(CurlLibrary(), name)

namespace cairn {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kRequestSeconds = 30;
constexpr curl_off_t kLongestRetryAfterSeconds = 300;
// More is read than is shown, so that no secret is cut before it is hidden.
constexpr size_t kMostReplyRead = 64 << 10;
constexpr size_t kMostReplyShown = 300;

void* CurlLibrary() {
  static void* const library = dlopen("libcurl.so.4", RTLD_LAZY);
  return library;
}

size_t KeepReply(char* bytes, size_t /*unit*/, size_t size, void* reply) {
  auto& text = *static_cast<std::string*>(reply);
  text.append(bytes, std::min(size, kMostReplyRead - text.size()));
  return size;
}

int CheckCancelled(void* is_cancelled, curl_off_t /*unused*/,
                   curl_off_t /*unused*/, curl_off_t /*unused*/,
                   curl_off_t /*unused*/) {
  return (*static_cast<const std::function<bool()>*>(is_cancelled))();
}

// A server may quote the request's headers in its error.
std::string WithoutSecrets(std::string text,
                           const std::vector<std::string>& secrets) {
  for (const std::string& secret : secrets) {
    absl::StrReplaceAll({{secret, "[hidden]"}}, &text);
  }
  return std::string(
      absl::StripAsciiWhitespace(text).substr(0, kMostReplyShown));
}

// Posts push requests to one server. It keeps a single libcurl handle, so that
// a connection can serve many requests. Post blocks until there is an answer, a
// timeout or a cancellation. For one thread at a time.
class CurlSession {
 public:
  explicit CurlSession(PushTarget target)
      : target_(std::move(target)), curl_(CURL_CALL(curl_easy_init)()) {
    Set(CURLOPT_URL, target_.url.c_str());
    Set(CURLOPT_USERAGENT, "cairn");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_QUICK_EXIT, 1L);  // Does not wait for a stuck name lookup.
    Set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    Set(CURLOPT_TIMEOUT, kRequestSeconds);
    Set(CURLOPT_ERRORBUFFER, error_);
    Set(CURLOPT_WRITEFUNCTION, KeepReply);
    Set(CURLOPT_XFERINFOFUNCTION, CheckCancelled);
    Set(CURLOPT_NOPROGRESS, 0L);
    if (target_.ca_file) Set(CURLOPT_CAINFO, target_.ca_file->c_str());
    if (IsLoopbackUrl(target_.url)) Set(CURLOPT_NOPROXY, "*");
  }
  CurlSession(const CurlSession&) = delete;
  CurlSession& operator=(const CurlSession&) = delete;
  ~CurlSession() { CURL_CALL(curl_easy_cleanup)(curl_); }

  PushReply Post(const std::string& body,
                 const std::function<bool()>& is_cancelled) {
    const absl::StatusOr<PushCredentials> credentials =
        ReadCredentials(target_);
    if (!credentials.ok()) {
      return {.problem = std::string(credentials.status().message())};
    }
    curl_slist* headers = nullptr;
    const absl::Cleanup free = [&] { CURL_CALL(curl_slist_free_all)(headers); };
    std::vector<std::string> lines = credentials->headers;
    lines.insert(lines.end(), target_.headers.begin(), target_.headers.end());
    lines.emplace_back("Expect:");
    for (const std::string& line : lines) {
      headers = CURL_CALL(curl_slist_append)(headers, line.c_str());
    }
    std::string reply;
    Set(CURLOPT_HTTPHEADER, headers);
    Set(CURLOPT_POSTFIELDS, body.data());
    Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    Set(CURLOPT_WRITEDATA, &reply);
    Set(CURLOPT_XFERINFODATA, &is_cancelled);
    if (const CURLcode code = CURL_CALL(curl_easy_perform)(curl_);
        code != CURLE_OK) {
      return {.problem = *error_ != '\0' ? error_
                                         : CURL_CALL(curl_easy_strerror)(code)};
    }

    long status = 0;
    curl_off_t retry_after = 0;
    CURL_CALL(curl_easy_getinfo)(curl_, CURLINFO_RESPONSE_CODE, &status);
    CURL_CALL(curl_easy_getinfo)(curl_, CURLINFO_RETRY_AFTER, &retry_after);
    return {static_cast<int>(status),
            absl::StrCat("HTTP ", status, reply.empty() ? "" : " ",
                         WithoutSecrets(reply, credentials->secrets)),
            std::clamp<curl_off_t>(retry_after, 0, kLongestRetryAfterSeconds) *
                kNanosPerSecond,
            reply};
  }

 private:
  template <typename T>
  void Set(CURLoption option, T value) {
    CURL_CALL(curl_easy_setopt)(curl_, option, value);
  }

  PushTarget target_;
  CURL* curl_;
  char error_[CURL_ERROR_SIZE] = {};
};

}  // namespace

absl::StatusOr<PushClient> MakePushClient(PushTarget target,
                                          const WarningSink& say) {
  ASSIGN_OR_RETURN(const PushCredentials credentials, ReadCredentials(target));
  if (target.ca_file)
    RETURN_IF_ERROR(OpenRegularFile(*target.ca_file).status());
  if (credentials.has_token && !IsLoopbackUrl(target.url) &&
      !absl::StartsWithIgnoreCase(target.url, "https:")) {
    say("warning: over http:// the token travels unencrypted");
  }
  if (CurlLibrary() == nullptr) {
    return absl::FailedPreconditionError(
        "--push needs libcurl.so.4; install the package libcurl4");
  }
  return std::bind_front(&CurlSession::Post,
                         std::make_shared<CurlSession>(std::move(target)));
}

}  // namespace cairn
