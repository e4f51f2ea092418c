#ifndef CAIRN_USERSPACE_MODULES_KERNEL_KERNEL_FILES_H_
#define CAIRN_USERSPACE_MODULES_KERNEL_KERNEL_FILES_H_

// What /proc and /sys say of the running kernel. `root` is the folder that
// holds those two: "" for the real ones.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "userspace/profile/module.h"

namespace cairn {

// Where the core kernel's offsets count from. Unlike _text, which it equals on
// x86-64, every kernel lists it.
inline constexpr char kKernelTextSymbol[] = "_stext";

struct KallsymsLine {
  uint64_t address = 0;  // 0 if hidden from us.
  char type = 0;
  absl::string_view name;
  absl::string_view module;  // Empty for the core kernel.
};

// Streams kallsyms until `visit` returns false.
void ReadKallsyms(const std::string& root,
                  absl::FunctionRef<bool(const KallsymsLine&)> visit);

struct LoadedKernelModule {
  std::string name;
  uint64_t base = 0;
  uint64_t size = 0;  // Code and data; the data may lie elsewhere.
};

// Those whose address is visible.
std::vector<LoadedKernelModule> ReadKernelModules(const std::string& root);

// Where kKernelTextSymbol is; 0 if that is hidden.
uint64_t ReadKernelTextAddress(const std::string& root);

// An upper bound on the size of the core kernel's code.
uint64_t ReadKernelCodeSize(const std::string& root);

// Code without a build ID is identified for this boot alone.
Module DescribeKernel(const std::string& root);
Module DescribeKernelModule(const std::string& root, const std::string& name);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_KERNEL_KERNEL_FILES_H_
