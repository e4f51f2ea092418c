// Two scripts take turns in php-fpm's workers. They differ only in one letter
// of each name, so that each gets the addresses that the other has just left.

#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/expectations.h"
#include "tests/support/script_truth.h"

namespace cairn::test {
namespace {

constexpr char kRequestScript[] = R"(<?php
class Cart_@ {
    function total_@($count) { for ($i = 0; $i < $count; $i++); }
}
function serve_@($count) { array_map(fn() => (new Cart_@)->total_@($count), [1]); }
if (TIMED) $_SERVER['REQUEST_TIME'];
serve_@(COUNT);
echo 'served';
)";

struct Pool {
  const char* name;
  bool has_opcache;
  // Otherwise nothing asks for the time of a request, by which cairn tells them
  // apart.
  bool is_timed;
};

class PhpFpm : public testing::TestWithParam<Pool> {};

TEST_P(PhpFpm, EachRequestHasItsOwnScriptsNames) {
  REQUIRE_ROOT();
  const TempDir dir;
  for (const auto& [letter, count] :
       {std::pair("a", "100000"), {"b", "300000"}}) {
    dir.Write(
        absl::StrCat("page_", letter, ".php"),
        absl::StrReplaceAll(kRequestScript,
                            {{"@", letter},
                             {"COUNT", count},
                             {"if (TIMED)", GetParam().is_timed ? "" : "//"}}));
  }
  // Workers are replaced all the time, so some are new to cairn.
  dir.Write("pool.conf",
            absl::StrCat(
                "error_log = /dev/stderr\n[www]\nlisten = ", dir / "socket", R"(
pm = static
pm.max_children = 2
pm.max_requests = 100
)"));
  Arguments command = {"/usr/sbin/php-fpm8.2", "-nFRO", "-y",
                       dir / "pool.conf"};
  if (GetParam().has_opcache) {
    command = command + Arguments{"-dzend_extension=opcache",
                                  "-dopcache.file_update_protection=0"};
  }
  const Subprocess server(Arguments{"setpriv", "--pdeathsig", "TERM"} +
                          command);
  ASSERT_TRUE(server.WaitForText("ready to handle")) << server.err();
  const Arguments client = kPhp.Run(
      "requests", {dir / "socket", dir / "page_a.php", dir / "page_b.php"});
  const Subprocess first(client);
  const Subprocess second(client);
  ASSERT_TRUE(second.WaitForText("warm")) << second.out();

  Recorder recorder({"-F", "1999", "-p", std::to_string(server.pid())});
  ASSERT_TRUE(recorder.WaitForSamples(3000));
  const Recorded recorded = recorder.Interrupt();
  server.Signal(SIGTERM);
  const Folded stacks = StacksWithLines(recorder.path()).Matching("total_");
  const auto share = [&](const char* letter) {
    return stacks.Share(absl::StrReplaceAll(
        "{main} (page_@.php:7);serve_@ (page_@.php:5);array_map;"
        "{closure} (page_@.php:5);Cart_@::total_@ (page_@.php:3)",
        {{"@", letter}}));
  };
  EXPECT_GT(share("a") + share("b"), 0.98) << stacks;
  EXPECT_NEAR(share("a"), 0.25, 0.08) << stacks;
  EXPECT_EQ(stacks.Matching("_a\\b.*_b\\b|_b\\b.*_a\\b").Total(), 0) << stacks;
  EXPECT_GT(stacks.Total(), 0.5 * recorded.stacks.Total()) << recorded;
}

INSTANTIATE_TEST_SUITE_P(Scripts, PhpFpm,
                         testing::Values(Pool{"opcache", true, true},
                                         Pool{"plain", false, true},
                                         Pool{"untimed", false, false}),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace cairn::test
