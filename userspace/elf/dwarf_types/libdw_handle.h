#ifndef CAIRN_USERSPACE_ELF_DWARF_TYPES_LIBDW_HANDLE_H_
#define CAIRN_USERSPACE_ELF_DWARF_TYPES_LIBDW_HANDLE_H_

#include <elfutils/libdw.h>

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/elf/elf_file.h"

namespace cairn {

// A debug file's DWARF, opened through libdw for the code that reads types and
// variables. It owns libdw's handles for that file and for its dwz file, and
// keeps both files open as long as those are in use. The caller finds the
// files, with DebugFinder. libdw loads whole sections, so symbolizing uses
// dwarf::Reader instead.
class LibdwHandle {
 public:
  // `alternate` is the dwz file; it is an error if one is needed and null.
  static absl::StatusOr<std::unique_ptr<LibdwHandle>> Open(
      std::shared_ptr<ElfFile> debug, std::shared_ptr<ElfFile> alternate);

  Dwarf* get() const { return dwarf_.get(); }

  // The top entry of each compilation unit, with its split unit in place of a
  // skeleton. libdw opens .dwo files itself, in our own root, so a unit is left
  // out if its paths hold anything but a regular file. Do not ask libdw for a
  // skeleton's split unit in any other way.
  std::vector<Dwarf_Die> Units() const;

 private:
  using Owner = std::unique_ptr<Dwarf, decltype(&dwarf_end)>;

  LibdwHandle() = default;
  bool SplitUnitIsSafeToOpen(Dwarf_Die& skeleton) const;

  std::shared_ptr<ElfFile> debug_file_;
  std::shared_ptr<ElfFile> alternate_file_;
  Owner alternate_{nullptr, dwarf_end};
  Owner dwarf_{nullptr, dwarf_end};
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_DWARF_TYPES_LIBDW_HANDLE_H_
