#include "userspace/capture/libbpf_log.h"

#include <bpf/libbpf.h>

#include <cstdio>
#include <cstdlib>

namespace cairn {
namespace {

int PrintLibbpfMessage(libbpf_print_level /*level*/, const char* format,
                       va_list arguments) {
  return vfprintf(stderr, format, arguments);
}

}  // namespace

void SetUpLibbpfLog() {
  [[maybe_unused]] static const libbpf_print_fn_t replaced = libbpf_set_print(
      getenv("CAIRN_BPF_LOG") != nullptr ? PrintLibbpfMessage : nullptr);
}

}  // namespace cairn
