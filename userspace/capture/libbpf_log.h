#ifndef CAIRN_USERSPACE_CAPTURE_LIBBPF_LOG_H_
#define CAIRN_USERSPACE_CAPTURE_LIBBPF_LOG_H_

namespace cairn {

// Silences libbpf, unless CAIRN_BPF_LOG is set. Call it before using libbpf.
void SetUpLibbpfLog();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_LIBBPF_LOG_H_
