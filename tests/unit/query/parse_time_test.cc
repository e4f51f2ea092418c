#include "userspace/query/load/parse_time.h"

#include "gtest/gtest.h"

namespace cairn {
namespace {

// It is 12:00 on 10 March, two hours east of Greenwich.
std::string MomentInUtc(const char* text) {
  const absl::TimeZone zone = absl::FixedTimeZone(2 * 3600);
  const auto time = ParseMoment(
      text, absl::FromCivil(absl::CivilHour(2026, 3, 10, 12), zone), zone);
  return time ? absl::FormatTime("%m-%d %R:%E*S", *time, absl::UTCTimeZone())
              : "none";
}

TEST(ParseMoment, ReadsTimesAsPeopleTypeThem) {
  EXPECT_EQ(MomentInUtc("2026-03-01T03:10:05.5Z"), "03-01 03:10:05.5");
  EXPECT_EQ(MomentInUtc("2026-03-01T03:10:00-05:00"), "03-01 08:10:00");
  EXPECT_EQ(MomentInUtc("2026-03-01 03:10"), "03-01 01:10:00");
  EXPECT_EQ(MomentInUtc("2026-03-01 03:10:07 +0100"), "03-01 02:10:07");
  EXPECT_EQ(MomentInUtc("2026-03-02"), "03-01 22:00:00");
  EXPECT_EQ(MomentInUtc("03:10"), "03-10 01:10:00");
  EXPECT_EQ(MomentInUtc("3:10:30"), "03-10 01:10:30");
  EXPECT_EQ(MomentInUtc("23:00"), "03-09 21:00:00");
  EXPECT_EQ(MomentInUtc("10m"), "03-10 09:50:00");
  EXPECT_EQ(MomentInUtc("1h30m ago"), "03-10 08:30:00");
  EXPECT_EQ(MomentInUtc("-2d"), "03-08 10:00:00");
  EXPECT_EQ(MomentInUtc("yesterday"), "03-08 22:00:00");
  EXPECT_EQ(MomentInUtc("1772334600"), "03-01 03:10:00");
}

TEST(ParseMoment, ReadsUnitsAsWholeWords) {
  for (const char* text : {"5 mins ago", "5mins", "5 min", "5 minutes ago",
                           "300 secs ago", "4m 60s", "300000ms"}) {
    EXPECT_EQ(MomentInUtc(text), "03-10 09:55:00") << text;
  }
  EXPECT_EQ(MomentInUtc("1.5 hrs ago"), "03-10 08:30:00");
  EXPECT_EQ(MomentInUtc("1 day 12 hours ago"), "03-08 22:00:00");
  EXPECT_EQ(MomentInUtc("1w"), "03-03 10:00:00");
}

TEST(ParseMoment, RefusesWhatItWouldHaveToGuess) {
  for (const char* text : {"",
                           "10",
                           "25:00",
                           "2026-02-30",
                           "01/02/2026",
                           "soon",
                           "ago",
                           "1 0m",
                           "1h30",
                           "+5m",
                           "--5m",
                           "5M",
                           "2 months ago",
                           "1.2.3h",
                           "inf",
                           "@nan",
                           "@5m",
                           "infinite-past",
                           "26-03-01",
                           "1772334600000",
                           "202603010310"}) {
    EXPECT_EQ(MomentInUtc(text), "none") << text;
  }
}

}  // namespace
}  // namespace cairn
