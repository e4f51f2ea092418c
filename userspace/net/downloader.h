#ifndef CAIRN_USERSPACE_NET_DOWNLOADER_H_
#define CAIRN_USERSPACE_NET_DOWNLOADER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace cairn {

// Zero stands for no limit.
struct DownloadOptions {
  std::vector<std::string> headers;
  int64_t stall_seconds = 0;  // To connect, and for each 100 KiB.
  int64_t most_seconds = 0;
  int64_t most_bytes = 0;
};

// Downloads a file that any of several servers may have, over HTTP, HTTPS or
// file://, and follows redirects. It keeps connections open between downloads.
// For one thread at a time.
class Downloader {
 public:
  // `total` is 0 until it is known.
  using Progress = absl::FunctionRef<void(int64_t done, int64_t total)>;

  explicit Downloader(DownloadOptions options);
  Downloader(const Downloader&) = delete;
  Downloader& operator=(const Downloader&) = delete;
  ~Downloader();

  // Asks all of `urls` at once, and writes the first answer that begins to
  // `fd`. It blocks, and calls `progress` at least once a second. The result
  // has a status for each URL:
  //
  //   OK                  `fd` has the whole file. Else it may have a part.
  //   Cancelled           Another was quicker.
  //   NotFound            The server has no such file.
  //   FailedPrecondition  It will not give this file, or that is too large.
  //   DeadlineExceeded    It was too slow.
  //   Unavailable         Any other failure.
  std::vector<absl::Status> FromFirstOf(const std::vector<std::string>& urls,
                                        int fd, Progress progress);

 private:
  const DownloadOptions options_;
  void* const multi_;  // libcurl's CURLM.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_NET_DOWNLOADER_H_
