#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_SHARE_COLUMNS_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_SHARE_COLUMNS_H_

#include <cstddef>

#include "userspace/profile/metric.h"
#include "userspace/profile/views/function_table.h"
#include "userspace/query/tables/text_table.h"

namespace cairn {

// Makes the rows of a function's listing, each of which begins with the shares
// of a line or an instruction. SELF is of the function's self amount, and TOTAL
// of its total.
class ShareColumns {
 public:
  static constexpr size_t kCount = 3;

  ShareColumns(const Measure& measure, FunctionAmounts whole)
      : measure_(measure), whole_(whole) {}

  TextRow Titles(const TextRow& rest) const;
  TextRow Row(FunctionAmounts part, const TextRow& rest) const;
  // For a row that stands for no code.
  static TextRow Blank(const TextRow& rest);

 private:
  Measure measure_;
  FunctionAmounts whole_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_SHARE_COLUMNS_H_
