#ifndef CAIRN_USERSPACE_QUERY_TABLES_JSON_OUTPUT_H_
#define CAIRN_USERSPACE_QUERY_TABLES_JSON_OUTPUT_H_

#include <nlohmann/json.hpp>
#include <string>

#include "userspace/query/load/coverage.h"

namespace cairn {

using Json = nlohmann::ordered_json;

// All ASCII, so that no name can steer a terminal.
inline std::string FormatJson(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

inline Json CoverageAsJson(const Coverage& coverage) {
  return {{"start_unix_ns", coverage.start_unix_ns},
          {"end_unix_ns", coverage.end_unix_ns},
          {"duration_ns", coverage.recorded_ns}};
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_JSON_OUTPUT_H_
