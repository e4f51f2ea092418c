#ifndef CAIRN_USERSPACE_RUNTIMES_DEFINED_FUNCTIONS_H_
#define CAIRN_USERSPACE_RUNTIMES_DEFINED_FUNCTIONS_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "cairn/runtime.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {

// The functions of one process, by the keys that its frames have.
//
// BPF sends a definition only while its key is not marked in a table that both
// sides share. To forget a function, this class takes the mark away, and keeps
// the function for one more sweep, for samples that are on their way. Each
// process has its own limit, so that none can crowd out another's names. Not
// thread-safe.
class DefinedFunctions {
 public:
  struct Entry {
    RuntimeFunction function;
    uint64_t id = 0;
    int idle_sweeps = 0;
    bool is_unmarked = false;
  };

  static constexpr size_t kMostBytes = 16 << 20;

  explicit DefinedFunctions(cairn_runtime_tables& tables) : tables_(&tables) {}

  // No other function of any process has `id`.
  void Add(uint64_t key, uint64_t id, RuntimeFunction function);
  // If null, BPF is asked for the definition again. The result holds until the
  // next Add or Sweep.
  const Entry* Use(uint64_t key);

  // Call it about once a second.
  void Sweep();

 private:
  void Unmark(uint64_t key);

  cairn_runtime_tables* tables_;
  absl::flat_hash_map<uint64_t, Entry> by_key_;
  size_t bytes_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_DEFINED_FUNCTIONS_H_
