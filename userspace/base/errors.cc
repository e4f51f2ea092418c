#include "userspace/base/errors.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"

namespace cairn {
namespace {

constexpr char kUsagePayload[] = "cairn/usage";

}  // namespace

absl::Status ErrnoError(const std::string& what, int error) {
  return absl::ErrnoToStatus(error, what);
}

absl::Status WithContext(const absl::Status& status,
                         const std::string& context) {
  if (status.ok()) return status;
  const std::string message = absl::StrCat(context, ": ", status.message());
  return IsUsageError(status) ? UsageError(message)
                              : absl::Status(status.code(), message);
}

absl::Status UsageError(const std::string& message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kUsagePayload, absl::Cord());
  return status;
}

bool IsUsageError(const absl::Status& status) {
  return status.GetPayload(kUsagePayload).has_value();
}

}  // namespace cairn
