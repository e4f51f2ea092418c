#ifndef CAIRN_USERSPACE_RUNTIMES_HOTSPOT_LAYOUT_H_
#define CAIRN_USERSPACE_RUNTIMES_HOTSPOT_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "cairn/vm.h"
#include "userspace/elf/elf_file.h"
#include "userspace/runtimes/vm/process_memory.h"

namespace cairn::hotspot {

// HotSpot describes its own classes, for debuggers, in tables that it fills as
// it loads. These are the variables that lead to them, by name.
using Exports = absl::flat_hash_map<std::string, ElfAddress>;

// Nothing if the file is no JVM.
std::optional<Exports> FindExports(const ElfFile& file);

// Where things are in one JVM.
struct Layout {
  cairn_code_range code;
  cairn_hotspot walked;  // What the walk needs.

  // The rest is for names. From 20, compressed numbers have no zero byte.
  uint8_t excluded_bytes;
  // Offsets in an nmethod, counted from its HeapBlock. With compact blobs the
  // tables lie outside it, and the last three are used in place of scopes_start
  // and metadata_offset.
  uint16_t method, pcs_offset, pcs_end_offset, scopes_start, metadata_offset;
  uint16_t immutable_data, mutable_data, relocation_size;
  // In a ConstMethod.
  uint16_t method_words, method_flags, bytecode_size;
  // In the ConstantPool, or before 15 in the class.
  uint16_t file_index;
  bool is_file_in_class;
  uint16_t symbol_length, symbol_text;
};

// Nothing if the JVM is still starting, or is gone. An error's message is as
// RuntimeBuild::refusal. `bias` turns the file's addresses into the process's.
absl::StatusOr<std::optional<Layout>> ReadLayout(const Exports& exports,
                                                 uint64_t bias,
                                                 ProcessMemory& memory);

}  // namespace cairn::hotspot

#endif  // CAIRN_USERSPACE_RUNTIMES_HOTSPOT_LAYOUT_H_
