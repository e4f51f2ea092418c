#ifndef CAIRN_USERSPACE_ELF_DEBUG_LINKS_H_
#define CAIRN_USERSPACE_ELF_DEBUG_LINKS_H_

// The ways in which a file leads to its debug information.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/elf/elf_file.h"

namespace cairn {

// Null if there is neither ".debug_`name`" nor ".zdebug_`name`".
const ElfSection* FindDwarfSection(const ElfFile& file, absl::string_view name);
inline bool HasDwarf(const ElfFile& file) {
  return FindDwarfSection(file, "info") != nullptr;
}

// False for a debug file, whose segments do not say where the code was.
bool HasCode(const ElfFile& file);

struct DebugLink {
  std::string name;
  uint32_t checksum = 0;
};

std::optional<DebugLink> ReadDebugLink(const ElfFile& file);
uint32_t DebugLinkChecksum(const ElfFile& file);

// The file into which dwz moved what several debug files share.
struct AlternateLink {
  std::string path;
  BuildId build_id;
};

std::optional<AlternateLink> ReadAlternateLink(const ElfFile& file);

// The small ELF file inside .gnu_debugdata; null if there is no such section.
absl::StatusOr<std::unique_ptr<ElfFile>> OpenMiniDebugInfo(const ElfFile& file);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_DEBUG_LINKS_H_
