#ifndef CAIRN_TESTS_KERNEL_OFF_CPU_WAITS_H_
#define CAIRN_TESTS_KERNEL_OFF_CPU_WAITS_H_

#include <map>
#include <sstream>
#include <string>

#include "tests/support/expectations.h"
#include "tests/support/recorder.h"

namespace cairn::test {

class OffCpu : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }
};

inline Arguments Waiter(const std::string& mode, int argument) {
  return {WorkloadPath("waiter"), mode, std::to_string(argument)};
}

// Microseconds, by the workload's own clocks.
struct Measured {
  double wall = 0;
  double cpu = 0;

  double off_cpu() const { return wall - cpu; }
};

// A recording with waits. Stacks are in microseconds and end in their state.
struct Waits : Recorded {
  Waits(Recorded recorded, const std::string& path)
      : Recorded(std::move(recorded)),
        off_cpu(Folded::Export(
            path, {"--metric", "off-cpu", "--states", "--threads"})),
        wall(Folded::Export(path, {"--metric", "wall", "--threads"})) {
    std::istringstream lines(outcome.out);
    for (std::string name; lines >> name;) {
      lines >> measured[name].wall >> measured[name].cpu;
    }
  }

  double duration_us() const {
    return info.at("duration_ns").get<double>() / 1000;
  }

  uint64_t Lost(const std::string& cause) const {
    return info.at("lost_by_cause").value(cause, uint64_t{0});
  }

  Folded off_cpu;
  Folded wall;
  std::map<std::string, Measured> measured;
};

inline Waits RecordWaits(const Arguments& arguments,
                         const Arguments& prefix = {}) {
  Recorder recorder(Arguments{"--off-cpu"} + arguments, prefix);
  return {recorder.Wait(), recorder.path()};
}

}  // namespace cairn::test

#endif  // CAIRN_TESTS_KERNEL_OFF_CPU_WAITS_H_
