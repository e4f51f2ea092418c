#ifndef CAIRN_USERSPACE_BASE_SPILL_BUFFER_H_
#define CAIRN_USERSPACE_BASE_SPILL_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/base/byte_sink.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

// Keeps any number of bytes to be read again, in little memory. Past a
// megabyte they go to a file without a name, in $TMPDIR or else /var/tmp. What
// cannot be written there stays in memory, so Write never fails.
class SpillBuffer : public ByteSink {
 public:
  static constexpr size_t kMostInMemory = size_t{1} << 20;

  absl::Status Write(absl::string_view bytes) override;

  uint64_t size() const { return in_file_ + tail_.size(); }
  // Up to `size` bytes from `offset`; fewer only at the end.
  absl::StatusOr<std::string> Read(uint64_t offset, size_t size) const;

 private:
  void Spill();

  UniqueFd file_;
  bool can_spill_ = true;
  uint64_t in_file_ = 0;
  std::string tail_;  // What follows those in the file.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_SPILL_BUFFER_H_
