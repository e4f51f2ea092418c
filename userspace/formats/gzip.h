#ifndef CAIRN_USERSPACE_FORMATS_GZIP_H_
#define CAIRN_USERSPACE_FORMATS_GZIP_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/formats/byte_source.h"

namespace cairn {

inline bool LooksLikeGzip(absl::string_view head) {
  return head.substr(0, 2) == "\x1f\x8b";
}

// What `compressed`, which must outlive the result, holds. Reading fails where
// it is damaged or grows past the limits.
ByteSource Gunzip(ByteSource& compressed);

absl::StatusOr<std::string> Gzip(absl::string_view bytes);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_GZIP_H_
