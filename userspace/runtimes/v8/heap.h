#ifndef CAIRN_USERSPACE_RUNTIMES_V8_HEAP_H_
#define CAIRN_USERSPACE_RUNTIMES_V8_HEAP_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "userspace/runtimes/v8/layout.h"
#include "userspace/runtimes/vm/process_memory.h"

namespace cairn::v8 {

// The head of an object in V8's heap, as it was at one moment.
struct Object {
  static constexpr size_t kWords = 16;

  uint64_t Word(uint64_t offset) const { return words[offset / 8 % kWords]; }
  // A small integer is in the upper half of its word.
  int32_t Integer(uint64_t offset) const { return Word(offset) >> 32; }
  // Of an array of up to 14 words.
  uint64_t Element(uint64_t index) const { return Word(16 + 8 * index); }

  uint64_t address = 0;
  int type = -1;  // -1 if nothing is there, as after the collector moved it.
  uint64_t words[kWords] = {};
};

// Where the characters of a string are.
struct Text {
  uint64_t address;
  uint32_t length;
  uint32_t width;  // 1 for Latin-1, 2 for UTF-16.
};

// Reads objects while their thread runs on. Each is checked for its type.
class Heap {
 public:
  // A cache of types by their maps' addresses.
  using Maps = absl::flat_hash_map<uint64_t, uint16_t>;

  Heap(const Layout& layout, ProcessMemory& memory, Maps& maps)
      : layout_(layout), memory_(memory), maps_(maps) {}

  const Layout& layout() const { return layout_; }
  ProcessMemory& memory() const { return memory_; }

  // From a pointer as the heap holds it, with its tag.
  Object Read(uint64_t pointer) const;
  // -1 if `pointer` is no map.
  int TypeOfMap(uint64_t pointer) const;
  // Any word of an object, also past its head.
  uint64_t Word(const Object& object, uint64_t offset) const;
  // A ByteArray's contents; nothing for any other object.
  std::optional<std::string> Bytes(uint64_t pointer) const;
  // Nothing for any other object, or for a string that is still in pieces.
  std::optional<Text> TextOf(Object string) const;
  // As UTF-8, cut at the length of a name.
  std::optional<std::string> String(const Object& string) const;

 private:
  const Layout& layout_;
  ProcessMemory& memory_;
  Maps& maps_;
};

}  // namespace cairn::v8

#endif  // CAIRN_USERSPACE_RUNTIMES_V8_HEAP_H_
