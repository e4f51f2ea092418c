#ifndef CAIRN_USERSPACE_CLI_CAPTURE_FLAGS_H_
#define CAIRN_USERSPACE_CLI_CAPTURE_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/cli/command.h"
#include "userspace/recorder/session.h"

namespace cairn {

// The flags that say whom to record.
struct TargetFlags {
  int CountGiven() const {
    return whole_system + !pid_lists.empty() + !name_lists.empty() +
           unit.has_value() + container.has_value() + cgroup.has_value();
  }

  bool whole_system = false;
  std::vector<std::string> pid_lists;
  bool with_children = false;
  std::vector<std::string> name_lists;
  std::optional<std::string> unit;
  std::optional<std::string> container;
  std::optional<std::string> cgroup;
};

// The flags that the capturing subcommands share. Each declares those it takes.
struct CaptureFlags {
  // -a, -p, --children, --comm, --unit, --container and --cgroup.
  void DeclareTarget(Flags& flags);
  // -d, --user and the COMMAND. Declare positional arguments before this.
  void DeclareRun(Flags& flags);
  // --max-depth, --unwind, --no-runtimes and --ring-size.
  void DeclareStacks(Flags& flags);

  // Without sampling; warnings go to stderr.
  absl::StatusOr<SessionOptions> ToOptions() const;

  TargetFlags target;
  std::optional<double> seconds;
  std::optional<std::string> user;
  std::vector<std::string> command;
  std::optional<int64_t> max_depth;
  std::optional<std::string> unwind;
  bool no_runtimes = false;
  std::optional<int64_t> ring_mebibytes;
};

// Checks -F's value.
absl::StatusOr<uint64_t> ToFrequency(int64_t hertz);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CLI_CAPTURE_FLAGS_H_
