#ifndef CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUGINFOD_CACHE_H_
#define CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUGINFOD_CACHE_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace cairn {

// The folder of downloads that cairn shares with elfutils' debuginfod client,
// and so with gdb and perf. It keeps that client's layout and settings. An
// entry is a file named BUILD_ID/debuginfo or BUILD_ID/executable, and an empty
// one records that no server had it. Several processes may use the folder at
// once.
class DebuginfodCache {
 public:
  enum class State { kUnknown, kPresent, kRecentlyMissed };

  // Makes the folder that the environment names. Once a day, this also deletes
  // the entries that nobody has read for a week.
  static absl::StatusOr<DebuginfodCache> Open();

  std::string PathOf(const std::string& entry) const { return folder_ / entry; }
  State Find(const std::string& entry) const;

  // `write` fills a descriptor, and says whether the file is whole. Only then
  // does the entry appear. The result is what it said.
  absl::StatusOr<bool> Add(const std::string& entry,
                           absl::FunctionRef<bool(int fd)> write) const;
  void AddMiss(const std::string& entry) const;

 private:
  explicit DebuginfodCache(std::filesystem::path folder)
      : folder_(std::move(folder)) {}

  int64_t Setting(const char* name, int64_t otherwise) const;
  void CleanIfDue() const;

  std::filesystem::path folder_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUGINFOD_CACHE_H_
