#ifndef CAIRN_USERSPACE_CAPTURE_CALLS_UPROBES_H_
#define CAIRN_USERSPACE_CAPTURE_CALLS_UPROBES_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/unique_fd.h"

struct bpf_link;
struct bpf_program;

namespace cairn {

// Owns the uprobes that run one BPF program at some offsets of a file. They
// fire in every process, since a probe for one PID would miss its children. All
// that it keeps is their BPF links. The kernel takes the probes out when those
// descriptors close, however cairn ends, and waits for any that are running.
class Uprobes {
 public:
  // Before `program` is loaded.
  static void Prepare(bpf_program* program);
  // A probe's cookie is its index in `offsets`.
  static absl::StatusOr<Uprobes> Attach(const bpf_program* program, int file,
                                        const std::vector<uint64_t>& offsets);

 private:
  Uprobes() = default;

  // From Linux 6.6 one link holds all. That needs no CAP_SYS_ADMIN, and spares
  // a wait of about 0.1 s for each probe that is taken out.
  UniqueFd link_for_all_;
  std::vector<std::unique_ptr<bpf_link, int (*)(bpf_link*)>> link_for_each_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CALLS_UPROBES_H_
