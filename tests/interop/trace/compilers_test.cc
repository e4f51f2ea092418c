#include "tests/kernel/trace/traced_calls.h"
#include "tests/support/paths.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;

class TraceCompiled : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  static std::string Source(const std::string& name) {
    return SourcePath("tests/workloads/trace/" + name);
  }

  void Compile(const std::string& compiler, const std::string& source) {
    folder_.Run(compiler + " -w -I" + SourcePath("") + " -o program " + source);
  }

  SignatureScore TraceGenerated(const std::string& compiler,
                                const std::string& options) {
    const std::string source =
        absl::StrContains(compiler, "++") ? "generated.cc" : "generated.c";
    folder_.Run("python3 -B " + Source("generate_signatures.py") + " " +
                options + " " + source);
    Compile(compiler, source);
    return TraceSignatures(program_, {"--float-args"});
  }

  Outcome Run(const std::string& function, const Arguments& flags = {}) {
    return Cairn(Arguments{"trace", "--json"} + flags +
                 Arguments{program_ + ":" + function, "--", program_});
  }

  Json FirstArguments(const std::string& function,
                      const Arguments& flags = {}) {
    const Outcome outcome = Run(function, flags);
    const std::vector<Json> calls = Calls(outcome);
    return calls.empty() ? Json(outcome.err) : calls[0]["args"];
  }

  TempDir folder_;
  const std::string program_ = folder_ / "program";
};

TEST_F(TraceCompiled, GeneratedSignaturesAreExact) {
  int seed = 100;
  for (const char* compiler :
       {"gcc -g -O2", "gcc -gdwarf-4 -O0", "g++ -g -O2", "g++ -g -O0",
        "clang-19 -g -O2", "clang-19 -g -O0", "clang++-19 -gdwarf-4 -O2",
        "clang++-19 -g -O0"}) {
    const std::string options = "--count 65 --seed " + std::to_string(++seed);
    EXPECT_EQ(TraceGenerated(compiler, options).exact, 65) << compiler;
  }
}

TEST_F(TraceCompiled, FunctionsThatTheCompilerChangedAreRightOrNull) {
  for (const char* compiler : {"g++ -g -O2", "clang++-19 -g -O3"}) {
    const SignatureScore score =
        TraceGenerated(compiler, "--local --count 50 --seed 200");
    EXPECT_EQ(score.functions, 50) << compiler;
    EXPECT_GT(score.exact, 5) << compiler;
    EXPECT_LT(score.exact, 50) << compiler;
  }
}

TEST_F(TraceCompiled, FindsCxxFunctionsAndTheirObjects) {
  for (const char* compiler : {"g++ -g -O1", "clang++-19 -g -O0"}) {
    SCOPED_TRACE(compiler);
    Compile(compiler + std::string(" -std=c++17"), Source("shapes.cc"));
    Json label = FirstArguments("geo::label");
    ASSERT_TRUE(label.is_object()) << label;
    EXPECT_EQ(label["shape"]["sides"], 3);
    label.erase("shape");
    label.erase("owner");
    EXPECT_EQ(label,
              R"({"pinned":{"id":4},"moved":{"id":5},"seen":1,"last":8})"_json);
    EXPECT_EQ(FirstArguments("geo::Solid::Solid")["height"], 9);
    EXPECT_EQ(FirstArguments("several").size(), 3);
    EXPECT_EQ(FirstArguments("geo::area(long, long)"), R"({"n":2,"m":3})"_json);
    EXPECT_EQ(FirstArguments("_ZN3geo4areaEi"), R"({"n":1})"_json);
    EXPECT_THAT(Run("area").err,
                HasSubstr("geo::area(int); geo::area(long, long)"));
  }
}

TEST_F(TraceCompiled, ReadsSeparateDebugFilesAndManagesWithoutAny) {
  const Json expected = R"({"a":{"first":1,"second":-2},
      "b":{"first":3,"second":1},"mode":"READ | WRITE","letter":113})"_json;
  Compile("gcc -g -gsplit-dwarf -O2", Source("traced.c"));
  EXPECT_EQ(FirstArguments("join"), expected);

  Compile("gcc -g -gz -O2", Source("traced.c"));
  folder_.Run(
      "objcopy --only-keep-debug program program.debug && strip program && "
      "objcopy --add-gnu-debuglink=program.debug program");
  EXPECT_EQ(FirstArguments("join"), expected);
  folder_.Run("mkdir debug && mv program.debug debug/renamed");
  EXPECT_THAT(Run("join").err, HasSubstr("stripped"));
  EXPECT_EQ(FirstArguments("join", {"--debug-dir", folder_ / "debug"}),
            expected);

  Compile("gcc -O2 -fno-asynchronous-unwind-tables", Source("traced.c"));
  const Outcome raw = Run("join");
  ASSERT_EQ(Calls(raw).size(), 1) << raw;
  EXPECT_THAT(ArgumentsText(raw.out), testing::ContainsRegex(":1,.*:113"));
  EXPECT_EQ(Calls(raw)[0]["stack"].end()[-2], "main");
  EXPECT_THAT(raw.err, HasSubstr("no DWARF"));
}

TEST_F(TraceCompiled, FindsALibraryByNameAndItsDefaultVersion) {
  folder_.Write("library.c", R"(
      __attribute__((symver("add@V1"))) int old_add(int a) { return a; }
      __attribute__((symver("add@@V2"))) int new_add(int a, int b) {
        return a + b;
      })");
  folder_.Write("versions", "V1 {}; V2 {} V1;");
  folder_.Write("main.c",
                "int add(int, int); int main() { return add(4, -4); }");
  folder_.Run(
      "gcc -g -O2 -shared -fPIC -Wl,--version-script=versions library.c "
      "-o libcairntest.so.1 && gcc main.c -L. -l:libcairntest.so.1 -o program");
  const std::vector<Json> calls =
      Calls(Execute({"env", "LD_LIBRARY_PATH=" + folder_.path(), CairnPath(),
                     "trace", "--json", "libcairntest:add", "--", program_}));
  ASSERT_EQ(calls.size(), 1);
  EXPECT_EQ(calls[0]["args"], R"({"a":4,"b":-4})"_json);
  EXPECT_EQ(calls[0]["stack"].back(), "add");
}

}  // namespace
}  // namespace cairn::test
