#ifndef CAIRN_USERSPACE_BASE_ERRORS_H_
#define CAIRN_USERSPACE_BASE_ERRORS_H_

#include <cerrno>
#include <functional>
#include <string>

#include "absl/status/status.h"

namespace cairn {

// Receives problems that do not stop the work, one line each.
using WarningSink = std::function<void(const std::string&)>;

// Where library code sends what a user should hear, since it never prints.
struct Messages {
  WarningSink warn = [](const std::string&) {};
  WarningSink note = [](const std::string&) {};  // Progress and advice.
};

// "`what`: No such file or directory".
absl::Status ErrnoError(const std::string& what, int error = errno);

// `status` with "`context`: " before its message.
absl::Status WithContext(const absl::Status& status,
                         const std::string& context);

// An error in how the program was called, which exits with 2.
absl::Status UsageError(const std::string& message);
bool IsUsageError(const absl::Status& status);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_ERRORS_H_
