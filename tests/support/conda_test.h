#ifndef CAIRN_TESTS_SUPPORT_CONDA_TEST_H_
#define CAIRN_TESTS_SUPPORT_CONDA_TEST_H_

#include <string>

#include "tests/support/expectations.h"
#include "tests/support/subprocess.h"

namespace cairn::test {

// Tests of one of conda-forge's releases of a runtime, which the parameter
// names.
class CondaTest : public testing::TestWithParam<std::string> {
 protected:
  // For SetUp. `installer` prints the release's folder, which goes to home_.
  void Install(const Arguments& installer) {
    REQUIRE_ROOT();
    if (Shell("command -v micromamba").status != 0) {
      GTEST_SKIP() << "needs micromamba, since Debian has only one version";
    }
    const Outcome installed = Execute(installer);
    ASSERT_EQ(installed.status, 0) << installed;
    home_ = installed.out.substr(0, installed.out.find('\n'));
  }

  std::string home_;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_CONDA_TEST_H_
