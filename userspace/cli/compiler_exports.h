#ifndef CAIRN_USERSPACE_CLI_COMPILER_EXPORTS_H_
#define CAIRN_USERSPACE_CLI_COMPILER_EXPORTS_H_

// The formats that hold one build, which --binary chooses.

#include "absl/status/status.h"
#include "userspace/cli/exporters.h"

namespace cairn {

absl::Status ExportProfraw(const Profile& profile, const ExportOptions& options,
                           ByteSink& sink);
absl::Status ExportLlvmSample(const Profile& profile,
                              const ExportOptions& options, ByteSink& sink);
absl::Status ExportBolt(const Profile& profile, const ExportOptions& options,
                        ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CLI_COMPILER_EXPORTS_H_
