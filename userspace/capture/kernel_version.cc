#include "userspace/capture/kernel_version.h"

#include <elf.h>
#include <linux/version.h>
#include <sys/auxv.h>

#include <cstdlib>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace cairn {

uint32_t UpstreamKernelVersion() {
  const auto* vdso = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  if (vdso == nullptr) return 0;
  // The version is the value of this note, and section headers end the image.
  constexpr struct {
    Elf64_Nhdr head;
    char owner[8];
  } kNote = {{sizeof("Linux"), sizeof(uint32_t), 0}, "Linux"};
  const absl::string_view image(
      vdso, reinterpret_cast<const Elf64_Ehdr*>(vdso)->e_shoff);
  const size_t place =
      image.find({reinterpret_cast<const char*>(&kNote), sizeof(kNote)});
  if (place == absl::string_view::npos) return 0;
  uint32_t version = 0;
  memcpy(&version, vdso + place + sizeof(kNote), sizeof(version));
  return version;
}

std::string FormatKernelVersion(uint32_t version) {
  return absl::StrCat(version >> 16, ".", version >> 8 & 255, ".",
                      version & 255);
}

// With CONFIG_HARDENED_USERCOPY, these take vmap_area_lock to check a copy's
// destination, even in an interrupt of the code that holds it.
absl::Status CheckKernelCannotHang(uint32_t version) {
  const auto is_in = [&](uint32_t first_bad, uint32_t first_good) {
    return version >= first_bad && version < first_good;
  };
  const bool can_hang =
      is_in(KERNEL_VERSION(5, 19, 0), KERNEL_VERSION(6, 1, 36)) ||
      is_in(KERNEL_VERSION(6, 2, 0), KERNEL_VERSION(6, 3, 10));
  if (!can_hang || getenv("CAIRN_KERNEL_IS_PATCHED") != nullptr) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "Linux ", FormatKernelVersion(version),
      " can deadlock when BPF reads a user stack; upgrade to "
      "6.1.36, or to 6.3.10 or later, or set CAIRN_KERNEL_IS_PATCHED=1 if this "
      "kernel has commit d319f344561d"));
}

}  // namespace cairn
