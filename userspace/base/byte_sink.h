#ifndef CAIRN_USERSPACE_BASE_BYTE_SINK_H_
#define CAIRN_USERSPACE_BASE_BYTE_SINK_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace cairn {

// Where a format writes. Sinks do not buffer, so writers pass large pieces.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual absl::Status Write(absl::string_view bytes) = 0;
};

class StringSink : public ByteSink {
 public:
  absl::Status Write(absl::string_view bytes) override {
    bytes_.append(bytes.data(), bytes.size());
    return absl::OkStatus();
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_BYTE_SINK_H_
