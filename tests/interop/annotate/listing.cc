#include "tests/interop/annotate/listing.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace cairn::test {
namespace {

double NumberIn(const std::string& cell) {
  return cell == "." ? 0 : std::stod(absl::StrReplaceAll(cell, {{",", ""}}));
}

}  // namespace

Listing::Row Listing::With(const std::string& text) const {
  for (const Row& row : rows) {
    if (absl::StrContains(row.text, text)) return row;
  }
  ADD_FAILURE() << "no row has '" << text << "' in " << *this;
  return {};
}

void AnnotateTest::SetUp() {
  REQUIRE_ROOT();
  dir_.Run(absl::StrCat("cp -r ", SourcePath("tests/interop/annotate/programs"),
                        "/. ."));
}

void AnnotateTest::BuildShares(const std::string& flags) const {
  dir_.Run(absl::StrCat("clang-19 -O2 -I", SourcePath(""),
                        " shares.c -o shares ", flags));
}

void AnnotateTest::Record(const std::string& command) const {
  dir_.Run(absl::StrCat(CairnPath(), " record -F 4999 -- ", command));
}

Listing AnnotateTest::Annotate(const Arguments& arguments) const {
  Listing listing{
      Execute(Arguments{"env", "-C", dir_.path(), CairnPath(), "annotate"} +
              arguments)};
  const RE2 pattern(R"( *([\d.]+)%? +([\d.]+)%? +([\d,.]+) +(\w+) *(.*))");
  for (const std::string& line : Arguments(absl::StrSplit(listing.out, '\n'))) {
    std::string self;
    std::string total;
    std::string samples;
    Listing::Row row;
    if (RE2::FullMatch(line, pattern, &self, &total, &samples, &row.place,
                       &row.text)) {
      row.self = NumberIn(self);
      row.total = NumberIn(total);
      row.samples = static_cast<uint64_t>(NumberIn(samples));
      listing.rows.push_back(row);
    }
  }
  return listing;
}

}  // namespace cairn::test
