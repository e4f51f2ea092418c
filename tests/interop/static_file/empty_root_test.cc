// cairn alone in a root folder, as on a host that has none of this one's
// libraries or settings. Each test has a network of its own, with only
// loopback.

#include <fcntl.h>
#include <sched.h>

#include <csignal>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/interop/agent/receiver.h"
#include "tests/support/expectations.h"
#include "tests/support/folded.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string Program(const std::string& name) {
  return SourcePath("tests/interop/static_file/programs/" + name);
}

class EmptyRoot : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    outer_network_.Reset(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC));
    REQUIRE(unshare(CLONE_NEWNET) == 0, "network namespaces");
    outside_.Run("ip link set lo up");
    root_.Run(absl::StrCat("chmod 755 .; mkdir proc sys; cp ", CairnPath(),
                           " .; gcc -static -O1 -o job ", Program("job.c")));
  }
  void TearDown() override { setns(outer_network_.get(), CLONE_NEWNET); }

  // The mounts are private, so that they end with the command.
  Arguments CairnInside(const Arguments& arguments,
                        const Arguments& variables = {}) const {
    const std::string enter =
        "mount --rbind /proc $0/proc; mount --rbind /sys $0/sys; "
        "exec env -i \"$@\"";
    return Arguments{"unshare", "-m", "sh", "-ec", enter, root_.path()} +
           variables + Arguments{"/usr/sbin/chroot", root_.path(), "/cairn"} +
           arguments;
  }

  void Put(const std::string& path, const std::string& bytes) const {
    std::filesystem::create_directories(
        std::filesystem::path(root_ / path).parent_path());
    root_.Write(path, bytes);
  }

  // Its key is in NAME.key, beside it.
  std::string MakeCertificate(const std::string& name) const {
    outside_.Run(absl::StrCat(
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=", name,
        " -addext subjectAltName=DNS:", name, " -keyout ", name, ".key -out ",
        name, " 2>&1"));
    return outside_.Read(name);
  }
  Arguments ServeTlsAs(const std::string& name) const {
    return {"--tls", outside_ / name, outside_ / (name + ".key")};
  }

  // The log of an agent that pushes what /job does.
  std::string Push(const std::string& url, const Arguments& flags = {},
                   const Arguments& variables = {}) const {
    Subprocess job({root_ / "job", "100"});
    Subprocess agent(CairnInside(
        Arguments{"agent", "-p", absl::StrCat(job.pid()), "-F", "199",
                  "--interval", "0.2", "--push", url, "--listen", "9000"} +
            flags,
        variables));
    EXPECT_TRUE(Eventually([&] {
      return agent.err().find("push failed") != std::string::npos ||
             Shell(
                 "curl -s --noproxy '*' 127.0.0.1:9000/metrics | "
                 "grep '^cairn_push.*accepted.* [1-9]'")
                     .status == 0;
    })) << agent.err();
    agent.Signal(SIGTERM);
    const Outcome outcome = agent.Wait();
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.err;
  }

  Outcome RecordAs(const std::string& user) const {
    return Execute(
        CairnInside({"record", "-o", "/p", "--user", user, "--", "/job"}));
  }

  // Modules that cairn must not load, where glibc and OpenSSL would look.
  void PutModulesThatKill() const {
    Put("etc/nsswitch.conf",
        "hosts: fatal files dns\npasswd: fatal files\ngroup: fatal files\n"
        "initgroups: fatal files\n");
    Put("usr/lib/ssl/openssl.cnf",
        "openssl_conf = a\n[a]\nproviders = b\n[b]\nfatal = c\n"
        "[c]\nmodule = /lib/libnss_fatal.so.2\nactivate = 1\n");
    root_.Run(
        "mkdir -p lib; echo '__attribute__((constructor)) void f(void) "
        "{ __builtin_trap(); }' | "
        "gcc -shared -nostdlib -xc - -o lib/libnss_fatal.so.2");
  }

  UniqueFd outer_network_;
  TempDir root_;
  TempDir outside_;
};

TEST_F(EmptyRoot, RecordsAndReports) {
  const Outcome recorded =
      Execute(CairnInside({"record", "-o", "/p", "--", "/job", "0.3"}));
  ASSERT_EQ(recorded.status, 0) << recorded;
  EXPECT_GT(Folded::Export(root_ / "p").Share("main;job_work"), 0.9);
  // Reading needs not even /proc.
  EXPECT_THAT(Execute({"chroot", root_.path(), "/cairn", "report", "--since",
                       "1h", "/p"})
                  .out,
              HasSubstr("job_work"));
}

TEST_F(EmptyRoot, ListensOnLocalhost) {
  Subprocess job({root_ / "job", "100"});
  const Subprocess agent(CairnInside(
      {"agent", "-p", absl::StrCat(job.pid()), "--listen", "localhost:9000"}));
  ASSERT_TRUE(agent.WaitForText("listening on")) << agent.err();
  outside_.Run(
      "curl -sf --noproxy '*' -o scraped "
      "127.0.0.1:9000/debug/pprof/profile?seconds=1");
  EXPECT_GT(Folded::Export(outside_ / "scraped").Count("job_work"), 0U);
}

TEST_F(EmptyRoot, PushesOverTlsToLocalhost) {
  Put("ca", MakeCertificate("localhost"));
  const Receiver receiver(ServeTlsAs("localhost"));
  const std::string url = receiver.Url("https://localhost");
  EXPECT_THAT(Push(url), HasSubstr("certificate problem"));
  EXPECT_EQ(receiver.Stacks().Total(), 0U);
  EXPECT_THAT(Push(url, {"--ca-file", "/ca"}), Not(HasSubstr("push failed")));
  EXPECT_THAT(Push(url, {}, {"SSL_CERT_FILE=/ca"}),
              Not(HasSubstr("push failed")));
  EXPECT_GT(receiver.Stacks().Count("job_work"), 0U);
}

TEST_F(EmptyRoot, PushesToANameFromDnsAndLoadsNoModule) {
  // Without a resolv.conf, glibc asks 127.0.0.1.
  const Subprocess names({"python3", Program("name_server.py")});
  ASSERT_TRUE(names.WaitForText("ready")) << names.err();
  PutModulesThatKill();
  Put("ca", MakeCertificate("profiles.test"));
  const Receiver receiver(ServeTlsAs("profiles.test"));
  EXPECT_THAT(Push(receiver.Url("https://profiles.test"), {"--ca-file", "/ca"}),
              Not(HasSubstr("push failed")));
  EXPECT_GT(receiver.Stacks().Count("job_work"), 0U);

  const Subprocess agent(CairnInside(
      {"agent", "-p", absl::StrCat(names.pid()), "--listen", "me.test:0"}));
  EXPECT_TRUE(agent.WaitForText("listening on")) << agent.err();
}

TEST_F(EmptyRoot, TrustsEachDistributionsCertificatesBesideTheUsers) {
  Put("etc/hosts", "127.0.0.1 profiles.test\n");
  Put("ca", MakeCertificate("other.test"));
  const std::string certificate = MakeCertificate("profiles.test");
  const Receiver receiver(ServeTlsAs("profiles.test"));
  for (const char* bundle :
       {"etc/ssl/certs/ca-certificates.crt", "etc/pki/tls/certs/ca-bundle.crt",
        "etc/ssl/ca-bundle.pem", "etc/ssl/cert.pem"}) {
    Put(bundle, certificate);
    EXPECT_THAT(
        Push(receiver.Url("https://profiles.test"), {"--ca-file", "/ca"}),
        Not(HasSubstr("push failed")))
        << bundle;
    std::filesystem::remove(root_ / bundle);
  }
}

TEST_F(EmptyRoot, FetchesNamesFromDebuginfod) {
  outside_.Run(absl::StrCat("mkdir served; gcc -static -O1 -g ",
                            Program("job.c"), " -o served/job; strip -o ",
                            root_ / "job", " served/job"));
  const Subprocess server({"debuginfod", "-p", "8002", "-d", ":memory:", "-F",
                           outside_ / "served"});
  ASSERT_TRUE(Eventually([] {
    return Shell(
               "curl -s --noproxy '*' 127.0.0.1:8002/metrics | "
               "grep '^found_debuginfo_total.* 1'")
               .status == 0;
  }));
  const Arguments record = {"record", "-o", "/p", "--", "/job", "0.2"};
  ASSERT_EQ(Execute(CairnInside(record)).status, 0);
  EXPECT_EQ(Folded::Export(root_ / "p").Count("job_work"), 0U);
  // The server may have counted the file and not yet have listed it.
  EXPECT_TRUE(Eventually([&] {
    std::filesystem::remove_all(root_ / ".cache");
    Execute(CairnInside(record, {"DEBUGINFOD_URLS=http://localhost:8002"}));
    return Folded::Export(root_ / "p").Count("main;job_work") > 0;
  }));
}

TEST_F(EmptyRoot, RunsACommandAsAUser) {
  EXPECT_EQ(RecordAs("1234").out, "uid=1234 gid=1234 groups=1234, home=/\n");
  EXPECT_THAT(RecordAs("ada").err, HasSubstr("there is no user named 'ada'"));

  PutModulesThatKill();
  Put("etc/passwd", "ada:x:1234:20::/home/ada:/bin/sh\n");
  Put("etc/group", "staff:x:50:bob,ada\nothers:x:60:bob\n");
  for (const char* user : {"ada", "1234"}) {
    EXPECT_EQ(RecordAs(user).out,
              "uid=1234 gid=20 groups=20,50, home=/home/ada\n");
  }
}

TEST_F(EmptyRoot, AsksTheHostsGetentAboutADirectorysUsers) {
  root_.Run(absl::StrCat(
      "for file in /usr/bin/getent $(ldd /usr/bin/getent | grep -o '/[^ ]*'); "
      "do install -D $file .$file; done; "
      "gcc -shared -fPIC -o lib/libnss_directory.so.2 ",
      Program("directory.c")));
  Put("etc/nsswitch.conf", "passwd: files directory\ngroup: files directory\n");
  Put("etc/passwd", "bob:x:1000:1000::/:/bin/sh\n");
  for (const char* user : {"ada l", "70001"}) {
    EXPECT_EQ(RecordAs(user).out,
              "uid=70001 gid=70002 groups=70002,70003, home=/home/ada\n");
  }
  EXPECT_EQ(RecordAs("bob").out,
            "uid=1000 gid=1000 groups=1000,70003, home=/\n");
}

TEST_F(EmptyRoot, TraceFindsLibcInEachDistributionsFolder) {
  outside_.Run(
      "echo 'int malloc(int size) { return size; }' | "
      "gcc -w -shared -nostdlib -xc - -o libc");
  const std::string machine = outside_.Run("printf %s $(uname -m)");
  for (const std::string& path :
       {"usr/lib/" + machine + "-linux-gnu/libc.so.6",
        std::string("usr/lib64/libc.so.6"), std::string("usr/lib/libc.so.6"),
        "lib/ld-musl-" + machine + ".so.1"}) {
    Put(path, outside_.Read("libc"));
    const Outcome traced =
        Execute(CairnInside({"trace", "libc:malloc", "--", "/job"}));
    EXPECT_EQ(traced.status, 0) << traced;
    EXPECT_THAT(traced.err, AllOf(HasSubstr("malloc"), HasSubstr(path)));
    std::filesystem::remove(root_ / path);
  }
}

}  // namespace
}  // namespace cairn::test
