// The DaemonSet's manifest against a real control plane on loopback. No kubelet
// runs here; scripts/system-test has one.

#include <netinet/in.h>
#include <sys/socket.h>

#include <list>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "tests/support/conda_test.h"
#include "tests/support/paths.h"
#include "userspace/base/file.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr char kKubeconfig[] = R"(
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
users: [{name: admin, user: {token: secret}}]
clusters:
  - name: test
    cluster: {server: "https://127.0.0.1:$0", insecure-skip-tls-verify: true}
)";

constexpr char kNodes[] = R"(
apiVersion: v1
kind: Node
metadata: {name: tainted, labels: {kubernetes.io/os: linux}}
spec: {taints: [{key: dedicated, effect: NoSchedule}]}
---
apiVersion: v1
kind: Node
metadata: {name: windows, labels: {kubernetes.io/os: windows}}
)";

// Unless a namespace says otherwise, as on a hardened cluster.
constexpr char kRestrictPods[] = R"(
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: PodSecurity
    configuration:
      apiVersion: pod-security.admission.config.k8s.io/v1
      kind: PodSecurityConfiguration
      defaults: {enforce: restricted, warn: restricted}
)";

// A loopback port that no other test gets while this lives. The server that it
// is for shares it through SO_REUSEPORT.
class ReservedPort {
 public:
  ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const int on = 1;
    setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEPORT, &on, sizeof(on));
    sockaddr_in address{.sin_family = AF_INET,
                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    EXPECT_EQ(bind(socket_.get(), generic, size), 0);
    getsockname(socket_.get(), generic, &size);
    number_ = ntohs(address.sin_port);
  }
  int number() const { return number_; }

 private:
  UniqueFd socket_;
  int number_ = 0;
};

class ControlPlane : public CondaTest {
 protected:
  void SetUp() override {
    Install({SourcePath("tests/interop/kubernetes/install")});
    if (home_.empty()) return;
    dir_.Write("kubeconfig", absl::Substitute(kKubeconfig, port_.number()));
    dir_.Write("admission", kRestrictPods);
    dir_.Write("tokens", "secret,admin,admin,system:masters\n");
    dir_.Run("openssl ecparam -genkey -name prime256v1 -noout -out key");

    // etcd makes a Unix socket of that name in its working folder.
    Start("etcd", {"--listen-client-urls=unix://etcd:0",
                   "--advertise-client-urls=unix://etcd:0",
                   "--listen-peer-urls=unix://peers:0"});
    const Subprocess& server = Start(
        "kube-apiserver",
        {"--etcd-servers=unix://etcd:0", "--bind-address=127.0.0.1",
         "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
         absl::StrCat("--secure-port=", port_.number()),
         "--permit-port-sharing", "--cert-dir=.", "--token-auth-file=tokens",
         "--service-account-issuer=test", "--service-account-key-file=key",
         "--service-account-signing-key-file=key",
         "--admission-control-config-file=admission",
         "--allow-privileged=false"});
    ASSERT_TRUE(server.WaitForText("Serving securely")) << server.err();
    ASSERT_TRUE(Eventually([&] {
      return Kubectl({"get", "--raw=/readyz"}).status == 0;
    })) << server.err();
    Start("kube-controller-manager",
          {"--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false",
           "--controllers=daemonset,serviceaccount"});
  }

  Outcome Kubectl(const Arguments& arguments,
                  const std::string& input = "") const {
    return Execute(InFolder("kubectl") +
                       Arguments{"--kubeconfig=kubeconfig", "--cache-dir=."} +
                       arguments,
                   input);
  }

  Outcome Apply(const std::string& yaml) const {
    return Kubectl(
        {"apply", "--validate=strict", "--warnings-as-errors", "-f", "-"},
        yaml);
  }

  // What `path` selects in the list of those objects, once that is anything.
  std::string Await(const std::string& kind, const std::string& space,
                    const std::string& path) const {
    std::string found;
    Eventually([&] {
      found = Kubectl({"get", kind, "-n", space, "-o", "jsonpath=" + path}).out;
      return !found.empty();
    });
    return found;
  }

 private:
  Arguments InFolder(const std::string& program) const {
    return {"env", "-C", dir_.path(), home_ + "/bin/" + program};
  }
  const Subprocess& Start(const std::string& program, const Arguments& flags) {
    return servers_.emplace_back(InFolder(program) + flags);
  }

  TempDir dir_;
  ReservedPort port_;
  std::list<Subprocess> servers_;
};

// One test, since the control plane takes seconds to start.
TEST_F(ControlPlane, TheManifestGivesEachLinuxNodeAPodAndMistakesAreRefused) {
  ASSERT_OK_AND_ASSIGN(
      const std::string manifest,
      ReadFile(SourcePath("scripts/packaging/daemonset.yaml")));
  ASSERT_EQ(Apply(kNodes).status, 0);
  const Outcome applied = Apply(manifest);
  ASSERT_EQ(applied.status, 0) << applied;
  // The controller ties each pod to its node by an affinity.
  EXPECT_EQ(Await("pods", "cairn", "{..matchFields[*].values[*]}"), "tainted");
  EXPECT_EQ(Await("daemonsets", "cairn",
                  "{.items[?(@.status.desiredNumberScheduled>0)]"
                  ".status.desiredNumberScheduled}"),
            "1");
  // A token would come as one more volume.
  EXPECT_EQ(Await("pods", "cairn", "{..volumes[*].name}"),
            "profiles cgroups pod-names container-names");

  const Outcome misspelt =
      Apply(absl::StrReplaceAll(manifest, {{"hostPID:", "hostPid:"}}));
  EXPECT_NE(misspelt.status, 0);
  EXPECT_THAT(misspelt.err,
              AllOf(HasSubstr("unknown field"), HasSubstr("hostPid")));

  // The next stricter level of Pod Security does not admit the pod.
  Apply(absl::StrReplaceAll(manifest, {{"name: cairn", "name: strict"},
                                       {"space: cairn", "space: strict"},
                                       {": privileged", ": baseline"}}));
  EXPECT_THAT(Await("events", "strict", "{.items[*].message}"),
              AllOf(HasSubstr("violates PodSecurity"), HasSubstr("hostPID")));
}

}  // namespace
}  // namespace cairn::test
