#ifndef CAIRN_TESTS_SUPPORT_SCRIPT_TRUTH_H_
#define CAIRN_TESTS_SUPPORT_SCRIPT_TRUTH_H_

// Checks of PHP's, Ruby's and Perl's profiles. Each has the same three scripts
// among the workloads.

#include <ostream>
#include <string>

#include "tests/support/recorder.h"

namespace cairn::test {

struct Interpreter {
  // The command that runs one of the scripts, such as "truth".
  Arguments Run(const std::string& script, const Arguments& arguments) const;
  Interpreter With(const Arguments& other_command) const;

  std::string language;
  std::string extension;
  Arguments command;
  // What comes before the name of a function that is in no class or package.
  std::string prefix;
};

std::ostream& operator<<(std::ostream& stream, const Interpreter& interpreter);

// Debian's.
inline const Interpreter kPhp{"php", ".php", {"/usr/bin/php8.2", "-n"}, ""};
inline const Interpreter kRuby{
    "ruby", ".rb", {"/usr/bin/ruby3.1", "--disable-gems"}, "Object#"};
inline const Interpreter kPerl{"perl", ".pl", {"/usr/bin/perl"}, "main::"};

// That the stacks in burn() are those that truth printed: all, and no other.
void ExpectPrintedStacks(const Interpreter& interpreter,
                         const std::string& profile,
                         const std::string& printed);

// Each records a script. The first returns the recording.
Recorded ExpectTrueScriptStacks(const Interpreter& interpreter);
void ExpectTrueNamesUnderChurn(const Interpreter& interpreter);
void ExpectNoHalfBuiltCalls(const Interpreter& interpreter);

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_SCRIPT_TRUTH_H_
