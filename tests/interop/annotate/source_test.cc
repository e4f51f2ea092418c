// The source lines of programs whose true shares are known.

#include "absl/strings/str_cat.h"
#include "tests/interop/annotate/listing.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// In percent. It is over four standard errors at these numbers of samples.
constexpr double kTolerance = 8;

class Source : public AnnotateTest {
 protected:
  // For the programs whose work() has two lines, of 75% and 25%.
  static void ExpectWholeFunction(const Listing& listing) {
    ASSERT_EQ(listing.status, 0) << listing;
    EXPECT_NEAR(listing.With("heavy").total, 75, kTolerance) << listing;
    EXPECT_NEAR(listing.With("light").total, 25, kTolerance) << listing;
    EXPECT_THAT(listing.rows[0].text, HasSubstr("work begins")) << listing;
    EXPECT_THAT(listing.out,
                AllOf(HasSubstr("work ends"), Not(HasSubstr(" main("))));
  }
};

TEST_F(Source, OfCHasEachLinesOwnShareAndThatWithItsCallees) {
  for (const char* compiler : {"gcc", "clang-19"}) {
    dir_.Run(absl::StrCat(compiler, " -O2 -g shares.c -o shares -I",
                          SourcePath("")));
    Record("./shares");
    const Listing work = Annotate({"work"});
    ASSERT_EQ(work.status, 0) << work;
    EXPECT_EQ(work.err, "");
    EXPECT_NEAR(work.With("// heavy").self, 60, kTolerance) << work;
    EXPECT_NEAR(work.With("// heavy").total, 30, kTolerance) << work;
    EXPECT_NEAR(work.With("// light").self, 20, kTolerance) << work;
    EXPECT_NEAR(work.With("// inlined").self, 20, kTolerance) << work;
    EXPECT_LT(work.With("// calls").self, 2) << work;
    EXPECT_NEAR(work.With("// calls").total, 50, kTolerance) << work;
    EXPECT_EQ(work.With("// work ends").place, "16");
    EXPECT_THAT(work.out, Not(HasSubstr("main(")));

    const Listing::Row inlined = work.With("mix's long line");
    EXPECT_NEAR(inlined.self, 15, kTolerance) << work;
    EXPECT_EQ(inlined.place, work.With("// inlined").place);
    EXPECT_THAT(inlined.text, HasSubstr("mix (mix.h:7)"));

    // It has a fifth of the samples.
    const Listing mix = Annotate({"mix"});
    EXPECT_NEAR(mix.With("long line").self, 75, 2 * kTolerance) << mix;
    EXPECT_THAT(mix.out, HasSubstr(dir_ / "mix.h"));
  }
}

TEST_F(Source, OverloadsAreListedApartWithTheHeaviestFirst) {
  dir_.Run("g++ -O2 -g overloads.cc -o overloads -I" + SourcePath(""));
  Record("./overloads");
  const Listing both = Annotate({"shop::Work"});
  const Listing::Row of_int = both.With("of an int");
  const Listing::Row of_double = both.With("of a double");
  EXPECT_GT(of_int.self, 95) << both;
  EXPECT_GT(of_double.self, 95) << both;
  EXPECT_NEAR(100.0 * of_int.samples / (of_int.samples + of_double.samples), 75,
              kTolerance);

  const Listing first = Annotate({"--top", "1", "Work"});
  EXPECT_THAT(first.out, AllOf(HasSubstr("an int"), Not(HasSubstr("double"))));
  EXPECT_THAT(first.err, HasSubstr("left out 1 lighter function"));
}

TEST_F(Source, OfStrippedGo) {
  dir_.Run("GOCACHE=$PWD/cache go build -ldflags='-s -w' shares.go");
  Record("./shares");
  const Listing work = Annotate({"main.work"});
  ExpectWholeFunction(work);
  EXPECT_NEAR(work.With("heavy").self, 75, kTolerance) << work;
}

TEST_F(Source, OfRust) {
  dir_.Run("rustc -O -g shares.rs");
  Record("./shares");
  const Listing work = Annotate({"shares::work"});
  ExpectWholeFunction(work);
  EXPECT_NEAR(work.With("heavy").self, 75, kTolerance) << work;
}

TEST_F(Source, OfPythonIncludesTheNativeCodeThatALineRuns) {
  Record("/usr/bin/python3 shares.py");
  const Listing work = Annotate({"work (shares.py)"});
  ExpectWholeFunction(work);
  EXPECT_NEAR(work.With("heavy").self, 75, kTolerance) << work;
  EXPECT_EQ(work.err, "");

  dir_.Run(CairnPath() + " export -o profile.pb.gz");
  EXPECT_EQ(Annotate({"work", "profile.pb.gz"}).With("heavy").total,
            work.With("heavy").total);

  dir_.Run("touch shares.py");
  EXPECT_THAT(Annotate({"work"}).err,
              HasSubstr("shares.py is newer than the recording"));

  const Listing instructions = Annotate({"--asm", "work"});
  EXPECT_EQ(instructions.status, 1);
  EXPECT_THAT(instructions.err, HasSubstr("leave out --asm"));
}

TEST_F(Source, OfAnEsModuleWhosePathNeedsEscapes) {
  dir_.Run("mv shares.js 'é o.mjs'");
  Record("node 'é o.mjs'");
  ExpectWholeFunction(Annotate({"work (é o.mjs)"}));
}

TEST_F(Source, OfNode) {
  Record("node shares.js");
  ExpectWholeFunction(Annotate({"work (shares.js)"}));
}

TEST_F(Source, OfJavaIsFoundByItsPackage) {
  dir_.Run("mkdir src; mv com src; javac -d classes src/com/shop/Shares.java");
  Record("java -cp classes com.shop.Shares");
  EXPECT_THAT(Annotate({"Shares.work"}).err,
              HasSubstr("com/shop/Shares.java is missing; add --source-dir"));
  ExpectWholeFunction(Annotate({"--source-dir", "src", "Shares.work"}));
}

TEST_F(Source, ThatIsNewerOrMissingIsSaidToBe) {
  BuildShares();
  Record("./shares");
  const Listing::Row heavy = Annotate({"work"}).With("// heavy");

  dir_.Run("touch shares.c");
  const Listing newer = Annotate({"work"});
  EXPECT_THAT(newer.err, HasSubstr("shares.c is newer than the binary"));
  EXPECT_EQ(newer.With("// heavy").samples, heavy.samples);
  // Now the binary is the newer one, but is not the one that ran.
  BuildShares("-g -O0");
  EXPECT_THAT(Annotate({"work"}).err,
              HasSubstr("shares.c is newer than the recording"));

  dir_.Run("mkdir moved; mv shares.c mix.h moved");
  const Listing missing = Annotate({"work"});
  EXPECT_EQ(missing.status, 0);
  EXPECT_THAT(missing.err, HasSubstr("shares.c is missing; add --source-dir"));
  EXPECT_THAT(missing.rows,
              testing::Contains(testing::FieldsAre(
                  heavy.self, heavy.total, heavy.samples, heavy.place, "")));
  EXPECT_EQ(
      Annotate({"--source-dir", "moved", "work"}).With("// heavy").samples,
      heavy.samples);
}

TEST_F(Source, WithARelativePathIsFoundBesideTheBinary) {
  BuildShares("-g -ffile-prefix-map=$PWD=.");
  Record("./shares");
  EXPECT_THAT(Cairn({"annotate", "work", dir_ / "profile.cairn"}).out,
              HasSubstr("// heavy"));
}

TEST_F(Source, IsRefusedForAFunctionWithoutLines) {
  BuildShares("");
  Record("./shares");
  const Listing work = Annotate({"work"});
  EXPECT_EQ(work.status, 1);
  EXPECT_EQ(work.out, "");
  EXPECT_THAT(work.err, AllOf(HasSubstr("'work' has no source lines"),
                              HasSubstr("-g"), HasSubstr("--asm")));

  for (const Arguments& flags :
       {Arguments{"--threads"}, {"--context", "-1"}, {"--top", "-1"}}) {
    EXPECT_EQ(Annotate(flags + Arguments{"work"}).status, 2) << flags[0];
  }
  EXPECT_THAT(Annotate({"--source-dir", "nowhere", "work"}).err,
              HasSubstr("--source-dir: nowhere: No such file"));
}

}  // namespace
}  // namespace cairn::test
