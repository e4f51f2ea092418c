// cairn and perf sample one run of a program, and annotate one function.

#include <re2/re2.h>

#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/interop/annotate/listing.h"

namespace cairn::test {
namespace {

// Samples by address or by line.
using Counts = std::map<std::string, double>;

double Sum(const Counts& counts) {
  double sum = 0;
  for (const auto& [place, count] : counts) sum += count;
  return sum;
}

// By a two-proportion test at each place. Hundreds of places are tested, so the
// bound is five standard errors.
void ExpectSameShares(Counts ours, Counts theirs) {
  const double our_sum = Sum(ours);
  const double their_sum = Sum(theirs);
  ASSERT_GT(our_sum, 500);
  ASSERT_GT(their_sum, 500);
  for (const auto& [place, count] : theirs) ours.try_emplace(place);
  for (const auto& [place, count] : ours) {
    const double pooled = (count + theirs[place]) / (our_sum + their_sum);
    const double error =
        std::sqrt(pooled * (1 - pooled) * (1 / our_sum + 1 / their_sum));
    EXPECT_NEAR(count / our_sum, theirs[place] / their_sum, 5 * error) << place;
  }
}

class Perf : public AnnotateTest {
 protected:
  void RecordWithBoth(const std::string& command) {
    Record("env HOME=. perf record -q -N -e cpu-clock -F 3989 -- " + command);
  }

  Counts PerfsInstructions(const std::string& function) {
    Counts counts;
    const RE2 pattern(R"( *(\d+) +: +([0-9a-f]+):.*)");
    for (const std::string& line : Arguments(absl::StrSplit(
             dir_.Run("HOME=. perf annotate --stdio -n --no-source " +
                      function),
             '\n'))) {
      int count = 0;
      std::string address;
      if (RE2::FullMatch(line, pattern, &count, &address) && count > 0) {
        counts[address] = count;
      }
    }
    return counts;
  }

  // The shares in the first column, as samples.
  Counts Ours(const Arguments& arguments) {
    const Listing listing = Annotate(arguments);
    double samples = 0;
    for (const Listing::Row& row : listing.rows) {
      samples += static_cast<double>(row.samples);
    }
    Counts counts;
    for (const Listing::Row& row : listing.rows) {
      if (row.self > 0) counts[row.place] = row.self / 100 * samples;
    }
    return counts;
  }
};

TEST_F(Perf, AgreesOnEachInstructionAndLine) {
  BuildShares();
  RecordWithBoth("./shares");
  const Counts instructions = PerfsInstructions("work");
  ExpectSameShares(Ours({"--asm", "--comm", "shares", "work"}), instructions);

  Counts lines;
  for (const auto& [address, count] : instructions) {
    lines[dir_.Run(absl::StrCat("addr2line -i -e shares ", address,
                                R"( | tail -n 1 | grep -oP ':\K\d+')",
                                R"( | tr -d '\n')"))] += count;
  }
  ExpectSameShares(Ours({"--no-inline", "--comm", "shares", "work"}), lines);
}

TEST_F(Perf, AgreesOnPythonsInterpreterLoop) {
  dir_.Write(
      "loop.py",
      "import difflib, time\n"
      "while time.process_time() < 1.5:\n"
      "    difflib.SequenceMatcher(None, 'abcd' * 40, 'bcda' * 40).ratio()\n");
  RecordWithBoth("/usr/bin/python3 loop.py");
  const std::string loop = "_PyEval_EvalFrameDefault";
  ExpectSameShares(
      Ours({"--asm", "--frames", "native", "--comm", "python3", loop}),
      PerfsInstructions(loop));
  EXPECT_THAT(Annotate({"--asm", loop}).err,
              testing::HasSubstr("try --frames native"));
}

}  // namespace
}  // namespace cairn::test
