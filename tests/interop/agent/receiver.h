#ifndef CAIRN_TESTS_INTEROP_AGENT_RECEIVER_H_
#define CAIRN_TESTS_INTEROP_AGENT_RECEIVER_H_

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"

namespace cairn::test {

// A running receiver.py or otlp_receiver.py, and what has been pushed to it.
class Receiver {
 public:
  explicit Receiver(const Arguments& flags = {},
                    const std::string& python = "python3",
                    const std::string& script = "receiver.py")
      : process_(Arguments{python, "-B",
                           SourcePath("tests/interop/agent/" + script)} +
                 flags) {
    EXPECT_TRUE(process_.WaitForText("is the port")) << process_.err();
  }

  Subprocess& process() { return process_; }
  std::string Url(const std::string& start = "http://127.0.0.1") const {
    return absl::StrCat(start, ":", std::stoi(process_.out()));
  }
  std::vector<nlohmann::json> Requests() const {
    std::vector<nlohmann::json> requests;
    // The last line may be half written.
    std::string lines = process_.out();
    lines.resize(lines.rfind('\n') + 1);
    for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
      if (line.substr(0, 1) == "{")
        requests.push_back(nlohmann::json::parse(line));
    }
    return requests;
  }
  std::vector<int> Statuses() const {
    std::vector<int> statuses;
    for (const auto& request : Requests())
      statuses.push_back(request["status"]);
    return statuses;
  }
  // Of one service, or of all.
  Folded Stacks(const std::string& service = "") const {
    std::string folded;
    for (const auto& request : Requests()) {
      for (const auto& series : request["series"]) {
        if (service.empty() || series["service"] == service) {
          folded += series["folded"];
        }
      }
    }
    return Folded(folded);
  }

 private:
  Subprocess process_;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_INTEROP_AGENT_RECEIVER_H_
