#ifndef CAIRN_USERSPACE_FORMATS_INFLATE_H_
#define CAIRN_USERSPACE_FORMATS_INFLATE_H_

#include <string>

#include "absl/strings/string_view.h"

namespace cairn {

// These decompress one whole stream into `plain`, which has the size that is
// expected. They are false if it is damaged or of another size.
bool InflateZlib(absl::string_view stream, std::string& plain);
// Also false if anything follows the stream.
bool InflateGzip(absl::string_view stream, std::string& plain);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_INFLATE_H_
