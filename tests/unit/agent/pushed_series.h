#ifndef CAIRN_TESTS_UNIT_AGENT_PUSHED_SERIES_H_
#define CAIRN_TESTS_UNIT_AGENT_PUSHED_SERIES_H_

// What Pyroscope would read from push requests.

#include <string>
#include <vector>

#include "userspace/agent/labels.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/pprof/message.h"
#include "userspace/formats/pprof/reader.h"

namespace cairn::test {

struct PushedSeries {
  LabelSet labels;
  Profile profile;
};

inline std::vector<absl::string_view> FieldsOf(absl::string_view message,
                                               uint32_t wanted) {
  std::vector<absl::string_view> found;
  pprof::NumbersOf(message, [&](uint32_t field, absl::string_view bytes) {
    if (field == wanted) found.push_back(bytes);
  });
  return found;
}

inline std::vector<PushedSeries> Decode(
    const std::vector<std::string>& bodies) {
  std::vector<PushedSeries> all;
  for (const std::string& body : bodies) {
    for (const absl::string_view series : FieldsOf(body, 1)) {
      ByteSource gzipped =
          ByteSource::FromBytes(FieldsOf(FieldsOf(series, 2).at(0), 1).at(0));
      ByteSource pprof = Gunzip(gzipped);
      all.push_back({.profile = ReadPprof(pprof).value()});
      for (const absl::string_view pair : FieldsOf(series, 1)) {
        all.back().labels.emplace(FieldsOf(pair, 1).at(0),
                                  FieldsOf(pair, 2).at(0));
      }
    }
  }
  return all;
}

}  // namespace cairn::test

#endif  // CAIRN_TESTS_UNIT_AGENT_PUSHED_SERIES_H_
