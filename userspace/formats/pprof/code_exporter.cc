#include "userspace/formats/pprof/code_exporter.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "userspace/base/text.h"
#include "userspace/formats/pprof/schema.h"
#include "userspace/profile/views/display_names.h"

namespace cairn::pprof {
namespace {

using protozero::pbf_writer;

bool IsMapped(const Module& module) {
  return module.kind != ModuleKind::kUnknown &&
         module.kind != ModuleKind::kNamesOnly;
}

bool LooksLikeProgram(const Module& module) {
  return module.kind == ModuleKind::kFile &&
         !absl::StrContains(module.basename(), ".so");
}

// pprof merges mappings only if their offsets and sizes agree, so the range
// must not depend on which addresses happened to be sampled.
std::pair<uint64_t, uint64_t> RangeOfCode(const Module& module, uint64_t lowest,
                                          uint64_t highest) {
  uint64_t first = UINT64_MAX;
  uint64_t last = 0;
  for (const Segment& segment : module.segments) {
    if (!segment.executable || module.in_kernel()) continue;
    first = std::min(first, segment.offset.value());
    last = std::max(last, segment.offset.value() + segment.size - 1);
  }
  constexpr uint64_t kPageMask = 0xfff;
  if (first <= lowest && highest <= last) {
    return {first & ~kPageMask, (last | kPageMask) + 1};
  }
  for (const int bits : {32, 48}) {
    if (highest >> bits == 0) return {0, uint64_t{1} << bits};
  }
  return {0, UINT64_MAX};
}

}  // namespace

CodeExporter::CodeExporter(const Profile& profile) : profile_(profile) {
  IndexOf("");
}

uint32_t CodeExporter::IndexOf(absl::string_view text) {
  return strings_.Intern({std::string(text)}).value();
}

uint32_t CodeExporter::IndexOf(StringId text) {
  return IndexOf(profile_.text(text));
}

uint64_t CodeExporter::LocationOf(FrameId frame) {
  const auto [at, is_new] =
      frame_locations_.try_emplace(frame, places_.size() + 1);
  if (is_new) places_.push_back({&profile_.frames[frame]});
  return at->second;
}

uint64_t CodeExporter::LocationOf(absl::string_view marker) {
  const auto [at, is_new] =
      marker_locations_.try_emplace(marker, places_.size() + 1);
  if (is_new) places_.push_back({.marker = marker});
  return at->second;
}

void CodeExporter::Write(pbf_writer& out) {
  WriteMappings(out);
  for (size_t i = 0; i < places_.size(); ++i) {
    WriteLocation(i + 1, places_[i], out);
  }
  uint64_t id = 0;
  for (const FunctionRow& row : functions_) {
    pbf_writer function(out, ProfileField::kFunction);
    function.add_uint64(FunctionField::kId, ++id);
    function.add_uint64(FunctionField::kName, row.name);
    function.add_uint64(FunctionField::kSystemName, row.system_name);
    function.add_uint64(FunctionField::kFile, row.file);
    function.add_uint64(FunctionField::kStartLine, row.start_line);
  }
  for (const String& text : strings_) {
    out.add_string(ProfileField::kString, ToValidUtf8(text.bytes));
  }
}

void CodeExporter::WriteMappings(pbf_writer& out) {
  for (const Place& place : places_) {
    const Frame* frame = place.frame;
    if (frame == nullptr || !IsMapped(profile_.modules[frame->module]))
      continue;
    Mapping& mapping = mappings_[frame->module];
    mapping.module = frame->module;
    ++mapping.locations;
    mapping.lowest = std::min(mapping.lowest, frame->lookup_offset().value());
    mapping.highest = std::max(mapping.highest, frame->lookup_offset().value());
    mapping.has_function_starts |=
        frame->names.lines.empty() && frame->names.offset_in_symbol != 0;
    for (const SourceLine& line : frame->names.lines) {
      mapping.has_functions = true;
      mapping.has_lines |= line.line != 0;
    }
  }
  // pprof takes the first for the main binary.
  std::vector<Mapping*> order;
  for (auto& [module, mapping] : mappings_) order.push_back(&mapping);
  std::ranges::sort(order, {}, [&](const Mapping* mapping) {
    return std::tuple(!LooksLikeProgram(profile_.modules[mapping->module]),
                      ~mapping->locations, mapping->module);
  });
  uint64_t id = 0;
  for (Mapping* mapping : order) {
    mapping->id = ++id;
    WriteMapping(*mapping, out);
  }
}

// Each binary is said to be loaded at its file offset, which leaks no layout.
void CodeExporter::WriteMapping(const Mapping& mapping, pbf_writer& out) {
  const Module& module = profile_.modules[mapping.module];
  const auto [start, limit] =
      RangeOfCode(module, mapping.lowest, mapping.highest);
  pbf_writer message(out, ProfileField::kMapping);
  message.add_uint64(MappingField::kId, mapping.id);
  message.add_uint64(MappingField::kStart, start);
  message.add_uint64(MappingField::kLimit, limit);
  message.add_uint64(MappingField::kFileOffset, start);
  message.add_uint64(MappingField::kFile, IndexOf(module.path));
  if (module.build_id.kind != BuildIdKind::kInstance) {
    message.add_uint64(MappingField::kBuildId,
                       IndexOf(module.build_id.ToString()));
  }
  message.add_bool(MappingField::kHasFunctions, mapping.has_functions);
  message.add_bool(MappingField::kHasFiles, mapping.has_lines);
  message.add_bool(MappingField::kHasLines, mapping.has_lines);
  message.add_bool(MappingField::kHasInlineFrames, mapping.has_lines);
}

void CodeExporter::WriteLocation(uint64_t id, const Place& place,
                                 pbf_writer& out) {
  pbf_writer location(out, ProfileField::kLocation);
  location.add_uint64(LocationField::kId, id);
  if (place.frame == nullptr) {
    return WriteLine({IndexOf(place.marker), 0, 0, 0}, 0, location);
  }
  const auto mapping = mappings_.find(place.frame->module);
  if (mapping != mappings_.end()) {
    location.add_uint64(LocationField::kMappingId, mapping->second.id);
    location.add_uint64(LocationField::kAddress,
                        place.frame->lookup_offset().value());
    // Only a function can tell pprof which addresses belong together.
    if (place.frame->names.lines.empty() &&
        mapping->second.has_function_starts) {
      WriteLine({IndexOf(NameOfUnnamedFrame(profile_, *place.frame)), 0, 0, 0},
                0, location);
    }
  }
  for (const SourceLine& line : place.frame->names.lines) {
    const Function& function = profile_.functions[line.function];
    // pprof has a file for each function and none for a line.
    const StringId file = line.file == StringId() ? function.file : line.file;
    WriteLine({IndexOf(function.name), IndexOf(function.linkage_name),
               IndexOf(file), function.declaration_line},
              line.line, location);
  }
}

void CodeExporter::WriteLine(FunctionRow function, uint32_t line,
                             pbf_writer& out) {
  pbf_writer message(out, LocationField::kLine);
  message.add_uint64(LineField::kFunctionId,
                     functions_.Intern(function).value() + 1);
  message.add_uint64(LineField::kLine, line);
}

}  // namespace cairn::pprof
