#ifndef CAIRN_USERSPACE_QUERY_EXPORT_COMPILER_EXPORTS_H_
#define CAIRN_USERSPACE_QUERY_EXPORT_COMPILER_EXPORTS_H_

// The formats that hold one build, which --binary chooses.

#include "absl/status/status.h"
#include "userspace/query/export/exporters.h"

namespace cairn {

absl::Status ExportProfraw(const Profile& profile, const ExportOptions& options,
                           ByteSink& sink);
absl::Status ExportLlvmSample(const Profile& profile,
                              const ExportOptions& options, ByteSink& sink);
absl::Status ExportBolt(const Profile& profile, const ExportOptions& options,
                        ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_EXPORT_COMPILER_EXPORTS_H_
