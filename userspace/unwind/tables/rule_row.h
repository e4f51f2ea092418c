#ifndef CAIRN_USERSPACE_UNWIND_TABLES_RULE_ROW_H_
#define CAIRN_USERSPACE_UNWIND_TABLES_RULE_ROW_H_

#include <cstring>
#include <vector>

#include "cairn/rule.h"
#include "cairn/stop_reason.h"
#include "userspace/base/strong_int.h"

namespace cairn {

// The rule for the code from `start` up to `end`.
struct RuleRow {
  ElfAddress start;
  ElfAddress end;
  cairn_rule rule{};

  bool Contains(ElfAddress address) const {
    return address >= start && address < end;
  }
};

using RuleRows = std::vector<RuleRow>;

// The last row grows instead, if `row` carries on from it with the same rule.
inline void AppendRow(RuleRows& rows, const RuleRow& row) {
  if (rows.empty() || rows.back().end != row.start ||
      std::memcmp(&rows.back().rule, &row.rule, sizeof(row.rule)) != 0) {
    rows.push_back(row);
  }
  rows.back().end = row.end;
}

constexpr cairn_rule StopRule(cairn_stop_reason reason) {
  return {.kind = CAIRN_RULE_STOP, .stop_reason = static_cast<uint8_t>(reason)};
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TABLES_RULE_ROW_H_
