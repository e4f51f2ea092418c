#ifndef CAIRN_USERSPACE_SYMBOLIZE_MODULE_CACHE_H_
#define CAIRN_USERSPACE_SYMBOLIZE_MODULE_CACHE_H_

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/symbolize/code_names.h"
#include "userspace/symbolize/jit/jit_code.h"
#include "userspace/symbolize/native/binary_namer.h"

namespace cairn {

struct CacheCost {
  uint64_t answer_bytes = 0;
  uint64_t reader_bytes = 0;
  int descriptors = 0;
};

// What is kept of a module from one profile to the next.
struct CachedModule {
  std::string key;
  std::unique_ptr<BinaryNamer> namer;
  std::unique_ptr<JitCode> jit;
  // Answers, empty ones too, which stay after the namer has gone.
  absl::flat_hash_map<FileOffset, CodeNames> answers;
  uint64_t answer_bytes = 0;
  NameSources sources;
  std::vector<Segment> segments;     // The binary's, if it was found.
  Fingerprint fingerprint;           // Of the files that the answers are from.
  Problem problem = Problem::kNone;  // Why an address may have no answer.
  bool has_warned = false;
  CacheCost counted;
};

// A cache of the names already found in each module ("answers"), and of the
// open symbol tables and DWARF that found them ("readers"). It stays within
// budgets of bytes and descriptors by dropping what was least recently used.
// Answers may take a quarter of the bytes, and readers the rest. Not
// thread-safe.
class ModuleCache {
 public:
  ModuleCache(uint64_t max_bytes, int max_descriptors)
      : max_bytes_(max_bytes), max_descriptors_(max_descriptors) {}

  // The reference holds until Trim.
  CachedModule& Use(const Module& module);
  // Counts the module last used anew. `bytes_elsewhere` share the budget.
  void Trim(uint64_t bytes_elsewhere);

 private:
  void Recount(CachedModule& module);
  void CloseReaders(CachedModule& module);

  uint64_t max_bytes_;
  int max_descriptors_;
  CacheCost total_;
  std::list<CachedModule> modules_;  // The least recently used first.
  absl::flat_hash_map<std::string, std::list<CachedModule>::iterator> by_key_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_MODULE_CACHE_H_
