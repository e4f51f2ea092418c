#include "userspace/capture/kernel_symbol_query.h"

#include <bpf/bpf.h>

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "kernel_symbol_bpf.skel.h"
#include "userspace/capture/libbpf_log.h"

namespace cairn {

std::unique_ptr<KernelSymbolQuery> KernelSymbolQuery::Open() {
  SetUpLibbpfLog();
  kernel_symbol_bpf* object = kernel_symbol_bpf__open_and_load();
  return std::unique_ptr<KernelSymbolQuery>(
      object == nullptr ? nullptr : new KernelSymbolQuery(object));
}

KernelSymbolQuery::~KernelSymbolQuery() { kernel_symbol_bpf__destroy(object_); }

std::optional<KernelSymbolQuery::Answer> KernelSymbolQuery::At(
    uint64_t address) {
  bpf_test_run_opts run{
      .sz = sizeof(run), .ctx_in = &address, .ctx_size_in = sizeof(address)};
  object_->bss->answer[0] = '\0';
  bpf_prog_test_run_opts(bpf_program__fd(object_->progs.cairn_symbol), &run);
  const std::vector<std::string> parts =
      absl::StrSplit(object_->bss->answer, absl::ByAnyChar("+/"));
  Answer answer{parts[0]};
  if (parts.size() != 3 || !absl::SimpleHexAtoi(parts[1], &answer.offset)) {
    return std::nullopt;
  }
  return answer;
}

}  // namespace cairn
