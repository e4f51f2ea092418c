#include "userspace/net/downloader.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/file.h"
#include "userspace/net/curl_handle.h"

namespace cairn {
namespace {

constexpr int64_t kLeastBytesPerStall = 100 << 10;
constexpr long kMostRedirects = 20;
constexpr int kPollMillis = 1000;

class Request;

// The file that the requests compete to write.
struct DownloadSink {
  int fd;
  int64_t most_bytes;
  int64_t written = 0;
  const Request* writer = nullptr;
};

// One server's part in a download. It runs until it has an outcome.
class Request {
 public:
  Request(const std::string& url, const DownloadOptions& options, CURLM* multi,
          DownloadSink& destination)
      : curl_(url), multi_(multi), destination_(destination) {
    curl_.SetHeaders(options.headers);
    curl_.Set(CURLOPT_PRIVATE, this);
    curl_.Set(CURLOPT_WRITEFUNCTION, OnBytes);
    curl_.Set(CURLOPT_WRITEDATA, this);
    curl_.Set(CURLOPT_FAILONERROR, 1L);
    curl_.Set(CURLOPT_FOLLOWLOCATION, 1L);
    curl_.Set(CURLOPT_MAXREDIRS, kMostRedirects);
    curl_.Set(CURLOPT_ACCEPT_ENCODING, "");
    curl_.Set(CURLOPT_MAXFILESIZE_LARGE, options.most_bytes);
    curl_.Set(CURLOPT_TIMEOUT, options.most_seconds);
    if (options.stall_seconds > 0) {
      curl_.Set(CURLOPT_CONNECTTIMEOUT, options.stall_seconds);
      curl_.Set(CURLOPT_LOW_SPEED_TIME, options.stall_seconds);
      curl_.Set(CURLOPT_LOW_SPEED_LIMIT,
                std::max(1L, kLeastBytesPerStall / options.stall_seconds));
    }
    curl_multi_add_handle(multi_, curl_.get());
  }
  ~Request() { curl_multi_remove_handle(multi_, curl_.get()); }

  const std::optional<absl::Status>& outcome() const { return outcome_; }
  int64_t size() const {
    return std::max(0L,
                    curl_.Get<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T));
  }

  void Finish(CURLcode code) {
    if (!outcome_) outcome_ = Judge(code);
  }

 private:
  static size_t OnBytes(char* bytes, size_t /*unit*/, size_t size, void* self) {
    auto& request = *static_cast<Request*>(self);
    absl::Status status = request.Write({bytes, size});
    if (status.ok()) return size;
    request.outcome_ = std::move(status);
    return CURL_WRITEFUNC_ERROR;
  }

  absl::Status Write(absl::string_view bytes) {
    // file:// has no status.
    if (const long status = HttpStatus(); status != 200 && status != 0) {
      return absl::FailedPreconditionError(absl::StrCat("HTTP ", status));
    }
    if (destination_.writer == nullptr) destination_.writer = this;
    if (destination_.writer != this) return absl::CancelledError();
    destination_.written += static_cast<int64_t>(bytes.size());
    // A compressed or chunked answer does not tell its size beforehand.
    if (destination_.most_bytes > 0 &&
        destination_.written > destination_.most_bytes) {
      return absl::FailedPreconditionError("the file is too large");
    }
    const absl::Status written = WriteAll(destination_.fd, bytes);
    if (written.ok()) return absl::OkStatus();
    return absl::UnavailableError(written.message());
  }

  long HttpStatus() const { return curl_.Get<long>(CURLINFO_RESPONSE_CODE); }

  absl::Status Judge(CURLcode code) const {
    const std::string cause = curl_.Explain(code);
    switch (code) {
      case CURLE_OK:
        if (destination_.writer == this) return absl::OkStatus();
        return absl::NotFoundError("the answer is empty");
      case CURLE_FILE_COULDNT_READ_FILE:
        return absl::NotFoundError(cause);
      case CURLE_HTTP_RETURNED_ERROR:
        if (HttpStatus() == 404) return absl::NotFoundError(cause);
        // Without credentials, no other file will come either.
        if (HttpStatus() == 401) return absl::UnavailableError(cause);
        return absl::FailedPreconditionError(cause);
      case CURLE_FILESIZE_EXCEEDED:
        return absl::FailedPreconditionError(cause);
      case CURLE_OPERATION_TIMEDOUT:
        return absl::DeadlineExceededError(cause);
      default:
        return absl::UnavailableError(cause);
    }
  }

  CurlHandle curl_;
  CURLM* const multi_;
  DownloadSink& destination_;
  std::optional<absl::Status> outcome_;
};

void FinishEndedRequests(CURLM* multi) {
  int left = 0;
  while (const CURLMsg* message = curl_multi_info_read(multi, &left)) {
    Request* request = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &request);
    request->Finish(message->data.result);
  }
}

}  // namespace

Downloader::Downloader(DownloadOptions options)
    : options_(std::move(options)), multi_(curl_multi_init()) {}

Downloader::~Downloader() { curl_multi_cleanup(multi_); }

std::vector<absl::Status> Downloader::FromFirstOf(
    const std::vector<std::string>& urls, int fd, Progress progress) {
  DownloadSink destination{fd, options_.most_bytes};
  std::deque<Request> requests;
  for (const std::string& url : urls) {
    requests.emplace_back(url, options_, multi_, destination);
  }
  int running = 0;
  while (curl_multi_perform(multi_, &running) == CURLM_OK) {
    FinishEndedRequests(multi_);
    const Request* const writer = destination.writer;
    if (running == 0 || (writer != nullptr && writer->outcome())) break;
    progress(destination.written, writer == nullptr ? 0 : writer->size());
    curl_multi_poll(multi_, nullptr, 0, kPollMillis, nullptr);
  }
  const absl::Status unfinished =
      destination.writer != nullptr && destination.writer->outcome()
          ? absl::CancelledError()
          : absl::UnavailableError("libcurl ran out of resources");
  std::vector<absl::Status> outcomes;
  outcomes.reserve(requests.size());
  for (const Request& request : requests) {
    outcomes.push_back(request.outcome().value_or(unfinished));
  }
  return outcomes;
}

}  // namespace cairn
