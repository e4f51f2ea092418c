#ifndef CAIRN_USERSPACE_BASE_OUTPUT_FILE_H_
#define CAIRN_USERSPACE_BASE_OUTPUT_FILE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/base/byte_sink.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

// A file that cairn writes, often as root in a folder that others can write.
// It is always newly made, with mode 0600, and under sudo belongs to the
// calling user. A symlink at the path is refused. "-", /dev/stdout and
// /dev/fd/N, character devices and our own FIFOs are written as streams.
//
// Bytes go to a hidden file beside the path until Publish, so that the output
// appears whole or not at all. Writing may go on after Publish.
class OutputFile : public ByteSink {
 public:
  enum class Older { kReplace, kKeepAsOld };

  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(
      const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() override;

  absl::Status Write(absl::string_view bytes) override;
  absl::Status Publish(Older older = Older::kReplace);

  // Readable too, unless this is a stream.
  int fd() const { return fd_.get(); }
  bool is_stream() const { return is_stream_; }

 private:
  OutputFile(std::string path, std::string hidden_path, UniqueFd fd);

  std::string path_;
  std::string hidden_path_;  // Empty once published, and for a stream.
  UniqueFd fd_;
  bool is_stream_;
};

// Whether `path` is "-" or another name for standard output.
bool NamesStandardOutput(absl::string_view path);

// Under sudo, hands `fd` to the calling user. Does nothing otherwise.
void GiveToCallingUser(int fd);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_OUTPUT_FILE_H_
