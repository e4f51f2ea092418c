#ifndef CAIRN_TESTS_INTEROP_VIEWS_SAVED_PROFILES_H_
#define CAIRN_TESTS_INTEROP_VIEWS_SAVED_PROFILES_H_

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/profile_sketch.h"
#include "tests/support/raw_bytes.h"
#include "tests/support/subprocess.h"

namespace cairn::test {

// Two seconds of a server and a backup, with 2,000 CPU samples.
//   web/accept   first second   600 in parse, of which 200 in an inlined hash
//                second         400 in render, and a wait of 600 ms
//   web/worker   second         500 in the kernel
//   backup       both           500 in compress, and 100 ms runnable
inline ProfileSketch TwoSeconds() {
  ProfileSketch sketch;
  sketch.profile.info.start_unix_ns = 1'700'000'000 * kNanosPerSecond;
  sketch.profile.info.duration_ns = 2 * kNanosPerSecond;
  sketch.profile.info.properties = {{"command", "web --port 80"}};
  for (int64_t i = 0; i < 100; ++i) {
    const int64_t early = i * 10 * kNanosPerMilli;
    const int64_t late = early + kNanosPerSecond;
    sketch.In(10, 10, "web", "accept")
        .Run("main|serve|parse@7", 4, early)
        .Run("main|serve|parse@9^hash@3", 2, early)
        .Run("main|serve|render", 4, late)
        .In(10, 11, "web", "worker")
        .Run("clone|flush|write|k:vfs_write", 5, late)
        .In(20, 20, "backup", "backup")
        .Run("main|compress", 5, 2 * early);
  }
  sketch.Wait("main|compress", SampleKind::kRunnable, 100 * kNanosPerMilli, 0)
      .In(10, 10, "web", "accept")
      .Wait("main|serve|poll", SampleKind::kBlocked, 600 * kNanosPerMilli,
            1'203 * kNanosPerMilli);
  return sketch;
}

// Each line that is not empty, with single spaces between its words.
inline std::vector<std::string> RowsOf(const std::string& text) {
  std::vector<std::string> rows = absl::StrSplit(text, '\n', absl::SkipEmpty());
  for (std::string& row : rows) absl::RemoveExtraAsciiWhitespace(&row);
  return rows;
}

// A test that hands profiles to the program.
class SavedProfiles : public testing::Test {
 protected:
  std::string Save(const std::string& name, const ProfileSketch& sketch) {
    return folder_.Write(name, RawBytes(sketch.profile));
  }

  // What the program prints, which must succeed without a warning.
  static std::string Output(const Arguments& arguments) {
    const Outcome outcome = Cairn(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
    return outcome.out;
  }

  TempDir folder_;
  const std::string two_seconds_ = Save("two.cairn", TwoSeconds());
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_INTEROP_VIEWS_SAVED_PROFILES_H_
