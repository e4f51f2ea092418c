#include "userspace/capture/calls/uprobes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/syscall.h>

#include <iterator>
#include <numeric>
#include <string>

#include "absl/strings/str_cat.h"
#include "cairn/probe_site.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/perf/perf_event.h"

namespace cairn {
namespace {

// BPF_TRACE_UPROBE_MULTI and its part of bpf_attr, which our headers predate.
constexpr auto kUprobeMulti = static_cast<bpf_attach_type>(48);

struct UprobeMultiRequest {
  int32_t program;
  uint32_t target = 0;
  uint32_t attach_type = kUprobeMulti;
  uint32_t flags = 0;
  const char* path;
  const uint64_t* offsets;
  const uint64_t* semaphores = nullptr;
  const uint64_t* cookies;
  uint32_t count;
  uint32_t probe_flags = 0;
};

UniqueFd LinkAll(int program, const std::string& path,
                 const std::vector<uint64_t>& offsets) {
  std::vector<uint64_t> cookies(offsets.size());
  std::iota(cookies.begin(), cookies.end(), 0);
  const UprobeMultiRequest request{
      .program = program,
      .path = path.c_str(),
      .offsets = offsets.data(),
      .cookies = cookies.data(),
      .count = static_cast<uint32_t>(offsets.size())};
  return UniqueFd(syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request)));
}

// Whether the kernel can attach many uprobes with one link. The test asks for a
// probe in "/": only a kernel that knows the request gets as far as refusing a
// folder, with EBADF.
bool KernelLinksAll() {
  const bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                  {.code = BPF_JMP | BPF_EXIT}};
  const bpf_prog_load_opts options{.sz = sizeof(options),
                                   .expected_attach_type = kUprobeMulti};
  const UniqueFd program(bpf_prog_load(BPF_PROG_TYPE_KPROBE, nullptr, "GPL",
                                       return_zero, std::size(return_zero),
                                       &options));
  return program.valid() && !LinkAll(program.get(), "/", {0}).valid() &&
         errno == EBADF;
}

}  // namespace

absl::Status RegisterSite(int site_map, uint32_t cookie, ProbeSite site) {
  const uint32_t key = cairn_probe_key(cookie, site.offset);
  return bpf_map_update_elem(site_map, &key, &site.value, BPF_ANY) == 0
             ? absl::OkStatus()
             : ErrnoError("cannot add another uprobe");
}

absl::Status UprobeError(int error) {
  constexpr int kKernelNotSupported = 524;  // ENOTSUPP
  if (error == kKernelNotSupported || error == EOPNOTSUPP) {
    return absl::UnimplementedError(
        "the kernel cannot probe the function's first instruction");
  }
  // Before Linux 6.6, each uprobe is a perf event.
  if (error == ENOSYS) return NoPerfEventsError();
  if (error == EACCES || error == EPERM) {
    return ErrnoError("cannot place a uprobe, which may take CAP_SYS_ADMIN",
                      error);
  }
  return ErrnoError(error == ENOENT
                        ? "cannot place a uprobe; the kernel needs "
                          "CONFIG_UPROBE_EVENTS, and /sys must be mounted"
                        : "cannot place a uprobe",
                    error);
}

void Uprobes::Prepare(bpf_program* program) {
  if (KernelLinksAll()) {
    bpf_program__set_expected_attach_type(program, kUprobeMulti);
  }
}

absl::StatusOr<Uprobes> Uprobes::Attach(const bpf_program* program,
                                        int site_map, int file,
                                        absl::Span<const ProbeSite> sites) {
  const std::string path = absl::StrCat("/proc/self/fd/", file);
  // A probe's cookie is its place here.
  std::vector<uint64_t> offsets;
  for (const ProbeSite& site : sites) {
    RETURN_IF_ERROR(RegisterSite(site_map, offsets.size(), site));
    offsets.push_back(site.offset);
  }
  Uprobes probes;
  if (bpf_program__expected_attach_type(program) == kUprobeMulti) {
    probes.link_for_all_ = LinkAll(bpf_program__fd(program), path, offsets);
    if (!probes.link_for_all_.valid()) return UprobeError();
    return probes;
  }
  for (size_t index = 0; index < offsets.size(); ++index) {
    const bpf_uprobe_opts cookie{.sz = sizeof(cookie), .bpf_cookie = index};
    bpf_link* link = bpf_program__attach_uprobe_opts(program, -1, path.c_str(),
                                                     offsets[index], &cookie);
    if (link == nullptr) return UprobeError();
    probes.link_for_each_.emplace_back(link, bpf_link__destroy);
  }
  return probes;
}

}  // namespace cairn
