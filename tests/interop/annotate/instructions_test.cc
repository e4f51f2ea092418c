// `annotate --asm`, against objdump and known shares.

#include <re2/re2.h>

#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/interop/annotate/listing.h"
#include "userspace/base/file.h"
#include "userspace/elf/file_fingerprint.h"
#include "userspace/formats/raw/writer.h"
#include "userspace/query/annotate/disassembler.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::unique_ptr<ElfFile> OpenElf(const std::string& path) {
  return ElfFile::Open(Share(OpenRegularFile(path).value())).value();
}

class Instructions : public AnnotateTest {
 protected:
  // Each instruction's text by its address in hex.
  std::map<std::string, std::string> Objdump(
      const std::string& arguments,
      const std::string& tool = "llvm-objdump-19") {
    std::map<std::string, std::string> instructions;
    const RE2 pattern(R"( *([0-9a-f]+):\s+(.*))");
    for (const std::string& line : Arguments(absl::StrSplit(
             dir_.Run(absl::StrCat(tool, " --no-show-raw-insn ", arguments)),
             '\n'))) {
      std::string address;
      std::string text;
      if (RE2::FullMatch(line, pattern, &address, &text)) {
        instructions[address] = text;
      }
    }
    return instructions;
  }

  void ExpectAddressesOfWork(const Listing& listing, const std::string& file) {
    Arguments listed;
    for (const Listing::Row& row : listing.rows) listed.push_back(row.place);
    Arguments expected;
    auto instructions = Objdump("--disassemble-symbols=work " + file);
    // objdump goes on through the padding, to the next function.
    while (absl::StartsWith(instructions.rbegin()->second, "nop")) {
      instructions.erase(instructions.rbegin()->first);
    }
    for (const auto& [address, text] : instructions)
      expected.push_back(address);
    ASSERT_GT(expected.size(), 20U);
    EXPECT_EQ(listed, expected) << listing;
  }
};

TEST_F(Instructions, HaveSharesTargetsAndSourceLines) {
  BuildShares("-g -Wl,--no-relax");
  Record("./shares");
  const Listing work = Annotate({"--asm", "work"});
  EXPECT_EQ(work.err, "");
  ExpectAddressesOfWork(work, "shares");
  EXPECT_NEAR(work.With("<callee>").total, 50, 8) << work;
  EXPECT_THAT(work.With("<_exit@plt>").text, HasSubstr("call"));
  EXPECT_THAT(work.out, AllOf(ContainsRegex("shares.c:11: +SPIN.300000"),
                              HasSubstr("mix.h:7 in mix, from line 13")));

  const Listing hot = Annotate({"--asm", "-C", "0", "work"});
  double sum = 0;
  for (const Listing::Row& row : hot.rows) {
    EXPECT_GT(row.total, 0) << hot;
    sum += row.self;
  }
  EXPECT_NEAR(sum, 100, 0.5) << hot;

  EXPECT_THAT(Annotate({"--asm", "mix"}).out,
              AllOf(HasSubstr("Inlined in work"), HasSubstr("imul"),
                    Not(HasSubstr("<callee>"))));
}

TEST_F(Instructions, OfAStrippedFunctionAreFoundByItsUnwindTable) {
  BuildShares("-fno-plt && strip -o stripped shares");
  Record("./stripped");
  const auto address_of = [&](const std::string& name) {
    return dir_.Run(absl::StrCat("nm shares | sed -n 's/^0*\\(.*\\) T ", name,
                                 "$/\\1/p' | tr -d '\\n'"));
  };
  const Listing work = Annotate({"--asm", "stripped+0x" + address_of("work")});
  ExpectAddressesOfWork(work, "shares");
  EXPECT_NEAR(work.With("<stripped+0x" + address_of("callee") + ">").total, 50,
              8);
  EXPECT_THAT(work.With("<_exit>").text, HasSubstr("(%rip)"));
}

TEST_F(Instructions, AreNeverThoseOfAnotherBuild) {
  BuildShares("-g -Wl,--build-id=0x1234567890");
  Record("./shares");
  const Listing recorded = Annotate({"--asm", "work"});
  ASSERT_EQ(recorded.status, 0) << recorded;
  dir_.Run("mkdir kept; mv shares kept; sed -i s/300000/300001/ shares.c");

  for (const std::string id : {"0x1234567890", "sha1"}) {
    BuildShares("-g -Wl,--build-id=" + id);
    const Listing rebuilt = Annotate({"--asm", "work"});
    EXPECT_EQ(rebuilt.status, 1);
    EXPECT_EQ(rebuilt.out, "");
    EXPECT_THAT(rebuilt.err,
                AllOf(HasSubstr("another build"), HasSubstr("--debug-dir")));
  }
  EXPECT_EQ(Annotate({"--asm", "--debug-dir", "kept", "work"}).rows.size(),
            recorded.rows.size());
}

TEST_F(Instructions, OfTheKernelNeedItsFile) {
  Record("dd if=/dev/zero of=/dev/null bs=1M count=2000");
  const Listing read = Annotate({"--asm", "vfs_read"});
  REQUIRE(read.status != 0, "a kernel whose vmlinux is not installed");
  EXPECT_THAT(read.err,
              HasSubstr("give --debug-dir the folder of the vmlinux"));
}

class Arm64 : public Instructions {
 protected:
  // Builds work.so, and writes a profile of it with one sample on each
  // multiplication. As the kernel, it has no path and counts from _stext.
  void WriteProfile(ModuleKind kind) {
    const bool is_kernel = kind == ModuleKind::kKernel;
    dir_.Write("work.c", R"(void far(void);
      void _stext(void) {}
      __attribute__((noinline)) static void near(void) { far(); far(); }
      void work(volatile long* values) {
        for (int i = 0; i < 9; ++i) values[i] *= values[i + 1];
        near();
        far();
      })");
    dir_.Run(
        "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld -O2 -g -shared -fPIC "
        "-nostdlib -Wl,--build-id work.c -o work.so");
    const std::unique_ptr<ElfFile> file = OpenElf(dir_ / "work.so");
    Profile profile;
    const ModuleId module = profile.modules.Intern(
        {.kind = kind,
         .build_id = file->Identify(),
         .path = is_kernel ? "[kernel]" : dir_ / "work.so",
         .segments = file->segments(),
         .fingerprint = TakeFingerprint(*file)});
    for (const auto& [address, text] : Objdump("-d work.so")) {
      if (!absl::StartsWith(text, "mul")) continue;
      const ElfAddress at(std::stoull(address, nullptr, 16));
      const FrameId frame = profile.frames.Intern(
          {module, is_kernel
                       ? FileOffset(at - file->FindSection(".text")->address)
                       : *ToFileOffset(file->segments(), at)});
      profile.AddSample({.thread = profile.threads.Intern({}),
                         .stack = profile.stacks.Intern({{}, frame})});
    }
    Symbolizer({.debug_dirs = {dir_.path()}}).Symbolize(profile);
    StringSink raw;
    ASSERT_OK(WriteRawProfile(profile, raw));
    dir_.Write("profile.cairn", raw.bytes());
  }
};

TEST_F(Arm64, IsReadOnAnyMachine) {
  WriteProfile(ModuleKind::kFile);
  const Listing work = Annotate({"--asm", "work"});
  ExpectAddressesOfWork(work, "work.so");
  for (const Listing::Row& row : work.rows) {
    EXPECT_EQ(row.samples, absl::StartsWith(row.text, "mul") ? 1 : 0) << work;
  }
  EXPECT_THAT(work.With("<near>").text, testing::StartsWith("bl "));
  EXPECT_THAT(work.With("<far@plt>").text, testing::StartsWith("b "));
  EXPECT_EQ(Annotate({"work"}).With("values[i] *=").self, 100);
}

TEST_F(Arm64, KernelCodeIsReadFromItsFile) {
  WriteProfile(ModuleKind::kKernel);
  EXPECT_EQ(Annotate({"--asm", "work"}).status, 1);
  const Listing work = Annotate({"--asm", "--debug-dir", ".", "work"});
  ExpectAddressesOfWork(work, "work.so");
  EXPECT_EQ(work.With("mul").samples, 1U);
}

// It has AVX-512 code, much of which Capstone does not know.
TEST_F(Instructions, OfLibcBeginWhereObjdumpSays) {
  const std::string path = "/lib/x86_64-linux-gnu/libc.so.6";
  const std::unique_ptr<ElfFile> libc = OpenElf(path);
  const ElfSection& code = *libc->FindSection(".text");
  ASSERT_OK_AND_ASSIGN(
      const std::vector<Disassembled> ours,
      Disassemble(libc->machine(), libc->SectionData(code), code.address));
  const auto theirs =
      Objdump("-d -j .text " + path + " | grep -E '%[xyz]mm|%k'", "objdump");
  ASSERT_GT(theirs.size(), 10000U);
  size_t found = 0;
  for (const Disassembled& instruction : ours) {
    found += theirs.count(absl::StrCat(absl::Hex(instruction.address.value())));
    // libc has no gather, which alone could index by a vector.
    EXPECT_FALSE(absl::StrContains(instruction.text, ", %xmm") &&
                 RE2::PartialMatch(instruction.text, R"(\(%\w+, %xmm)"))
        << instruction.text;
  }
  EXPECT_EQ(found, theirs.size());
}

}  // namespace
}  // namespace cairn::test
