// Labels, addresses and credentials.

#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "userspace/agent/http/listener.h"
#include "userspace/agent/labels.h"
#include "userspace/agent/push/protocol.h"
#include "userspace/agent/push/push_target.h"

namespace cairn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Labels, ComeFromTheCgroupPathsOfEachRuntime) {
  const std::string id = std::string(60, 'a') + "0123";
  const std::string uid = "8dbc5577-d0e2-4706-8787-57d52c03ddf2";
  const std::string pod = "pod8dbc5577_d0e2_4706_8787_57d52c03ddf2.slice";
  const std::string static_uid(32, 'c');
  const std::map<std::string, LabelSet> cases = {
      {"/", {}},
      {"/system.slice/nginx.service/workers", {{kUnitLabel, "nginx.service"}}},
      {"/user.slice/user@1000.service/app.slice/editor.scope",
       {{kUnitLabel, "editor.scope"}}},
      {"/docker/" + id, {{"container_id", id}}},
      {"/docker/f" + id, {}},
      {"/machine.slice/libpod-" + id + ".scope/container",
       {{kUnitLabel, "libpod-" + id + ".scope"}, {"container_id", id}}},
      {"/crio-conmon-" + id + ".scope",
       {{kUnitLabel, "crio-conmon-" + id + ".scope"}}},
      {"/kubepods/burstable/pod" + uid + "/" + id,
       {{"pod_uid", uid}, {"container_id", id}}},
      {"/kubepods/pod" + static_uid, {{"pod_uid", static_uid}}},
      {"/kubepods.slice/kubepods-" + pod + "/cri-containerd-" + id + ".scope",
       {{kUnitLabel, "cri-containerd-" + id + ".scope"},
        {"pod_uid", uid},
        {"container_id", id}}},
      {"/kubepods-besteffort-" + pod + ":cri-containerd:" + id,
       {{"pod_uid", uid}, {"container_id", id}}},
  };
  for (auto [path, expected] : cases) {
    expected["cgroup"] = path;
    EXPECT_EQ(LabelsOfCgroup(path), expected);
  }
}

TEST(Labels, AreOnlyThoseThatEveryStoreTakes) {
  ASSERT_OK_AND_ASSIGN(const auto label, ParseLabel("team=a=b, ü"));
  EXPECT_THAT(label, testing::Pair("team", "a=b, ü"));
  for (const std::string& bad : std::vector<std::string>{
           "env", "env=", "=x", "a-b=x", "1a=x", "__name__=x", "process=x",
           "a=\xff", "a=" + std::string(2049, 'x')}) {
    EXPECT_FALSE(ParseLabel(bad).ok()) << bad;
  }
}

TEST(ListenAddress, IsLoopbackUnlessAHostIsGiven) {
  for (const auto& [text, address] :
       std::map<std::string, std::string>{{"7071", "127.0.0.1:7071"},
                                          {":7071", "127.0.0.1:7071"},
                                          {"0.0.0.0:1", "0.0.0.0:1"},
                                          {"[::1]:80", "[::1]:80"}}) {
    ASSERT_OK_AND_ASSIGN(const ListenAddress parsed, ParseListenAddress(text));
    EXPECT_EQ(parsed.ToString(), address);
  }
  for (const char* bad : {"", "host", "host:", ":65536", "::1", ":-1"}) {
    EXPECT_FALSE(ParseListenAddress(bad).ok()) << bad;
  }
}

TEST(PushTarget, TakesABaseUrlAndQuotesNoSecret) {
  const std::string endpoint = "https://a.test/p/push.v1.PusherService/Push";
  for (const std::string& url : std::vector<std::string>{
           "https://a.test/p", "https://a.test/p/", endpoint}) {
    EXPECT_EQ(ParsePushUrl(url, PyroscopeProtocol()).value_or(""), endpoint);
  }
  for (const char* bad :
       {"http://me:s3cret@a.test", "http://a.test/?k=s3cret", "a.test:4040",
        "file:///s3cret", "http://", "http://a.test:70000"}) {
    const absl::Status status = ParsePushUrl(bad, PyroscopeProtocol()).status();
    EXPECT_FALSE(status.ok()) << bad;
    EXPECT_THAT(status.ToString(), Not(HasSubstr("s3cret")));
  }
}

TEST(PushTarget, ReadsCredentialsAsPeopleSaveThem) {
  const TempDir dir;
  PushTarget target = {
      .token_file = dir.Write("token", "\xef\xbb\xbfs3cret\r\n\r\n"),
      .tenant_file = dir.Write("tenant", "team\n")};
  EXPECT_THAT(
      ReadCredentials(target)->headers,
      ElementsAre("Authorization: Bearer s3cret", "X-Scope-OrgID: team"));
  target.user = "me";
  EXPECT_EQ(ReadCredentials(target)->headers[0],
            "Authorization: Basic bWU6czNjcmV0");
  dir.Write("token", "s3cret\r\nHost: other");
  const absl::Status status = ReadCredentials(target).status();
  EXPECT_THAT(status.ToString(), HasSubstr("one line"));
  EXPECT_THAT(status.ToString(), Not(HasSubstr("s3cret")));
}

}  // namespace
}  // namespace cairn::test
