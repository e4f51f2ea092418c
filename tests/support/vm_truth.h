#ifndef CAIRN_TESTS_SUPPORT_VM_TRUTH_H_
#define CAIRN_TESTS_SUPPORT_VM_TRUTH_H_

// Checks of a JVM's or Node's profile, on the programs among the workloads.

#include <ostream>
#include <string>

#include "tests/support/recorder.h"

namespace cairn::test {

struct Vm {
  static Vm Java(const std::string& program = "/usr/bin/java");
  static Vm Node(const std::string& program = "/usr/bin/node");

  // Commands that run the workloads. `flags` are the machine's own.
  Arguments Truth(const Arguments& arguments,
                  const Arguments& flags = {}) const;
  Arguments Churn(double seconds) const;
  // One of Truth's functions, as cairn spells it.
  std::string Name(const std::string& function) const {
    return is_java ? "Truth." + function : function;
  }

  bool is_java = false;
  std::string program;
};

std::ostream& operator<<(std::ostream& stream, const Vm& vm);

// That the stacks in burn() are those that Truth printed: all, and no other.
void ExpectPrintedVmStacks(const std::string& profile,
                           const std::string& printed);

// Records `command`, which runs Truth for about a second, and checks its
// stacks, its shares and its calls to and from C.
Recorded ExpectTrueVmStacks(const Vm& vm, const Arguments& command);
void ExpectNoWrongNameUnderChurn(const Vm& vm, double seconds);

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_VM_TRUTH_H_
