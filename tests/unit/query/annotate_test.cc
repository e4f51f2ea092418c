#include "userspace/query/annotate/annotate.h"

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/profile_sketch.h"
#include "userspace/query/annotate/function_extent.h"
#include "userspace/query/annotate/short_names.h"
#include "userspace/query/annotate/source_reader.h"
#include "userspace/runtimes/runtime.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

class AnnotateTest : public testing::Test {
 protected:
  // The listing or the error, and then the warnings.
  std::string List(const ProfileSketch& sketch, const std::string& function) {
    std::string warnings;
    options_.messages.warn = [&](const std::string& warning) {
      absl::StrAppend(&warnings, "warning: ", warning, "\n");
    };
    const auto listing = Annotate(sketch.profile, {}, function, options_);
    return listing.value_or(
               absl::StrCat("error: ", listing.status().message())) +
           warnings;
  }

  // For a profile that says its one sample was at that line of that file.
  std::string ListFile(const std::string& path, int line = 1) {
    ProfileSketch sketch;
    sketch.In("app").Run(absl::StrCat("py:", path, ":f@", line), 1);
    return List(sketch, "f");
  }

  const TempDir dir_;
  AnnotateOptions options_;
};

TEST_F(AnnotateTest, InlinedCodeIsSelfAndARecursiveStackCountsOnceALine) {
  ProfileSketch sketch;
  sketch.In("app")
      .Run("main|f@2", 10)
      .Run("main|f@3^inner@9", 20)
      .Run("main|f@4|g", 40)
      .Run("main|f@5|f@5|f@2", 10)
      .Run("main", 120);
  dir_.Write("app.c", "1\ntwo\nthree\nfour\nfive\n6\n7\n8\nnine\n");
  options_.source_dirs = {dir_.path()};
  options_.context = 0;
  EXPECT_EQ(List(sketch, "f"), R"(f in app
SELF is of 40 samples in its own code, 20.00% of all, with 20 in code inlined into it
TOTAL is of 80 samples with its callees, 40.00% of all

)" + dir_ / "app.c" + R"(
  SELF   TOTAL  SAMPLES  LINE  SOURCE
50.00%  25.00%       20     2  two
50.00%  25.00%       20     3  three
     .  50.00%        .     4  four
     .  12.50%        .     5  five

The hottest inlined code, which the lines above include
  SELF   TOTAL  SAMPLES  LINE  INLINED THERE    SOURCE
50.00%  25.00%       20     3  inner (app.c:9)  nine
)");
}

TEST_F(AnnotateTest, SamplesWithoutALineAreStillCounted) {
  ProfileSketch sketch;
  sketch.In("app").Run("f@2", 3).Run("f@0", 1);
  EXPECT_THAT(List(sketch, "f"), AllOf(ContainsRegex("75.00% +3 +2\n"),
                                       ContainsRegex("25.00% +1 .*no line")));
}

TEST_F(AnnotateTest, CodeWithoutAFileOrLinesGetsACure) {
  ProfileSketch sketch;
  sketch.In("app").Run("j:jitted|k:in_kernel", 1);
  EXPECT_THAT(List(sketch, "jitted"), ContainsRegex("^error: .*JIT code"));
  EXPECT_THAT(List(sketch, "in_kernel"), ContainsRegex("^error: .*vmlinux"));
  options_.instructions = true;
  EXPECT_THAT(List(sketch, "jitted"),
              ContainsRegex("^error: cannot disassemble .*JIT code"));
}

TEST_F(AnnotateTest, CrlfAndAByteOrderMarkReadLikeCleanText) {
  const std::string clean = ListFile(dir_.Write("a.py", "def f():\n\tpass\n"));
  EXPECT_THAT(clean, HasSubstr("1  def f():\n"));
  EXPECT_THAT(clean, HasSubstr("2          pass\n"));
  EXPECT_EQ(ListFile(dir_.Write("a.py",
                                "\xef\xbb\xbf"
                                "def f():\r\n\tpass\r\n")),
            clean);
}

TEST_F(AnnotateTest, SourceAndPathsCannotSteerATerminal) {
  const std::string listing = ListFile(dir_.Write("\x1b[2J.py",
                                                  "a\x1b[2Jb\rc\xc2\x9b"
                                                  "d\xff\n" +
                                                      std::string(9999, 'x')));
  EXPECT_THAT(listing, AllOf(HasSubstr("a [2Jb c d\uFFFD\n"),
                             HasSubstr("xx…\n"), Not(HasSubstr("\x1b"))));
  EXPECT_LT(listing.size(), 1000U);
}

TEST_F(AnnotateTest, ALineBeyondTheEndShowsThatTheFileIsWrong) {
  EXPECT_THAT(ListFile(dir_.Write("a.py", "pass\n"), 2'000'000'000),
              AllOf(ContainsRegex("100.00% +1 +2000000000\n"),
                    HasSubstr("has no line 2000000000")));
  EXPECT_THAT(ListFile(dir_.Write("empty.py", "")), HasSubstr("has no line 1"));
}

TEST_F(AnnotateTest, OnlyTextInRegularFilesOfSomeSizeIsRead) {
  dir_.Run("mkfifo fifo.py; mkdir dir.py; truncate -s 33M large.py");
  for (const std::string& path :
       {dir_ / "fifo.py", dir_ / "dir.py", std::string("/dev/zero")}) {
    EXPECT_THAT(ListFile(path), HasSubstr("not a regular file"));
  }
  EXPECT_THAT(ListFile(dir_ / "large.py"), HasSubstr("larger than 32 MiB"));
  EXPECT_THAT(ListFile(dir_.Write("binary.py", std::string("a\0b", 3))),
              HasSubstr("not text"));
}

TEST_F(AnnotateTest, APrivateFileThatIsNoSourceIsNeverShown) {
  dir_.Write("shadow", "secret\n");
  dir_.Run("chmod 755 .; chmod 640 shadow; ln -s shadow link.py");
  for (const bool has_source_dir : {false, true}) {
    if (has_source_dir) options_.source_dirs = {dir_.path()};
    for (const char* name : {"shadow", "link.py"}) {
      EXPECT_THAT(ListFile(dir_ / name),
                  AllOf(HasSubstr("is private"), Not(HasSubstr("secret"))));
    }
  }
}

TEST_F(AnnotateTest, AScriptWithoutAnEndingInAPrivateFolderMustBeAskedFor) {
  const std::string path = dir_.Write("tool", "code()\n");
  dir_.Run("chmod 700 .; chmod 644 tool");
  EXPECT_THAT(ListFile(path),
              AllOf(HasSubstr("add --source-dir " + dir_.path()),
                    Not(HasSubstr("code()"))));
  options_.source_dirs = {dir_.path()};
  EXPECT_THAT(ListFile(path), HasSubstr("code()"));
}

TEST_F(AnnotateTest, AnotherUsersPrivateSourceMustBeAskedFor) {
  REQUIRE_ROOT();
  const std::string path = dir_.Write("settings.py", "secret\n");
  dir_.Run("chmod 600 settings.py");
  EXPECT_THAT(ListFile(path), HasSubstr("secret"));
  dir_.Run("chown 1234 settings.py");
  EXPECT_THAT(ListFile(path), Not(HasSubstr("secret")));
  options_.source_dirs = {dir_.path()};
  EXPECT_THAT(ListFile(path), HasSubstr("secret"));
}

TEST_F(AnnotateTest, TheLongestEndingOfAPathWinsInTheSourceFolders) {
  dir_.Run("mkdir -p a b/pkg; echo short >a/m.py; echo long >b/pkg/m.py");
  options_.source_dirs = {dir_ / "a", dir_ / "b"};
  EXPECT_THAT(ListFile("/build/src/pkg/m.py"), HasSubstr("1  long"));
  EXPECT_THAT(ListFile("./gone/../pkg/m.py"), HasSubstr("1  long"));
  EXPECT_THAT(ListFile("../../other/m.py"), HasSubstr("1  short"));
}

TEST_F(AnnotateTest, ASourceFolderStandsForOneTree) {
  dir_.Run("mkdir src; echo ours >src/lib.rs; echo ours >src/main.rs");
  SourceReader reader({dir_.path()}, "");
  EXPECT_OK(reader.Read("/build/app/src/main.rs"));
  EXPECT_OK(reader.Read("/build/app/src/lib.rs"));
  EXPECT_TRUE(absl::IsNotFound(reader.Read("/cargo/hash/src/lib.rs").status()));
}

TEST_F(AnnotateTest, ALongFunctionIsShownNearItsSamplesAndAtItsEnds) {
  dir_.Run("{ echo 'def f():'; seq -f '  step%g()' 2 300; echo after; } >a.py");
  const std::string usual = ListFile(dir_ / "a.py", 9);
  EXPECT_THAT(usual, AllOf(HasSubstr("def f()"), Not(HasSubstr("after")),
                           ContainsRegex("step59..\n +…\n.*step300")));
  options_.context = 1000;
  EXPECT_THAT(ListFile(dir_ / "a.py", 9),
              AllOf(HasSubstr("step150"), Not(HasSubstr("after"))));
}

TEST(SourcePath, OfBuiltInModulesAndOfClassesIsThatInTheirSourceTree) {
  EXPECT_EQ(RuntimeOfModule("[python]")->SourcePath("f", "<frozen a.b>"),
            "a/b.py");
  EXPECT_EQ(RuntimeOfModule("[javascript]")->SourcePath("f", "node:path"),
            "lib/path.js");
  const Runtime& java = *RuntimeOfModule("[java]");
  EXPECT_EQ(java.SourcePath("a.b.C$D.f", "C.java"), "a/b/C.java");
  EXPECT_EQ(java.SourcePath("C.f", "C.java"), "C.java");
}

TEST(ShortNames, LoseOnlyTemplateArguments) {
  EXPECT_EQ(WithoutTemplateArguments("a::B<c<d>, e>::operator()<f>"),
            "a::B::operator()");
  for (const char* name : {"B::operator<", "B::operator<<", "<lambda>",
                           "<u64 as Ord>::lt", "f<(a < b)>"}) {
    EXPECT_EQ(WithoutTemplateArguments(name), name);
  }
}

TEST(FunctionExtent, DoesNotBeginAtACallToAnOverload) {
  const SourceText java(
      "  int put(K k) {\n    return put(k, 1);\n  }\n  int x;\n");
  EXPECT_THAT(FunctionExtent(java, "Map.put", 2, {2, 2}), FieldsAre(1, 3));
}

TEST(FunctionExtent, PassesOverLabelsDirectivesAndLongParameterLists) {
  const SourceText c(
      "int before;\n"
      "static int\n"
      "f (int a)\n"
      "{\n"
      "  hot ();\n"
      "#if X\n"
      "out:\n"
      "#endif\n"
      "  return 0;\n"
      "}\n"
      "int after;\n");
  EXPECT_THAT(FunctionExtent(c, "f", 3, {5, 5}), FieldsAre(3, 10));
  EXPECT_THAT(FunctionExtent(c, "f", 3, {5, 10}), FieldsAre(3, 10));

  const SourceText python(
      "class C:\n"
      "    @cached\n"
      "    def f(\n"
      "        self,\n"
      "    ):\n"
      "        hot()\n"
      "\n"
      "        cold()\n"
      "\n"
      "    def g(self):\n");
  EXPECT_THAT(FunctionExtent(python, "C.f", 2, {3, 3}), FieldsAre(2, 8));
  EXPECT_THAT(FunctionExtent(python, "C.f", 0, {6, 6}), FieldsAre(3, 8));
}

}  // namespace
}  // namespace cairn::test
