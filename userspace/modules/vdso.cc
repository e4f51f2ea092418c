#include "userspace/modules/vdso.h"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "userspace/base/file.h"

namespace cairn {
namespace {

SharedFd FileWith(absl::string_view image) {
  UniqueFd copy(memfd_create("vdso", MFD_CLOEXEC));
  if (!WriteAll(copy.get(), image).ok()) return nullptr;
  return Share(std::move(copy));
}

}  // namespace

SharedFd CopyOwnVdso() {
  const auto* image = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  if (image == nullptr) return nullptr;
  // The section headers are the last thing in the image.
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(image);
  const size_t size = header->e_shoff + header->e_shnum * header->e_shentsize;
  return FileWith({image, size});
}

SharedFd CopyVdso32(const ProcView& proc, uint32_t tid, uint64_t start,
                    uint64_t size) {
  constexpr uint64_t kLargestVdso = 1 << 20;
  if (size > kLargestVdso) return nullptr;
  std::string image(size, '\0');
  proc.ReadMemory(tid, start, image.data(), size);
  // The task may have gone, or have called exec.
  const bool is_vdso = absl::StartsWith(image, ELFMAG "\1") &&
                       (absl::StrContains(image, "linux-gate.so.1") ||
                        absl::StrContains(image, "linux-vdso.so.1"));
  return is_vdso ? FileWith(image) : nullptr;
}

}  // namespace cairn
