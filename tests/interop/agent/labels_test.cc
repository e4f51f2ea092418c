// Labels of real cgroups, also as an agent in a container sees them.

#include <filesystem>
#include <set>

#include "absl/strings/str_format.h"
#include "tests/interop/agent/receiver.h"
#include "tests/interop/agent/running_agent.h"

namespace cairn::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class CgroupLabels : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE(!mount_.empty(), "cgroup v2");
    std::filesystem::create_directories(mount_ + top_ + "/agent");
    dir_.Run("mkdir pods containers cgroup");
  }
  void TearDown() override {
    if (mount_.empty()) return;
    Execute({"find", mount_ + top_, "-type", "d", "-delete"});
  }

  // A line of a script, which runs `command` in a new cgroup.
  std::string In(const std::string& cgroup, const std::string& command) const {
    std::filesystem::create_directories(mount_ + cgroup);
    return absl::StrFormat("sh -c 'echo $$ >%s/cgroup.procs; exec %s'; ",
                           mount_ + cgroup, command);
  }

  // Runs cairn in private cgroup and mount namespaces, after `mounts`. The
  // host's tree is at $1 by then, and nothing is at /sys/fs/cgroup.
  Arguments InContainer(const std::string& mounts,
                        const Arguments& prefix = {}) const {
    return Arguments{"sh",
                     "-c",
                     R"(echo $$ >$0/cgroup.procs; exec "$@")",
                     mount_ + top_ + "/agent",
                     "unshare",
                     "-Cm",
                     "sh",
                     "-ec",
                     "mount --bind -o ro $0 $1; umount -R /sys/fs/cgroup; " +
                         mounts + R"(; shift; exec "$@")",
                     mount_,
                     dir_ / "cgroup"} +
           prefix + Arguments{CairnPath()};
  }

  // The kubelet names the container only after its first samples.
  std::string RunPod(const Arguments& program, const Arguments& flags = {}) {
    const std::string script =
        In(pod_cgroup_, "alpha 0.3") +
        absl::StrFormat(
            "sleep 1.2; cd %s; mkdir -p pods/shop_cart-1_%s; "
            "touch containers/cart-1_shop_app-%s.log; ",
            dir_.path(), uid_, id_) +
        In(pod_cgroup_, "beta 0.3");
    return RunningAgent(
               script,
               flags + Arguments{"--push", receiver_.Url(), "--dir",
                                 dir_ / "kept", "--pod-logs", dir_.path(), "-F",
                                 "199", "--interval", "1000"},
               program)
        .Wait();
  }

  std::set<nlohmann::json> SeriesOf(const std::string& process) const {
    std::set<nlohmann::json> found;
    for (const auto& request : receiver_.Requests()) {
      for (const auto& series : request["series"]) {
        if (series["labels"]["process"] == process) {
          found.insert(series["labels"]);
        }
      }
    }
    return found;
  }

  const std::string mount_ = Cgroup2Mount();
  const std::string top_ = absl::StrCat("/cairn-test-", getpid());
  const std::string uid_ = "8dbc5577-d0e2-4706-8787-57d52c03ddf2";
  const std::string id_ = std::string(64, 'e');
  const std::string pod_cgroup_ =
      top_ + "/pod" + uid_ + "/cri-containerd-" + id_ + ".scope";
  TempDir dir_;
  Receiver receiver_;
};

TEST_F(CgroupLabels, NameAPodAndFitTheServersLimit) {
  Arguments most_labels;
  for (int i = 0; i < 16; ++i) {
    most_labels.push_back(absl::StrCat("--label=l", i, "=x"));
  }
  EXPECT_THAT(RunPod({CairnPath()}, most_labels), Not(HasSubstr("cgroup")));
  const Folded app = receiver_.Stacks("app");
  EXPECT_GT(app.Count("alpha_work"), 20U);
  EXPECT_EQ(app.Count("alpha_work"),
            Folded::Export(dir_ / "kept").Count("alpha_work"));
  ASSERT_EQ(SeriesOf("alpha").size(), 1U);
  const nlohmann::json labels = *SeriesOf("alpha").begin();
  EXPECT_EQ(labels["namespace"], "shop");
  EXPECT_EQ(labels["pod"], "cart-1");
  EXPECT_EQ(labels["container"], "app");
  EXPECT_EQ(labels.size(), 27U);
}

TEST_F(CgroupLabels, MakeOneSeriesOfASocketsConnections) {
  RunningAgent(In(top_ + "/foo@1-1.2.3.4:22.service", "alpha 0.2") +
                   In(top_ + "/foo@2-1.2.3.4:22.service", "alpha 0.2"),
               {"--push", receiver_.Url(), "--dir", dir_ / "kept", "-F", "199"})
      .Wait();
  EXPECT_EQ(SeriesOf("alpha").size(), 1U);
  EXPECT_EQ(receiver_.Stacks("foo").Count("alpha_work"),
            Folded::Export(dir_ / "kept").Count("alpha_work"));
}

constexpr char kMountOwnCgroups[] = "mount -t cgroup2 none /sys/fs/cgroup";

TEST_F(CgroupLabels, WorkInAPrivateNamespaceBesideItsOwnMount) {
  EXPECT_THAT(RunPod(InContainer(kMountOwnCgroups)), Not(HasSubstr("cgroup")));
  EXPECT_GT(receiver_.Stacks("app").Count("alpha_work"), 20U);
}

TEST_F(CgroupLabels, WorkInAPrivateNamespaceOverItsOwnMount) {
  EXPECT_THAT(RunPod(InContainer(absl::StrCat(
                  kMountOwnCgroups,
                  "; mount --bind -o ro $1 /sys/fs/cgroup; umount $1"))),
              Not(HasSubstr("cgroup")));
  EXPECT_GT(receiver_.Stacks("app").Count("alpha_work"), 20U);
}

TEST_F(CgroupLabels, WorkInAPrivateNamespaceWithoutOpeningHandles) {
  RunningAgent agent(
      In(pod_cgroup_, "alpha 100"),
      {"--push", receiver_.Url(), "--dir", dir_ / "kept", "--interval", "0.2"},
      InContainer(kMountOwnCgroups,
                  {"setpriv", "--bounding-set=-dac_read_search"}));
  ASSERT_TRUE(Eventually([&] { return !SeriesOf("alpha").empty(); }));
  agent.Terminate();
  EXPECT_EQ(SeriesOf("alpha").begin()->value("cgroup", ""), pod_cgroup_);
}

TEST_F(CgroupLabels, ThatCannotBeSeenAreExplainedOnce) {
  const std::string log =
      RunPod(InContainer(absl::StrCat(kMountOwnCgroups, "; umount $1")));
  EXPECT_THAT(log, testing::ContainsRegex(
                       "warning: .*private cgroup namespace.*--cgroupns=host"));
  EXPECT_EQ(log.find("--cgroupns"), log.rfind("--cgroupns"));
  EXPECT_GT(receiver_.Stacks("alpha").Count("alpha_work"), 20U);
}

TEST_F(CgroupLabels, OfVersion1AreExplained) {
  // Mounting a new hierarchy would change the host.
  if (Shell("findmnt -t cgroup").status != 0) {
    GTEST_SKIP() << "needs a host that also has cgroup v1";
  }
  EXPECT_THAT(
      RunningAgent("true", {"--dir", dir_ / "kept"},
                   {"unshare", "-Cm", "sh", "-ec",
                    R"(umount -a -t cgroup2; exec "$0" "$@")", CairnPath()})
          .Wait(),
      HasSubstr("only cgroup v1 is mounted"));
}

}  // namespace
}  // namespace cairn::test
