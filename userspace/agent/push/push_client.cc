#include "userspace/agent/push/push_client.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/net/curl_handle.h"

namespace cairn {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kRequestSeconds = 30;
constexpr curl_off_t kLongestRetryAfterSeconds = 300;
// More is read than is shown, so that no secret is cut before it is hidden.
constexpr size_t kMostReplyRead = 64 << 10;
constexpr size_t kMostReplyShown = 300;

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
      : target_(std::move(target)), curl_(target_.url) {
    curl_.Set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    curl_.Set(CURLOPT_TIMEOUT, kRequestSeconds);
    curl_.Set(CURLOPT_WRITEFUNCTION, KeepReply);
    curl_.Set(CURLOPT_XFERINFOFUNCTION, CheckCancelled);
    curl_.Set(CURLOPT_NOPROGRESS, 0L);
    if (target_.ca_file) curl_.Set(CURLOPT_CAINFO, target_.ca_file->c_str());
    if (IsLoopbackUrl(target_.url)) curl_.Set(CURLOPT_NOPROXY, "*");
  }

  PushReply Post(const std::string& body,
                 const std::function<bool()>& is_cancelled) {
    const absl::StatusOr<PushCredentials> credentials =
        ReadCredentials(target_);
    if (!credentials.ok()) {
      return {.problem = std::string(credentials.status().message())};
    }
    std::vector<std::string> lines = credentials->headers;
    lines.insert(lines.end(), target_.headers.begin(), target_.headers.end());
    lines.emplace_back("Expect:");
    curl_.SetHeaders(lines);
    std::string reply;
    curl_.Set(CURLOPT_POSTFIELDS, body.data());
    curl_.Set(CURLOPT_POSTFIELDSIZE_LARGE,
              static_cast<curl_off_t>(body.size()));
    curl_.Set(CURLOPT_WRITEDATA, &reply);
    curl_.Set(CURLOPT_XFERINFODATA, &is_cancelled);
    if (const CURLcode code = curl_easy_perform(curl_.get());
        code != CURLE_OK) {
      return {.problem = curl_.Explain(code)};
    }

    const auto status = curl_.Get<long>(CURLINFO_RESPONSE_CODE);
    const auto retry_after = curl_.Get<curl_off_t>(CURLINFO_RETRY_AFTER);
    return {static_cast<int>(status),
            absl::StrCat("HTTP ", status, reply.empty() ? "" : " ",
                         WithoutSecrets(reply, credentials->secrets)),
            std::clamp<curl_off_t>(retry_after, 0, kLongestRetryAfterSeconds) *
                kNanosPerSecond,
            reply};
  }

 private:
  PushTarget target_;
  CurlHandle curl_;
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
  return std::bind_front(&CurlSession::Post,
                         std::make_shared<CurlSession>(std::move(target)));
}

}  // namespace cairn
