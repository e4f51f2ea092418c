#include "userspace/elf/dwarf_types/libdw_handle.h"

#include <dwarf.h>

#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/elf/debug_links.h"

namespace cairn {

absl::StatusOr<std::unique_ptr<LibdwHandle>> LibdwHandle::Open(
    std::shared_ptr<ElfFile> debug, std::shared_ptr<ElfFile> alternate) {
  std::unique_ptr<LibdwHandle> handle(new LibdwHandle);
  handle->dwarf_.reset(dwarf_begin_elf(debug->handle(), DWARF_C_READ, nullptr));
  if (!handle->dwarf_) {
    return absl::DataLossError(absl::StrCat("bad DWARF: ", dwarf_errmsg(-1)));
  }
  // Left without it, libdw would go and open the path in the link.
  if (const std::optional<AlternateLink> link = ReadAlternateLink(*debug)) {
    if (alternate) {
      handle->alternate_.reset(
          dwarf_begin_elf(alternate->handle(), DWARF_C_READ, nullptr));
    }
    if (!handle->alternate_) {
      return absl::NotFoundError("cannot read the dwz file " + link->path);
    }
    dwarf_setalt(handle->get(), handle->alternate_.get());
  }
  handle->debug_file_ = std::move(debug);
  handle->alternate_file_ = std::move(alternate);
  return handle;
}

bool LibdwHandle::SplitUnitIsSafeToOpen(Dwarf_Die& skeleton) const {
  namespace fs = std::filesystem;
  const auto path_in = [&](int name) {
    Dwarf_Attribute attribute;
    const char* text =
        dwarf_formstring(dwarf_attr(&skeleton, name, &attribute));
    return fs::path(text == nullptr ? "" : text);
  };
  fs::path name = path_in(DW_AT_dwo_name);
  if (name.empty()) name = path_in(DW_AT_GNU_dwo_name);
  std::error_code error;
  const fs::path dir =
      fs::read_symlink(absl::StrCat("/proc/self/fd/", debug_file_->fd()->get()),
                       error)
          .parent_path();
  for (const fs::path& path :
       {dir / name, dir / path_in(DW_AT_comp_dir) / name}) {
    if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
      return false;
    }
  }
  return true;
}

std::vector<Dwarf_Die> LibdwHandle::Units() const {
  std::vector<Dwarf_Die> units;
  Dwarf_CU* unit = nullptr;
  uint8_t type = 0;
  Dwarf_Die top;
  while (dwarf_get_units(get(), unit, &unit, nullptr, &type, &top, nullptr) ==
         0) {
    if (type == DW_UT_compile) units.push_back(top);
    Dwarf_Die split{};
    if (type == DW_UT_skeleton && SplitUnitIsSafeToOpen(top) &&
        dwarf_cu_info(unit, nullptr, nullptr, nullptr, &split, nullptr, nullptr,
                      nullptr) == 0 &&
        split.addr != nullptr) {
      units.push_back(split);
    }
  }
  return units;
}

}  // namespace cairn
