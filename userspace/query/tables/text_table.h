#ifndef CAIRN_USERSPACE_QUERY_TABLES_TEXT_TABLE_H_
#define CAIRN_USERSPACE_QUERY_TABLES_TEXT_TABLE_H_

#include <cstdint>
#include <string>
#include <vector>

namespace cairn {

using TextRow = std::vector<std::string>;

// Lines up `rows` of printable text. The first `number_columns` are aligned to
// the right.
std::string FormatTable(const std::vector<TextRow>& rows,
                        size_t number_columns);

// "12.34%".
std::string FormatShare(uint64_t part, uint64_t whole);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_TEXT_TABLE_H_
