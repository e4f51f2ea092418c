// The running kernel's code, its modules and its BPF programs.

#include <linux/bpf.h>
#include <sys/syscall.h>

#include <cstring>
#include <map>
#include <thread>

#include "absl/strings/match.h"
#include "tests/support/expectations.h"
#include "userspace/modules/kernel/kernel_files.h"
#include "userspace/modules/kernel/kernel_layout.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn {
namespace {

UniqueFd LoadProgram(const char* name) {
  const bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                           {.code = BPF_JMP | BPF_EXIT}};
  bpf_attr request;
  std::memset(&request, 0, sizeof(request));
  request.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
  request.insn_cnt = std::size(code);
  request.insns = reinterpret_cast<uintptr_t>(code);
  request.license = reinterpret_cast<uintptr_t>("GPL");
  std::strncpy(request.prog_name, name, sizeof(request.prog_name) - 1);
  return UniqueFd(syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request)));
}

TEST(KallsymsTest, NamesTheKernelAndAProgramThatCameAndWent) {
  REQUIRE_ROOT();
  KernelLayout layout = KernelLayout::Read();
  REQUIRE(layout.addresses_visible(), "kernel addresses");
  layout.Locate(UINT64_MAX);
  UniqueFd program = LoadProgram("cairn_naming");
  ASSERT_TRUE(program.valid());
  std::this_thread::sleep_for(std::chrono::milliseconds(60));

  std::map<std::string, uint64_t> wanted;
  ReadKallsyms("", [&](const KallsymsLine& line) {
    if (line.name == "vfs_read" || line.name == "schedule" ||
        absl::EndsWith(line.name, "_cairn_naming")) {
      wanted[std::string(line.name)] = line.address + 4;
    }
    return true;
  });
  ASSERT_EQ(wanted.size(), 3);
  Profile profile;
  for (const auto& [name, address] : wanted) {
    const KernelLayout::Place place = layout.Locate(address);
    EXPECT_LT(place.offset.value(), 64 << 20);
    profile.frames.Intern(
        {profile.modules.Intern(*place.module), place.offset});
  }
  program.Reset();

  Symbolizer({}).Symbolize(profile);
  auto expected = wanted.begin();
  for (const Frame& frame : profile.frames) {
    ASSERT_FALSE(frame.names.lines.empty()) << expected->first;
    EXPECT_EQ(
        profile.text(profile.functions[frame.names.lines.back().function].name),
        (expected++)->first);
  }
}

}  // namespace
}  // namespace cairn
