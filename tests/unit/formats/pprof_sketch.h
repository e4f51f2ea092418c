#ifndef CAIRN_TESTS_UNIT_FORMATS_PPROF_SKETCH_H_
#define CAIRN_TESTS_UNIT_FORMATS_PPROF_SKETCH_H_

#include <cstdint>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"

namespace cairn::test {

// A pprof file as another tool might write it.
struct PprofSketch {
  std::vector<std::string> types;  // "cpu/nanoseconds"
  // A stack is root first: "main;outer>inlined;leaf".
  std::vector<std::pair<std::string, std::vector<int64_t>>> samples;
  std::string period_type = "/";
  int64_t period = 0;
  std::string default_type;
  std::string drop_frames;
  std::string keep_frames;

  std::string Bytes() const {
    std::string bytes;
    protozero::pbf_writer out(bytes);
    std::map<std::string, uint64_t> strings;
    const auto index = [&](const std::string& text) {
      return strings.try_emplace(text, strings.size()).first->second;
    };
    index("");
    const auto add_type = [&](int field, const std::string& type) {
      const std::pair<std::string, std::string> parts =
          absl::StrSplit(type, '/');
      protozero::pbf_writer message(out, field);
      message.add_uint64(1, index(parts.first));
      message.add_uint64(2, index(parts.second));
    };
    for (const std::string& type : types) add_type(1, type);
    add_type(11, period_type);
    out.add_int64(12, period);
    out.add_uint64(14, index(default_type));
    out.add_uint64(7, index(drop_frames));
    out.add_uint64(8, index(keep_frames));

    // Locations and functions have the numbers of their strings.
    std::map<std::string, uint64_t> locations;
    for (const auto& [stack, values] : samples) {
      std::vector<uint64_t> ids;
      for (const absl::string_view place :
           absl::StrSplit(stack, ';', absl::SkipEmpty())) {
        ids.push_back(locations[std::string(place)] =
                          index(std::string(place)));
      }
      protozero::pbf_writer sample(out, 2);
      sample.add_packed_uint64(1, ids.rbegin(), ids.rend());
      sample.add_packed_int64(2, values.begin(), values.end());
    }
    std::map<std::string, uint64_t> functions;
    for (const auto& [place, id] : locations) {
      protozero::pbf_writer location(out, 4);
      location.add_uint64(1, id);
      std::vector<std::string> names = absl::StrSplit(place, '>');
      for (; !names.empty(); names.pop_back()) {
        protozero::pbf_writer(location, 4)
            .add_uint64(1, functions[names.back()] = index(names.back()));
      }
    }
    for (const auto& [name, id] : functions) {
      protozero::pbf_writer function(out, 5);
      function.add_uint64(1, id);
      function.add_uint64(2, id);
    }
    std::vector<std::string> table(strings.size());
    for (const auto& [text, place] : strings) table[place] = text;
    for (const std::string& text : table) out.add_string(6, text);
    return bytes;
  }
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_UNIT_FORMATS_PPROF_SKETCH_H_
