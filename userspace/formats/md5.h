#ifndef CAIRN_USERSPACE_FORMATS_MD5_H_
#define CAIRN_USERSPACE_FORMATS_MD5_H_

#include <md5.h>

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace cairn {

// The digest's 16 bytes.
inline std::string Md5Of(absl::string_view bytes) {
  std::string digest(MD5_DIGEST_LENGTH, '\0');
  MD5_CTX context;
  MD5Init(&context);
  MD5Update(&context, reinterpret_cast<const uint8_t*>(bytes.data()),
            bytes.size());
  MD5Final(reinterpret_cast<uint8_t*>(digest.data()), &context);
  return digest;
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_MD5_H_
