#ifndef CAIRN_USERSPACE_ELF_GO_GO_MODULE_H_
#define CAIRN_USERSPACE_ELF_GO_GO_MODULE_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "userspace/elf/elf_file.h"

namespace cairn {

// What cairn needs of the Go runtime's moduledata. Only there does a stripped
// binary of any version and link mode say where its tables and its code start.
struct GoModule {
  bool has_start_lines = false;  // From Go 1.20 on.
  uint8_t instruction_size = 0;
  ElfAddress text;
  uint64_t text_size = 0;
  ElfAddress function_names;
  ElfAddress unit_files;
  ElfAddress file_names;
  ElfAddress value_tables;
  ElfAddress functions;
  uint64_t function_count = 0;
  ElfAddress function_data;  // Such as inline trees.
};

// Nothing if the file is not Go's. An error if it is damaged, or older than
// Go 1.18.
absl::StatusOr<std::optional<GoModule>> FindGoModule(const ElfFile& file);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_GO_GO_MODULE_H_
