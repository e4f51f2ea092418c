#ifndef CAIRN_USERSPACE_SYMBOLIZE_MODULE_CACHE_H_
#define CAIRN_USERSPACE_SYMBOLIZE_MODULE_CACHE_H_

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/symbolize/code_names.h"
#include "userspace/symbolize/jit/jit_code.h"
#include "userspace/symbolize/known_names.h"
#include "userspace/symbolize/native/binary_namer.h"

namespace cairn {

struct CacheCost {
  uint64_t answer_bytes = 0;
  uint64_t reader_bytes = 0;
  int descriptors = 0;
};

// What a module's files have said. It stays after they are closed.
struct Answers {
  KnownNames whole;
  // From symbols alone, while the DWARF did not fit in memory.
  KnownNames without_lines;
  NameSources sources;
};

// What is kept of a module from one profile to the next.
struct CachedModule {
  std::string key;
  std::unique_ptr<BinaryNamer> namer;
  std::unique_ptr<JitCode> jit;
  Answers answers;
  std::vector<Segment> segments;  // The binary's, if it was found.
  Fingerprint fingerprint;        // Of the files that the answers are from.
  FileStamps stamps;              // Of those files.
  bool has_dwarf = false;
  int64_t searched_ns = 0;  // When its files were last looked for.
  // The memory in which its DWARF was found not to fit.
  std::optional<uint64_t> too_little_for_dwarf;
  Problem problem = Problem::kNone;  // Why an address may have no answer.
  bool has_warned = false;
  int64_t used_ns = 0;
  CacheCost counted;
};

// A cache of the names already found in each module ("answers"), and of the
// open symbol tables and DWARF that found them ("readers"). It stays within
// budgets of bytes and descriptors. Answers may take an eighth of the bytes,
// and readers the rest. Short of bytes, it closes DWARF before symbols, and of
// each what was least recently used. Not thread-safe.
class ModuleCache {
 public:
  explicit ModuleCache(int max_descriptors)
      : max_descriptors_(max_descriptors) {}

  // The reference holds until Trim.
  CachedModule& Use(const Module& module);

  // Closes readers until it keeps at most `bytes`. False if that is too few.
  bool ShrinkTo(uint64_t bytes);
  // Counts the module last used anew, and keeps to the budgets.
  void Trim(uint64_t max_bytes);
  // Closes the readers of modules that have not been used for that long.
  void CloseIdle(int64_t idle_ns);

  uint64_t resident_bytes() const {
    return total_.answer_bytes + total_.reader_bytes;
  }
  void Recount(CachedModule& module);

 private:
  void CloseReaders(CachedModule& module);
  void TrimAnswers(uint64_t max_bytes);
  void TrimDescriptors();

  int max_descriptors_;
  CacheCost total_;
  std::list<CachedModule> modules_;  // The least recently used first.
  absl::flat_hash_map<std::string, std::list<CachedModule>::iterator> by_key_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_MODULE_CACHE_H_
