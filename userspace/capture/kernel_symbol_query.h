#ifndef CAIRN_USERSPACE_CAPTURE_KERNEL_SYMBOL_QUERY_H_
#define CAIRN_USERSPACE_CAPTURE_KERNEL_SYMBOL_QUERY_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

struct kernel_symbol_bpf;

namespace cairn {

// Looks addresses up in the kernel's own symbol table, a microsecond or two
// each. It keeps a small BPF program loaded, and runs it once for each address.
// Having the table printed whole, as /proc/kallsyms, costs more than all the
// rest of a short recording. Not thread-safe, since every answer comes back in
// the same buffer.
class KernelSymbolQuery {
 public:
  struct Answer {
    std::string name;
    uint32_t offset = 0;  // Of the address in the symbol.
  };

  // Null without the privilege to load BPF.
  static std::unique_ptr<KernelSymbolQuery> Open();
  KernelSymbolQuery(const KernelSymbolQuery&) = delete;
  KernelSymbolQuery& operator=(const KernelSymbolQuery&) = delete;
  ~KernelSymbolQuery();

  std::optional<Answer> At(uint64_t address);

 private:
  explicit KernelSymbolQuery(kernel_symbol_bpf* object) : object_(object) {}

  kernel_symbol_bpf* object_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_KERNEL_SYMBOL_QUERY_H_
