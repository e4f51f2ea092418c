#ifndef CAIRN_USERSPACE_UNWIND_DERIVE_CODE_READER_H_
#define CAIRN_USERSPACE_UNWIND_DERIVE_CODE_READER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "arch/instruction.h"

namespace cairn {

struct CodeRange {
  uint64_t start = 0;
  uint64_t end = UINT64_MAX;

  bool Contains(uint64_t address) const {
    return address >= start && address < end;
  }
};

struct FunctionRange : CodeRange {
  // A part that the compiler moved away. It begins with a frame in place.
  bool is_cold_part = false;
};

// Untrusted machine code, in a file or in a process, and what is known of it.
struct CodeSource {
  // Up to `size` bytes; none where there is no code.
  std::function<std::string(uint64_t address, size_t size)> read;
  // The function that holds `address`, if a symbol says so.
  std::function<std::optional<FunctionRange>(uint64_t address)> function_at =
      [](uint64_t) { return std::nullopt; };
  // Whether `address` is the stub of an import such as abort.
  std::function<bool(uint64_t address)> is_fatal_import = [](uint64_t) {
    return false;
  };
};

// Decodes the instructions of a CodeSource, and answers questions that need
// only their control flow, above all whether a call ever returns. It caches the
// blocks of code that it has read, and its verdict on each callee. Both caches
// are emptied when they grow too large. Not thread-safe.
class CodeReader {
 public:
  enum class Returns : uint8_t { kNever, kMaybe, kYes };

  explicit CodeReader(CodeSource source) : source_(std::move(source)) {}

  const CodeSource& source() const { return source_; }

  std::optional<arch::Instruction> At(uint64_t address);

  // Where the call starts that returns to `address`, if there is one.
  std::optional<uint64_t> CallBefore(uint64_t address);

  // Whether the code at `address` ever gets back to its caller.
  Returns ReturnsFrom(uint64_t address);

  // Whether the call at `address` comes back to the next instruction. If not,
  // what follows it is unrelated code, with another frame.
  Returns ReturnsTo(uint64_t address, const arch::Instruction& call);

 private:
  Returns Explore(uint64_t address);

  CodeSource source_;
  absl::flat_hash_map<uint64_t, std::string> blocks_;  // By start.
  absl::flat_hash_map<uint64_t, Returns> returns_;
  int nesting_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_DERIVE_CODE_READER_H_
