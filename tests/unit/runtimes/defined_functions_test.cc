#include "userspace/runtimes/defined_functions.h"

#include <memory>

#include "tests/support/expectations.h"

namespace cairn {
namespace {

constexpr uint64_t kKey = 0x1234567890;

class Defined : public testing::Test {
 protected:
  uint64_t& Mark() { return tables_->defined_keys[cairn_key_bucket(kKey)][1]; }

  std::unique_ptr<cairn_runtime_tables> tables_ =
      std::make_unique<cairn_runtime_tables>();
  DefinedFunctions functions_{*tables_};
};

TEST_F(Defined, AKeyWithoutAFunctionIsAskedForAgain) {
  Mark() = kKey;
  EXPECT_EQ(functions_.Use(kKey), nullptr);
  EXPECT_EQ(Mark(), 0);
}

TEST_F(Defined, AnIdleFunctionOutlivesItsMarkByASweep) {
  Mark() = kKey;
  functions_.Add(kKey, 1, {.name = "total"});
  for (int i = 0; i < 1000 && Mark() != 0; ++i) functions_.Sweep();
  EXPECT_EQ(Mark(), 0);
  DefinedFunctions untouched = functions_;
  EXPECT_NE(functions_.Use(kKey), nullptr);
  untouched.Sweep();
  EXPECT_EQ(untouched.Use(kKey), nullptr);
}

TEST_F(Defined, AFloodIsRefusedUntilItsFunctionsAreIdle) {
  const RuntimeFunction large{.name = std::string(1024, 'x')};
  const uint64_t count = DefinedFunctions::kMostBytes / 1024;
  for (uint64_t key = 1; key <= count; ++key) functions_.Add(key, key, large);
  EXPECT_NE(functions_.Use(1), nullptr);
  EXPECT_EQ(functions_.Use(count), nullptr);
  for (int i = 0; i < 5; ++i) functions_.Sweep();
  functions_.Add(count, count, large);
  EXPECT_NE(functions_.Use(count), nullptr);
}

}  // namespace
}  // namespace cairn
