// Has the kernel name one of its own addresses, as "name+0x1a/0x40". It is an
// object of its own, which loads without the kernel's BTF.

// clang-format off
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
// clang-format on

char LICENSE[] SEC("license") = "Dual BSD/GPL";

char answer[600];

SEC("raw_tp")
int cairn_symbol(const __u64* address) {
  BPF_SNPRINTF(answer, sizeof(answer), "%pS", *address);
  return 0;
}
