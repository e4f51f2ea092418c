#ifndef CAIRN_TESTS_SUPPORT_PYTHON_TRUTH_H_
#define CAIRN_TESTS_SUPPORT_PYTHON_TRUTH_H_

// Checks of a Python interpreter's profile, on the scripts among the workloads.

#include <string>

#include "tests/support/recorder.h"

namespace cairn::test {

inline const std::string kSystemPython = "/usr/bin/python3";

// That the stacks in burn() are those that truth.py printed: all, and no other.
void ExpectPrintedStacks(const Folded& stacks, const std::string& printed);

// Each records a script under `python`, a command that runs an interpreter.

// Returns the recording.
Recorded ExpectTrueStacks(const Arguments& python, const Arguments& flags = {});
void ExpectTrueNamesAtReusedAddresses(const Arguments& python);
void ExpectNoHalfBuiltStacks(const Arguments& python);
void ExpectNamesAfterExit(const Arguments& python);

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_PYTHON_TRUTH_H_
