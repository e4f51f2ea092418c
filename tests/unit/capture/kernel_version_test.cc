#include "userspace/capture/kernel_version.h"

#include <linux/version.h>

#include <cstdlib>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cairn {
namespace {

TEST(KernelVersion, ThoseThatCanDeadlockAreRefusedUnlessPatched) {
  unsetenv("CAIRN_KERNEL_IS_PATCHED");
  for (const uint32_t safe :
       {0, KERNEL_VERSION(5, 18, 19), KERNEL_VERSION(6, 1, 36),
        KERNEL_VERSION(6, 1, 255), KERNEL_VERSION(6, 3, 10),
        KERNEL_VERSION(6, 4, 0)}) {
    EXPECT_TRUE(CheckKernelCannotHang(safe).ok()) << std::hex << safe;
  }
  for (const uint32_t unsafe :
       {KERNEL_VERSION(5, 19, 0), KERNEL_VERSION(6, 1, 35),
        KERNEL_VERSION(6, 2, 0), KERNEL_VERSION(6, 3, 9)}) {
    EXPECT_FALSE(CheckKernelCannotHang(unsafe).ok()) << std::hex << unsafe;
  }
  constexpr uint32_t kFirstOfDebian12 = KERNEL_VERSION(6, 1, 27);
  EXPECT_THAT(std::string(CheckKernelCannotHang(kFirstOfDebian12).message()),
              testing::HasSubstr("Linux 6.1.27 can deadlock"));
  setenv("CAIRN_KERNEL_IS_PATCHED", "1", 1);
  EXPECT_TRUE(CheckKernelCannotHang(kFirstOfDebian12).ok());
  unsetenv("CAIRN_KERNEL_IS_PATCHED");
}

}  // namespace
}  // namespace cairn
