#ifndef CAIRN_USERSPACE_CAPTURE_CALLS_UPROBES_H_
#define CAIRN_USERSPACE_CAPTURE_CALLS_UPROBES_H_

#include <cerrno>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "userspace/base/unique_fd.h"

struct bpf_link;
struct bpf_program;

namespace cairn {

struct ProbeSite {
  uint64_t offset;  // In its file.
  uint32_t value;   // What the BPF program is told.
};

// For an attachment with that cookie; see cairn/probe_site.h.
absl::Status RegisterSite(int site_map, uint32_t cookie, ProbeSite site);

// Why a uprobe could not be placed.
absl::Status UprobeError(int error = errno);

// Owns the uprobes that run one BPF program at some offsets of a file. Unlike
// TargetProbes they trap every process, which suits targets that are yet to
// come. All that it keeps is their BPF links. The kernel takes the probes out
// when those descriptors close, however cairn ends, and waits for any that are
// running.
class Uprobes {
 public:
  // Before `program` is loaded.
  static void Prepare(bpf_program* program);
  static absl::StatusOr<Uprobes> Attach(const bpf_program* program,
                                        int site_map, int file,
                                        absl::Span<const ProbeSite> sites);

 private:
  Uprobes() = default;

  // From Linux 6.6 one link holds all. That needs no CAP_SYS_ADMIN, and spares
  // a wait of about 0.1 s for each probe that is taken out.
  UniqueFd link_for_all_;
  std::vector<std::unique_ptr<bpf_link, int (*)(bpf_link*)>> link_for_each_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CALLS_UPROBES_H_
