#ifndef CAIRN_USERSPACE_QUERY_TABLES_CALLS_H_
#define CAIRN_USERSPACE_QUERY_TABLES_CALLS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/function_table.h"
#include "userspace/profile/views/view.h"

namespace cairn {

inline constexpr uint32_t kDefaultCallDepth = 24;

struct CallsQuery {
  std::string function;  // As FindFunction takes it.
  Direction direction = Direction::kCallers;
  size_t top = SIZE_MAX;  // Of the direct callers or callees.
  uint32_t depth = kDefaultCallDepth;
};

// A tree of the ways that lead to a function, or on from it.
struct Calls {
  struct Row {
    uint32_t depth;  // 0 for the function, which comes first.
    std::string name;
    std::string module;
    uint64_t amount;
  };

  Direction direction;
  Measure measure;
  uint64_t whole;
  uint64_t in_function;   // With its callees.
  std::vector<Row> rows;  // Depth first.
};

absl::StatusOr<Calls> FindCalls(const Profile& profile, const View& view,
                                const CallsQuery& query);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_CALLS_H_
