#ifndef CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_ENTRIES_H_
#define CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_ENTRIES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"

namespace cairn {

// A piece of code that a runtime has reported.
struct JitEntry {
  uint64_t start = 0;
  uint64_t name_position = 0;  // In the file.
  // On the monotonic clock: when the code was put in place, or, if the time is
  // not exact, a moment by which it had been.
  int64_t time_ns = 0;
  uint32_t size = 0;
  uint16_t name_size = 0;
  bool time_is_exact = false;
};

// The entries of one file, in its order. A long-lived runtime reports millions,
// so they are packed into blocks, at about 10 bytes each. A search skips the
// blocks that lie away from its addresses, and unpacks only likely entries.
class JitEntries {
 public:
  void Add(const JitEntry& entry);
  size_t size() const {
    return blocks_.size() * kBlockEntries + newest_.size();
  }

  // Visits, oldest first, the entries that hold some of the ascending
  // `addresses`, and may visit others.
  void ForEachNear(absl::Span<const uint64_t> addresses,
                   absl::FunctionRef<void(const JitEntry&)> visit) const;
  // The newest entry that starts there, among about the newest `most`.
  std::optional<JitEntry> LastAt(uint64_t start, size_t most) const;

  uint64_t resident_bytes() const {
    return packed_bytes_ + blocks_.size() * sizeof(Block) +
           newest_.capacity() * sizeof(JitEntry);
  }

 private:
  static constexpr size_t kBlockEntries = 256;

  // One field of each entry of a block. It stores how far each lies above the
  // least, in as many bytes as the largest difference needs.
  class Column {
   public:
    template <typename Field>
    Column(const std::vector<JitEntry>& entries, Field JitEntry::* field);

    uint64_t operator[](size_t index) const;
    uint64_t least() const { return least_; }
    size_t packed_bytes() const { return packed_.size(); }

   private:
    uint64_t least_ = UINT64_MAX;
    uint64_t mask_ = 0;
    size_t width_ = 0;
    std::vector<char> packed_;
  };

  struct Block {
    JitEntry operator[](size_t index) const;

    uint64_t end = 0;  // No entry's code reaches further.
    Column start, size, name_position, name_size, time_ns, time_is_exact;
  };

  void PackNewest();

  std::vector<Block> blocks_;
  std::vector<JitEntry> newest_;  // Too few for a block.
  uint64_t packed_bytes_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_ENTRIES_H_
