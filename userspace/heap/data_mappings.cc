#include "userspace/heap/data_mappings.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/proc_view.h"
#include "userspace/base/text.h"
#include "userspace/process/proc_maps.h"

namespace cairn {

void DataMappings::AddProbedFile(const SharedFd& file, const HeapSites& sites) {
  struct stat status{};
  fstat(file->get(), &status);
  Probed& probed = probed_[{status.st_dev, status.st_ino}] = {file};
  for (const ProbeSite& site : sites.entries)
    probed.offsets.push_back(site.offset);
  for (const ProbeSite& site : sites.exits)
    probed.offsets.push_back(site.offset);
}

absl::Status DataMappings::Restore(const cairn_hold& hold) const {
  constexpr size_t kLongestBreakpoint = 4;
  const ProcView& proc = ProcView::System();
  struct stat status{};
  stat(proc.PathOf(hold.tid, absl::StrCat("fd/", hold.descriptor)).c_str(),
       &status);
  const auto probed = probed_.find({status.st_dev, status.st_ino});
  if (probed == probed_.end()) return absl::OkStatus();

  const UniqueFd memory(
      open(proc.PathOf(hold.tid, "mem").c_str(), O_WRONLY | O_CLOEXEC));
  const RuntimeAddress mapped(hold.address);
  for (const MappingReport& mapping :
       TakeProcSnapshot(proc, hold.pid, WhichMappings::kAll).mappings) {
    if (mapped < mapping.start || mapped >= mapping.end ||
        mapping.is_executable)
      continue;
    for (const uint64_t offset : probed->second.offsets) {
      const uint64_t place = offset - mapping.offset.value();
      if (place >= mapping.end - mapping.start) continue;
      const std::string bytes =
          ReadAt(probed->second.file->get(), offset,
                 std::min<uint64_t>(kLongestBreakpoint,
                                    mapping.end - mapping.start - place));
      if (pwrite(memory.get(), bytes.data(), bytes.size(),
                 mapping.start.value() + place) < 0) {
        return ErrnoError(absl::StrCat(
            "PID ", hold.pid, " has mapped ", ToPrintable(mapping.path),
            " as data, and will read breakpoints in it"));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace cairn
