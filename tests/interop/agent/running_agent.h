#ifndef CAIRN_TESTS_INTEROP_AGENT_RUNNING_AGENT_H_
#define CAIRN_TESTS_INTEROP_AGENT_RUNNING_AGENT_H_

#include <csignal>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

namespace cairn::test {

// `cairn agent`, following a shell script that starts once it is sampling and
// has the workloads on its PATH. The agent ends with the script.
class RunningAgent {
 public:
  // `program` is a command that runs cairn.
  RunningAgent(const std::string& script, const Arguments& flags,
               const Arguments& program = {CairnPath()})
      : script_(
            {"sh", "-c",
             "while [ ! -e $0 ]; do sleep 0.02; done; PATH=$1:$PATH; " + script,
             gate_ / "open", WorkloadPath("")}),
        agent_(program + Arguments{"agent", "-p", absl::StrCat(script_.pid())} +
               flags) {
    EXPECT_TRUE(agent_.WaitForText("sampling at")) << agent_.err();
    gate_.Write("open", "");
  }

  Subprocess& process() { return agent_; }
  Subprocess& script() { return script_; }

  std::string Url(const std::string& path) const {
    const std::string log = agent_.err();
    const size_t start = log.find("http://", log.find("listening on"));
    return log.substr(start, log.find('\n', start) - start) + path;
  }
  std::string Get(const std::string& path) const {
    return Execute({"curl", "-sf", "--noproxy", "*", Url(path)}).out;
  }
  // One series of /metrics, or -1.
  double Metric(const std::string& series) const {
    const std::string page = Get("/metrics");
    const size_t line = page.find("\n" + series + " ");
    return line == page.npos ? -1
                             : std::stod(page.substr(line + series.size() + 2));
  }

  // Both check that it exits with 0, and return its log.
  std::string Wait() {
    const Outcome outcome = agent_.Wait();
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.err;
  }
  std::string Terminate() {
    agent_.Signal(SIGTERM);
    return Wait();
  }

 private:
  TempDir gate_;
  Subprocess script_;
  Subprocess agent_;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_INTEROP_AGENT_RUNNING_AGENT_H_
