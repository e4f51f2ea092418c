#include "userspace/base/spill_buffer.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "userspace/base/errors.h"
#include "userspace/base/file.h"

namespace cairn {

absl::Status SpillBuffer::Write(absl::string_view bytes) {
  if (can_spill_ && tail_.size() + bytes.size() > kMostInMemory) Spill();
  tail_.append(bytes.data(), bytes.size());
  return absl::OkStatus();
}

void SpillBuffer::Spill() {
  if (!file_.valid()) {
    // Not /tmp, which is often memory too.
    const char* folder = getenv("TMPDIR");
    if (folder == nullptr || *folder == '\0') folder = "/var/tmp";
    file_.Reset(open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
  }
  can_spill_ = file_.valid() && WriteAll(file_.get(), tail_).ok();
  if (!can_spill_) return;
  in_file_ += tail_.size();
  tail_.clear();
}

absl::StatusOr<std::string> SpillBuffer::Read(uint64_t offset,
                                              size_t size) const {
  std::string bytes;
  if (offset < in_file_) {
    const size_t wanted = std::min<uint64_t>(size, in_file_ - offset);
    bytes = ReadAt(file_.get(), offset, wanted);
    if (bytes.size() < wanted)
      return ErrnoError("cannot read a temporary file");
  }
  const uint64_t next = offset + bytes.size();
  if (next >= in_file_ && next < this->size()) {
    bytes.append(tail_, next - in_file_, size - bytes.size());
  }
  return bytes;
}

}  // namespace cairn
