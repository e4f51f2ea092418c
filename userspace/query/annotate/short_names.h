#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_SHORT_NAMES_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_SHORT_NAMES_H_

// Names that must leave room on their row for a line of source.

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace cairn {

// "json.c:12", printable.
std::string ShortPlace(absl::string_view path, uint32_t line);

// "std::vector::push_back" for "std::vector<int>::push_back<int>", printable.
std::string WithoutTemplateArguments(absl::string_view function);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_SHORT_NAMES_H_
