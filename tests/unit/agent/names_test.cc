// The names of pods, containers and services.

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "userspace/agent/container_names.h"
#include "userspace/agent/push/series_labels.h"

namespace cairn::test {
namespace {

using testing::IsEmpty;

const std::string kSomePodUid = "8dbc5577-d0e2-4706-8787-57d52c03ddf2";

std::string IdOf(char digit) { return std::string(64, digit); }

LabelSet PodNames(const std::string& space, const std::string& pod,
                  const std::string& container = "") {
  LabelSet names = {{"namespace", space}, {"pod", pod}};
  if (!container.empty()) names["container"] = container;
  return names;
}

Profile ProfileOfOneThread(const LabelSet& labels) {
  Profile profile;
  Thread thread = {.process_name = profile.InternString("java")};
  for (const auto& [name, value] : labels) {
    thread.labels.emplace_back(profile.InternString(name),
                               profile.InternString(value));
  }
  profile.threads.Intern(thread);
  return profile;
}

class Containers : public testing::Test, public Clock {
 protected:
  int64_t Read(clockid_t /*clock*/) const override {
    return seconds_ * kNanosPerSecond;
  }

  void Write(const std::string& path, const std::string& text = "") {
    std::filesystem::create_directories(
        std::filesystem::path(dir_ / path).parent_path());
    dir_.Write(path, text);
  }
  // As the kubelet does.
  void AddLog(const std::string& space, const std::string& pod,
              const std::string& uid, const std::string& container,
              const std::string& id) {
    Write(absl::StrCat("pods/", space, "_", pod, "_", uid, "/", container,
                       "/0.log"));
    const std::string link =
        absl::StrCat(pod, "_", space, "_", container, "-", id);
    Write("containers/" + link.substr(0, 251) + ".log");
  }
  LabelSet NamesOf(const std::string& uid, const std::string& id) {
    return ContainerFiles(folders_).NamesOf({uid, id});
  }
  // What a profile that closes now would call the container.
  std::string NameInProfile(const LabelSet& cgroup) {
    Profile profile = ProfileOfOneThread(cgroup);
    names_.LookUp();
    names_.AddTo(profile);
    return LabelOr(LabelsOfThread(profile, *profile.threads.begin()),
                   "container");
  }

  TempDir dir_;
  ContainerFolders folders_ = {dir_.path(), dir_ / "docker", dir_ / "podman"};
  int64_t seconds_ = 1000;
  ContainerNames names_{folders_, *this};
};

TEST_F(Containers, AreNamedByTheKubeletsLogs) {
  const std::string static_uid(32, 'c');
  AddLog("shop", "cart-5d9f-x2", kSomePodUid, "istio-proxy", IdOf('a'));
  AddLog("shop", "cart-5d9f-x2", kSomePodUid, "app", IdOf('b'));
  AddLog("kube-system", "etcd-node.a", static_uid, "etcd", IdOf('c'));
  Write("containers/stray.log");
  Write("docker/containers/" + IdOf('d') + "/config.v2.json",
        R"({"Name": "/k8s_POD_cart"})");

  EXPECT_EQ(NamesOf(kSomePodUid, IdOf('a')),
            PodNames("shop", "cart-5d9f-x2", "istio-proxy"));
  EXPECT_EQ(NamesOf(static_uid, IdOf('c')),
            PodNames("kube-system", "etcd-node.a", "etcd"));
  // The pause container.
  EXPECT_EQ(NamesOf(kSomePodUid, IdOf('d')), PodNames("shop", "cart-5d9f-x2"));
  std::filesystem::remove_all(dir_ / "pods");
  EXPECT_EQ(NamesOf(kSomePodUid, IdOf('b')),
            PodNames("shop", "cart-5d9f-x2", "app"));
}

TEST_F(Containers, GetNoWrongNameFromALogNameThatWasCut) {
  const std::string pod(200, 'p');
  AddLog("shop", pod, kSomePodUid, "app", IdOf('a'));
  AddLog("shop", pod, kSomePodUid, std::string(42, 'x'), IdOf('b'));
  AddLog("shop", pod, kSomePodUid, std::string(60, 'y'), IdOf('c'));
  EXPECT_EQ(NamesOf(kSomePodUid, IdOf('a')), PodNames("shop", pod, "app"));
  EXPECT_THAT(NamesOf("another-pod", IdOf('a')), IsEmpty());
  // Two digits are left of one ID, and none of the other.
  EXPECT_EQ(NamesOf(kSomePodUid, "bb" + IdOf('d').substr(2)),
            PodNames("shop", pod));
  EXPECT_EQ(NamesOf(kSomePodUid, IdOf('c')), PodNames("shop", pod));
}

TEST_F(Containers, AreNamedByDockersAndPodmansFiles) {
  Write("docker/containers/" + IdOf('a') + "/config.v2.json",
        R"({"Config": {"Name": "not this"}, "Name": "/web"})");
  Write("docker/containers/" + IdOf('d') + "/config.v2.json", R"({"Name": "/)");
  Write("podman/overlay-containers/containers.json",
        R"([7, {"id": 7}, {"id": ")" + IdOf('b') + R"(", "names": ["db"]},
            {"id": ")" +
            IdOf('e') + R"(", "names": []}])");
  Write("podman/vfs-containers/containers.json", "[{");
  Write("podman/vfs-containers/volatile-containers.json",
        R"([{"id": ")" + IdOf('c') + R"(", "names": ["job"]}])");
  EXPECT_EQ(NamesOf("", IdOf('a')), (LabelSet{{"container", "web"}}));
  EXPECT_EQ(NamesOf("", IdOf('b')), (LabelSet{{"container", "db"}}));
  EXPECT_EQ(NamesOf("", IdOf('c')), (LabelSet{{"container", "job"}}));
  EXPECT_THAT(NamesOf("", IdOf('d')), IsEmpty());
  EXPECT_THAT(NamesOf("", IdOf('e')), IsEmpty());
}

TEST_F(Containers, KeepANameThatCameLateAndWentEarly) {
  const LabelSet cgroup = {{"pod_uid", kSomePodUid},
                           {"container_id", IdOf('a')}};
  names_.Notice(cgroup);
  EXPECT_EQ(NameInProfile(cgroup), "");
  seconds_ += 2;
  AddLog("shop", "cart", kSomePodUid, "app", IdOf('a'));
  names_.LookUp();
  dir_.Run("rm -r pods containers");
  seconds_ += 100;
  names_.ForgetIdle();
  EXPECT_EQ(NameInProfile(cgroup), "app");
  seconds_ += 1000;
  names_.ForgetIdle();
  EXPECT_EQ(NameInProfile(cgroup), "");
}

TEST_F(Containers, ThatStayNamelessAreLookedUpOnceAMinute) {
  const LabelSet cgroup = {{"container_id", IdOf('a')}};
  names_.Notice(cgroup);
  names_.LookUp();
  seconds_ += 30;
  AddLog("shop", "cart", kSomePodUid, "app", IdOf('a'));
  names_.Notice(cgroup);
  EXPECT_EQ(NameInProfile(cgroup), "");
  seconds_ += 30;
  EXPECT_EQ(NameInProfile(cgroup), "app");
}

LabelSet SeriesOfCgroup(const std::string& path) {
  const Profile profile = ProfileOfOneThread(LabelsOfCgroup(path));
  return SeriesLabels(profile, *profile.threads.begin());
}

TEST(SeriesLabels, NameTheServiceByItsUnitsTemplate) {
  for (const auto& [path, service] :
       LabelSet{{"/system.slice/nginx.service", "nginx"},
                {"/postgresql@15-main.service", "postgresql"},
                {"/user.slice/user@1000.service", "java"},
                {"/session-3.scope", "java"},
                {"/containerd.service/" + IdOf('a'), "java"}}) {
    LabelSet labels = SeriesOfCgroup(path);
    EXPECT_EQ(labels["service_name"], service);
    EXPECT_EQ(labels["cgroup"], path);
  }
}

TEST(SeriesLabels, AreTheSameForEachConnectionToASocket) {
  for (const char* instance : {"123-1.2.3.4:22", "7-10.0.0.1:22-10.0.0.2:5100",
                               "8-4097-::1:22-fe80::a:51", "0-811-1000",
                               "1-4098-811_812-0", "2-unknown"}) {
    EXPECT_EQ(
        SeriesOfCgroup(absl::StrCat("/a.slice/foo@", instance, ".service")),
        (LabelSet{{"cgroup", "/a.slice/foo@.service"},
                  {"process", "java"},
                  {"service_name", "foo"},
                  {"systemd_unit", "foo@.service"}}));
  }
}

}  // namespace
}  // namespace cairn::test
