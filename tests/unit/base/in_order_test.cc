#include "userspace/base/in_order.h"

#include <atomic>
#include <latch>
#include <new>
#include <vector>

#include "tests/support/expectations.h"

namespace cairn {
namespace {

TEST(InOrder, UsesEveryItemInItsTurnAndStaysClose) {
  for (const size_t threads : {1, 2, 7}) {
    std::vector<size_t> squares(2000);
    std::atomic<size_t> used = 0;
    EXPECT_OK(PrepareAndUseInOrder(
        squares.size(), threads,
        [&](size_t item) {
          EXPECT_LT(item, used + kItemsAheadPerThread * threads);
          squares[item] += item * item;
        },
        [&](size_t item) {
          EXPECT_EQ(item, used++);
          EXPECT_EQ(squares[item], item * item);
          return absl::OkStatus();
        }));
    EXPECT_EQ(used, squares.size());
  }
}

TEST(InOrder, PreparesOnSeveralThreadsAndStopsAtTheFirstFailure) {
  std::latch all_at_once(3);
  const absl::Status status = PrepareAndUseInOrder(
      SIZE_MAX, 3,
      [&](size_t item) {
        if (item < 3) all_at_once.arrive_and_wait();
      },
      [](size_t item) {
        return item < 50 ? absl::OkStatus()
                         : absl::InternalError(std::to_string(item));
      });
  EXPECT_EQ(status.message(), "50");
}

TEST(InOrder, AnExceptionComesOutInItsTurn) {
  size_t used = 0;
  const auto prepare = [](size_t item) {
    if (item >= 20) throw std::bad_alloc();
  };
  const auto use = [&](size_t /*item*/) {
    ++used;
    return absl::OkStatus();
  };
  EXPECT_THROW(PrepareAndUseInOrder(100, 4, prepare, use).IgnoreError(),
               std::bad_alloc);
  EXPECT_EQ(used, 20);
}

}  // namespace
}  // namespace cairn
