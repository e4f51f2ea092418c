#ifndef CAIRN_TESTS_INTEROP_ANNOTATE_LISTING_H_
#define CAIRN_TESTS_INTEROP_ANNOTATE_LISTING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

namespace cairn::test {

// What `cairn annotate` printed.
struct Listing : Outcome {
  struct Row {
    double self = 0;  // In percent.
    double total = 0;
    uint64_t samples = 0;
    std::string place;  // A line's number, or an address.
    std::string text;
  };

  // The first row with this in its text. The test fails if there is none.
  Row With(const std::string& text) const;

  std::vector<Row> rows;
};

// A folder with a copy of programs/, in which to build and record them.
class AnnotateTest : public testing::Test {
 protected:
  void SetUp() override;

  // Builds ./shares from shares.c.
  void BuildShares(const std::string& flags = "-g") const;
  // To profile.cairn.
  void Record(const std::string& command) const;
  // Runs in the folder.
  Listing Annotate(const Arguments& arguments) const;

  const TempDir dir_;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_INTEROP_ANNOTATE_LISTING_H_
