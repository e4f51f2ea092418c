#ifndef CAIRN_USERSPACE_FORMATS_PPROF_CODE_EXPORTER_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_CODE_EXPORTER_H_

#include <cstdint>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "userspace/profile/intern_table.h"
#include "userspace/profile/profile.h"

namespace cairn::pprof {

// Writes the tables of a pprof file that describe code: strings, locations,
// functions and mappings. While samples are being encoded, it gives a number to
// each string and frame that they ask for, and remembers it. Write then emits
// those rows with their functions and mappings, so that the file holds only
// what its samples use.
class CodeExporter {
 public:
  explicit CodeExporter(const Profile& profile);

  uint32_t IndexOf(absl::string_view text);
  uint64_t LocationOf(FrameId frame);
  // A location that is only a name, such as "[truncated]".
  uint64_t LocationOf(absl::string_view marker);

  // No more may be asked for after this.
  void Write(protozero::pbf_writer& out);

 private:
  struct Place {
    const Frame* frame = nullptr;
    absl::string_view marker;  // If there is no frame.
  };
  struct Mapping {
    uint64_t id = 0;
    ModuleId module;
    uint64_t locations = 0;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    bool has_functions = false;
    bool has_lines = false;
    bool has_function_starts = false;  // Of code without names.
  };
  struct FunctionRow {
    uint32_t name;
    uint32_t system_name;
    uint32_t file;
    uint32_t start_line;

    auto key() const { return std::tuple(name, system_name, file, start_line); }
  };

  uint32_t IndexOf(StringId text);
  void WriteMappings(protozero::pbf_writer& out);
  void WriteMapping(const Mapping& mapping, protozero::pbf_writer& out);
  void WriteLocation(uint64_t id, const Place& place,
                     protozero::pbf_writer& out);
  void WriteLine(FunctionRow function, uint32_t line,
                 protozero::pbf_writer& out);

  const Profile& profile_;
  InternTable<StringId, String> strings_;
  InternTable<FunctionId, FunctionRow> functions_;
  std::vector<Place> places_;
  absl::flat_hash_map<FrameId, uint64_t> frame_locations_;
  absl::flat_hash_map<absl::string_view, uint64_t> marker_locations_;
  absl::flat_hash_map<ModuleId, Mapping> mappings_;
};

}  // namespace cairn::pprof

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_CODE_EXPORTER_H_
