#include "userspace/base/proc_view.h"

#include <sys/uio.h>

#include <cerrno>
#include <csignal>

#include "absl/strings/str_cat.h"

namespace cairn {

const ProcView& ProcView::System() {
  static const ProcView* const view = new ProcView("");
  return *view;
}

std::string ProcView::PathOf(uint32_t tid, absl::string_view name) const {
  return absl::StrCat(root_, "/proc/", tid, "/", name);
}

bool ProcView::HasTask(uint32_t tid) const {
  return kill(tid, 0) == 0 || errno != ESRCH;
}

std::optional<size_t> ProcView::ReadMemory(uint32_t tid, uint64_t address,
                                           void* to, size_t size) const {
  const iovec ours{to, size};
  const iovec theirs{reinterpret_cast<void*>(address), size};
  const ssize_t count = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
  if (count >= 0) return count;
  return errno == EFAULT ? std::optional<size_t>(0) : std::nullopt;
}

}  // namespace cairn
