#include "userspace/capture/target/named_cgroup.h"

#include "tests/support/expectations.h"
#include "tests/support/paths.h"

namespace cairn {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class NamedCgroups : public testing::Test {
 protected:
  void AddFile(const fs::path& path, const std::string& text = "") const {
    fs::create_directories(places_.root / path.parent_path());
    dir_.Write(path, text);
  }
  void AddRunning(const std::string& cgroup) const {
    AddFile("cgroup/" + cgroup + "/cgroup.events", "populated 1\n");
  }

  // The cgroups that it stands for, or the error.
  std::string Show(const absl::StatusOr<NamedCgroup>& found) const {
    if (!found.ok()) return std::string(found.status().message());
    std::string text;
    for (const fs::path& folder : found->Folders()) {
      text += text.empty() ? "" : " ";
      text += folder.lexically_relative(places_.cgroups);
    }
    return text;
  }
  std::string Unit(const std::string& name) const {
    return Show(FindUnit(name, places_));
  }
  std::string Container(const std::string& prefix) const {
    return Show(FindContainer(prefix, places_));
  }

  test::TempDir dir_;
  const CgroupPlaces places_ = {dir_ / "cgroup", dir_.path()};
};

TEST_F(NamedCgroups, UnitsAreFoundAsPeopleSpellThem) {
  const std::string getty = "system.slice/system-getty.slice/getty@tty";
  const std::string user = "user.slice/user-7.slice/";
  for (const std::string& cgroup : std::vector<std::string>{
           "system.slice/nginx.service", "system.slice/_cpu.service",
           getty + "1.service", getty + "2.service", user + "session-3.scope",
           user + "user@7.service/app.slice/editor.service"}) {
    AddRunning(cgroup);
  }
  EXPECT_EQ(Unit("nginx"), "system.slice/nginx.service");
  EXPECT_EQ(Unit("nginx.service"), "system.slice/nginx.service");
  EXPECT_EQ(Unit("cpu"), "system.slice/_cpu.service");
  EXPECT_EQ(Unit("user-7.slice"), "user.slice/user-7.slice");
  EXPECT_EQ(Unit("session-3"), user + "session-3.scope");
  EXPECT_EQ(Unit("editor"), user + "user@7.service/app.slice/editor.service");
  EXPECT_EQ(Unit("getty@tty2"), getty + "2.service");
  const std::string both = getty + "1.service " + getty + "2.service";
  for (const char* all : {"getty", "getty@", "getty@.service"}) {
    EXPECT_EQ(Unit(all), both);
  }
  EXPECT_THAT(Unit("ngnx"), HasSubstr("did you mean nginx?"));
  EXPECT_THAT(Unit("nginx.scope"), HasSubstr("no systemd unit"));
}

TEST_F(NamedCgroups, TheSystemsUnitComesFirstAndUsersAreNotGuessed) {
  AddRunning("user.slice/user@7.service/dbus.service");
  AddRunning("user.slice/user@8.service/dbus.service");
  EXPECT_THAT(Unit("dbus"), ContainsRegex("--cgroup .*user@7.*user@8"));
  AddRunning("system.slice/dbus.service");
  EXPECT_EQ(Unit("dbus"), "system.slice/dbus.service");
}

TEST_F(NamedCgroups, AnInstalledUnitIsAwaitedAlsoByAnAlias) {
  AddFile("lib/systemd/system/ssh.service");
  fs::create_directories(dir_ / "etc/systemd/system");
  fs::create_symlink(dir_ / "lib/systemd/system/ssh.service",
                     dir_ / "etc/systemd/system/sshd.service");
  EXPECT_FALSE(FindUnit("sshd", places_).ok()) << "systemd is not running";
  fs::create_directories(dir_ / "run/systemd/system");
  const absl::StatusOr<NamedCgroup> unit = FindUnit("sshd", places_);
  EXPECT_EQ(Show(unit), "");
  AddRunning("other.slice/ssh.service");
  EXPECT_EQ(Show(unit), "other.slice/ssh.service");
}

TEST_F(NamedCgroups, ContainersOfEachEngineAndDriverAreFound) {
  const std::pair<const char*, const char*> layouts[] = {
      {"system.slice/docker-", ".scope"},
      {"docker/", ""},
      {"machine.slice/libpod-", ".scope"},
      {"libpod_parent/libpod-", ""},
      {"user.slice/user@7.service/user.slice/libpod-", ".scope"},
      {"kubepods.slice/kubepods-pod1.slice/cri-containerd-", ".scope"},
      {"system.slice/containerd.service/pod1.slice:cri-containerd:", ""},
      {"kubepods/besteffort/pod1/", ""},
      {"kubepods.slice/kubepods-pod1.slice/crio-", ".scope"},
      {"kubepods/besteffort/pod1/crio-", ""}};
  char digit = '0';
  for (const auto& [before, after] : layouts) {
    const std::string id = digit++ + std::string(63, 'a');
    AddRunning("a.slice/crio-conmon-" + id + ".scope");
    AddRunning(before + id + after);
    EXPECT_EQ(Container(id.substr(0, 2)), before + id + after);
    EXPECT_EQ(Container("containerd://" + id), before + id + after);
  }
  AddRunning("default/web");
  EXPECT_THAT(Container("web"), HasSubstr("its ID and not its name"));
  AddFile("run/containerd/io.containerd.runtime.v2.task/default/web/init.pid");
  EXPECT_EQ(Container("web"), "default/web");
}

TEST_F(NamedCgroups, AnUnclearPrefixListsTheContainers) {
  AddRunning("docker/ab1" + std::string(61, '0'));
  AddRunning("docker/ab2" + std::string(61, '0'));
  EXPECT_THAT(Container("ab"),
              ContainsRegex("ambiguous.* ab1000000000, ab2000000000;"));
  EXPECT_THAT(Container("ac"),
              ContainsRegex("no running container.* ab1000000000, ab2"));
}

}  // namespace
}  // namespace cairn
