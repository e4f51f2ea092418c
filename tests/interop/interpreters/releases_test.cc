// Other releases of PHP, Ruby and Perl, and their compilers to machine code.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "tests/support/conda_test.h"
#include "tests/support/expectations.h"
#include "tests/support/script_truth.h"

namespace cairn::test {
namespace {

const Interpreter& InterpreterOf(const std::string& release) {
  if (release.starts_with("php")) return kPhp;
  return release.starts_with("ruby") ? kRuby : kPerl;
}

void ExpectAllTrue(const Interpreter& interpreter) {
  ExpectTrueScriptStacks(interpreter);
  ExpectTrueNamesUnderChurn(interpreter);
  ExpectNoHalfBuiltCalls(interpreter);
}

// Of a version that cairn does not know. It runs twice.
void ExpectOneNote(const Interpreter& interpreter, const std::string& note,
                   const std::string& native_frame) {
  const Recorded recorded =
      Record(Arguments{"--", "sh", "-c", R"("$@"; "$@")", "sh"} +
             interpreter.Run("truth", {"0.2", "callbacks"}));
  const std::string& said = recorded.outcome.err;
  EXPECT_THAT(said, testing::HasSubstr(note));
  EXPECT_EQ(said.find("this cairn knows"), said.rfind("this cairn knows"));
  EXPECT_EQ(recorded.stacks.Matching("burn").Total(), 0) << recorded;
  EXPECT_GT(recorded.stacks.Matching(native_frame).Total(),
            0.7 * recorded.stacks.Total())
      << recorded;
}

std::string ReleaseName(const testing::TestParamInfo<std::string>& info) {
  return absl::StrReplaceAll(info.param, {{".", "_"}, {"=", "_"}});
}

class CondaRelease : public CondaTest {
 protected:
  void SetUp() override {
    Install({SourcePath("scripts/conda-env"),
             absl::StrReplaceAll(GetParam(), {{"=", "-"}}), GetParam()});
  }
};

TEST_P(CondaRelease, HasTrueStacksOrANote) {
  Interpreter interpreter = InterpreterOf(GetParam());
  interpreter.command[0] = absl::StrCat(home_, "/bin/", interpreter.language);
  if (GetParam() == "ruby=4.0") {
    ExpectOneNote(interpreter, "is Ruby 4.0, and this cairn knows 3.1 to",
                  ";_start;.*;rb_vm_exec");
    return;
  }
  ExpectAllTrue(interpreter);
  if (GetParam() != "ruby=3.4") return;
  const Folded nested =
      Record(Arguments{"--"} + interpreter.Run("truth", {"0.05", "nested"}))
          .stacks;
  EXPECT_GT(
      nested
          .Matching("Enumerable#map;enum_collect;(.*;)?Range#each;range_each;")
          .Total(),
      10)
      << nested;
  interpreter.command.emplace_back("--yjit");
  ExpectAllTrue(interpreter);
}

INSTANTIATE_TEST_SUITE_P(Scripts, CondaRelease,
                         testing::Values("php=8.1", "php=8.5", "ruby=3.2",
                                         "ruby=3.4", "ruby=4.0", "perl=5.32",
                                         "perl=5.44"),
                         ReleaseName);

// Debian 13's, which are stripped, in a root folder of their own.
class NextDebian : public testing::TestWithParam<std::string> {};

TEST_P(NextDebian, HasTrueStacks) {
  REQUIRE_ROOT();
  const Outcome root =
      Execute({SourcePath("scripts/runtimes/debian-env"), "trixie",
               "php8.4-cli", "ruby3.3", "perl", "tzdata"});
  ASSERT_EQ(root.status, 0) << root;
  // The script's folder is mounted inside.
  ExpectAllTrue(
      InterpreterOf(GetParam())
          .With({"unshare", "-m", "sh", "-c", R"(
      root=$0 program=$1 script=$2 && shift 2 &&
      mount --bind "${script%/*}" $root/mnt && mount --rbind /dev $root/dev &&
      LC_ALL=C exec chroot $root $program "/mnt/${script##*/}" "$@")",
                 std::string(absl::StripSuffix(root.out, "\n")), GetParam()}));
}

INSTANTIATE_TEST_SUITE_P(Scripts, NextDebian,
                         testing::Values("php8.4", "ruby3.3", "perl"),
                         ReleaseName);

class SystemScripts : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  const TempDir dir_;
};

TEST_F(SystemScripts, RubyHasTrueStacksUnderYjit) {
  const Interpreter ruby = kRuby.With(kRuby.command + Arguments{"--yjit"});
  ExpectAllTrue(ruby);
  // Compiled code calls C, which calls compiled code.
  Recorder recorder(Arguments{"--"} + ruby.Run("entries", {"1000000"}));
  const Recorded recorded = recorder.Wait();
  EXPECT_GT(recorded.CompleteShare(), 0.98) << recorded;
  EXPECT_LT(recorded.info.at("counters").at("stack_copies"),
            recorded.stacks.Total() / 2);
  EXPECT_GT(Folded::Export(recorder.path(), {"--frames", "native"})
                .Matching(R"(;_start;.*\[jit\].*\[jit\])")
                .Total(),
            0);
}

TEST_F(SystemScripts, RubyNamesClassesAsItsLaterReleasesDo) {
  const Folded stacks =
      Record(Arguments{"--"} + kRuby.Run("truth", {"0.02", "calls"})).stacks;
  for (const char* frames :
       {"Shop::Cart.make;Class#new", "Shop::Cart#total;Array#each",
        "block (2 levels) in Shop::Cart#total", "Shop::Weighed#weight",
        "Shop::Item#cost", "Object#calls;late", "Shop::Named#late",
        "Shop::Copy#cost"}) {
    EXPECT_GT(stacks.Count(frames), 0) << frames << stacks;
  }
}

// A child has no page of its binary's constants until something reads it.
TEST_F(SystemScripts, AForkedRubyGetsNamesThatItNeverTouches) {
  const Folded spinning =
      Record(Arguments{"--"} + kRuby.command +
             Arguments{"-e",
                       "def spin(i = 0) = (i += 1 while i < 3e7); "
                       "Process.wait(fork { spin })"})
          .stacks.With("Object#spin");
  EXPECT_GT(spinning.Share("<main>;Kernel#fork"), 0.5) << spinning;
}

TEST_F(SystemScripts, PhpHasTrueStacksUnderItsJit) {
  const Interpreter php =
      kPhp.With(kPhp.command + Arguments{"-dzend_extension=opcache",
                                         "-dopcache.enable_cli=1",
                                         "-dopcache.jit_buffer_size=32M"});
  const Recorded recorded = ExpectTrueScriptStacks(php);
  EXPECT_THAT(recorded.info.at("modules").dump(), testing::HasSubstr("[jit]"));
}

TEST_F(SystemScripts, PhpMayBeMappedAsALibraryIs) {
  dir_.Run(
      "patchelf --print-interpreter /usr/bin/php8.2 | tr -d '\\n' >loader");
  ExpectTrueScriptStacks(
      kPhp.With(Arguments{dir_.Read("loader")} + kPhp.command));
}

TEST_F(SystemScripts, TheLineOfAPhpLeafIsTheOneThatRuns) {
  Recorder recorder(Arguments{"--"} + kPhp.command +
                    Arguments{"-r", R"(usleep(1);
      for ($i = 0; $i < 1e7; $i++);
      for ($i = 0; $i < 3e7; $i++);)"});
  recorder.Wait();
  const Folded lines = StacksWithLines(recorder.path()).Matching("main");
  EXPECT_NEAR(lines.Share("{main} (Command line code:3)"), 0.75, 0.2) << lines;
}

TEST_F(SystemScripts, AnIdlePerlDoesNotHideAnotherRuntime) {
  // It takes its pthread key before Python does.
  dir_.Write("idle.c", R"(void* perl_alloc(void);
      void perl_construct(void*);
      __attribute__((constructor)) void start(void) { perl_construct(perl_alloc()); })");
  dir_.Run("cc -shared -fPIC idle.c -l:libperl.so.5.36 -o idle.so");
  const Recorded recorded =
      Record({"--", "env", "LD_PRELOAD=" + dir_ / "idle.so", "/usr/bin/python3",
              WorkloadPath("truth.py"), "0.2", "callbacks"});
  EXPECT_GT(recorded.stacks.Share("spin;burn"), 0.5) << recorded;
}

TEST_F(SystemScripts, AnUnknownPhpKeepsItsNativeStack) {
  dir_.Run(
      "sed 's,By: PHP/8.2,By: PHP/9.2,' /usr/bin/php8.2 >php; chmod +x php");
  ExpectOneNote(kPhp.With({dir_ / "php", "-n"}),
                "is PHP 9.2, and this cairn knows 8.1 to",
                ";_start;.*;execute_ex");
}

TEST_F(SystemScripts, AnUnknownPerlKeepsItsNativeStack) {
  dir_.Run(R"(cp /usr/bin/perl perl
      at=$(objdump -DF --disassemble=PL_version perl |
           sed -n 's/^0.*File Offset: \(0x[0-9a-f]*\).*/\1/p' | head -n 1)
      printf '\143' | dd of=perl bs=1 seek=$((at)) conv=notrunc status=none)");
  ExpectOneNote(kPerl.With({dir_ / "perl"}),
                "is Perl 5.99, and this cairn knows",
                ";_start;.*;Perl_runops_standard");
}

}  // namespace
}  // namespace cairn::test
