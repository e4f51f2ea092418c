#ifndef CAIRN_USERSPACE_MODULES_KERNEL_BPF_FUNCTIONS_H_
#define CAIRN_USERSPACE_MODULES_KERNEL_BPF_FUNCTIONS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace cairn {

// A compiled BPF program, or one of its subprograms.
struct BpfFunction {
  std::string name;  // As in kallsyms: bpf_prog_TAG_NAME.
  uint64_t start = 0;
  uint64_t size = 0;
};

// Both are empty without CAP_SYS_ADMIN. The kernel does not reuse an id soon.
std::vector<uint32_t> LoadedBpfPrograms();
std::vector<BpfFunction> FunctionsOfBpfProgram(uint32_t id);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_KERNEL_BPF_FUNCTIONS_H_
