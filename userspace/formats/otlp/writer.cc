#include "userspace/formats/otlp/writer.h"

#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "userspace/base/text.h"
#include "userspace/formats/md5.h"
#include "userspace/formats/otlp/schema.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace otlp {
namespace {

using protozero::pbf_writer;

// A value of the attribute "profile.frame.type".
absl::string_view FrameTypeOf(const Module& module) {
  if (module.in_kernel()) return "kernel";
  if (module.build_id.kind == BuildIdKind::kGo) return "go";
  if (!IsLanguageModule(module)) return "native";
  const absl::string_view language =
      absl::StripSuffix(absl::StripPrefix(module.path, "["), "]");
  if (language == "python") return "cpython";
  if (language == "java") return "jvm";
  return language == "javascript" ? "v8js" : language;
}

// Each module is said to be loaded whole at 0, so that an address is a file
// offset, which leaks no layout and is the same on every host.
uint64_t AddressLimitOf(const Module& module) {
  if (module.in_kernel() || module.segments.empty()) return UINT64_MAX;
  uint64_t end = 0;
  for (const Segment& segment : module.segments) {
    end = std::max(end, segment.offset.value() + segment.size);
  }
  constexpr uint64_t kLargestPageMask = 0xffff;
  return (end | kLargestPageMask) + 1;
}

void AddIndex(pbf_writer& message, uint32_t field, int32_t index) {
  message.add_packed_int32(field, &index, &index + 1);
}

// The tables that a request's profiles share. A row is written when it is first
// asked for, so that there are no unused rows and no equal ones.
class Dictionary {
 public:
  explicit Dictionary(const Profile& profile) : profile_(profile) {
    // Row 0 of each table is empty, and stands for "none".
    for (uint32_t table = 1; table < rows_.size(); ++table) RowOf(table, "");
  }

  const std::string& bytes() const { return bytes_; }

  int32_t StringOf(absl::string_view text) {
    return RowOf(DictionaryField::kString, ToValidUtf8(text));
  }

  int32_t StackOf(const Sample& sample) {
    std::vector<int32_t> locations;
    for (const FrameId frame : profile_.FramesOf(sample.stack)) {
      const auto [known, is_new] = locations_.try_emplace(frame);
      if (is_new) known->second = LocationOf(profile_.frames[frame]);
      locations.push_back(known->second);
    }
    const absl::string_view marker = StopMarker(sample.stop_reason);
    if (!marker.empty()) locations.push_back(LocationOf(marker));
    std::string row;
    pbf_writer(row).add_packed_int32(StackField::kLocations, locations.begin(),
                                     locations.end());
    return RowOf(DictionaryField::kStack, row);
  }

 private:
  int32_t RowOf(uint32_t table, const std::string& row) {
    const auto [known, is_new] =
        rows_[table].try_emplace(row, rows_[table].size());
    if (is_new) pbf_writer(bytes_).add_bytes(table, row);
    return known->second;
  }

  int32_t AttributeOf(absl::string_view key, absl::string_view value) {
    std::string row;
    pbf_writer attribute(row);
    attribute.add_int32(AttributeField::kKey, StringOf(key));
    pbf_writer(attribute, AttributeField::kValue)
        .add_string(AnyValueField::kText, ToValidUtf8(value));
    return RowOf(DictionaryField::kAttribute, row);
  }

  int32_t MappingOf(const Module& module) {
    std::string row;
    pbf_writer mapping(row);
    mapping.add_uint64(MappingField::kLimit, AddressLimitOf(module));
    mapping.add_int32(MappingField::kFile, StringOf(module.path));
    const BuildId& id = module.build_id;
    if (id.kind == BuildIdKind::kGnu || id.kind == BuildIdKind::kGo) {
      AddIndex(mapping, MappingField::kAttributes,
               AttributeOf(id.kind == BuildIdKind::kGnu
                               ? "process.executable.build_id.gnu"
                               : "process.executable.build_id.go",
                           id.ToString()));
    }
    return RowOf(DictionaryField::kMapping, row);
  }

  int32_t FunctionOf(absl::string_view name, StringId linkage_name = {},
                     StringId file = {}, uint32_t start_line = 0) {
    std::string row;
    pbf_writer function(row);
    function.add_int32(FunctionField::kName, StringOf(name));
    function.add_int32(FunctionField::kSystemName,
                       StringOf(profile_.text(linkage_name)));
    function.add_int32(FunctionField::kFile, StringOf(profile_.text(file)));
    function.add_int64(FunctionField::kStartLine, start_line);
    return RowOf(DictionaryField::kFunction, row);
  }

  int32_t LocationOf(const Frame& frame) {
    const Module& module = profile_.modules[frame.module];
    std::string row;
    pbf_writer location(row);
    if (module.kind != ModuleKind::kUnknown &&
        module.kind != ModuleKind::kNamesOnly) {
      location.add_int32(LocationField::kMapping, MappingOf(module));
      location.add_uint64(LocationField::kAddress,
                          frame.lookup_offset().value());
    }
    for (const SourceLine& source : frame.names.lines) {
      const Function& function = profile_.functions[source.function];
      pbf_writer line(location, LocationField::kLine);
      // OTLP has a file for each function and none for a line.
      line.add_int32(
          LineField::kFunction,
          FunctionOf(profile_.text(function.name), function.linkage_name,
                     source.file == StringId() ? function.file : source.file,
                     function.declaration_line));
      line.add_int64(LineField::kLine, source.line);
    }
    return FinishLocation(FrameTypeOf(module), row);
  }

  // A location that is only a name, such as "[truncated]".
  int32_t LocationOf(absl::string_view marker) {
    std::string row;
    pbf_writer location(row);
    pbf_writer(location, LocationField::kLine)
        .add_int32(LineField::kFunction, FunctionOf(marker));
    return FinishLocation("native", row);
  }

  int32_t FinishLocation(absl::string_view frame_type, std::string& row) {
    pbf_writer location(row);
    AddIndex(location, LocationField::kAttributes,
             AttributeOf("profile.frame.type", frame_type));
    return RowOf(DictionaryField::kLocation, row);
  }

  const Profile& profile_;
  std::string bytes_;
  // For each table, by its field number: the index of each encoded row.
  std::array<absl::flat_hash_map<std::string, int32_t>,
             DictionaryField::kStack + 1>
      rows_;
  absl::flat_hash_map<FrameId, int32_t> locations_;
};

// The same each time, so that a server can tell a profile that is sent again.
std::string ProfileIdOf(const OtlpResource& resource) {
  return Md5Of(absl::StrCat(
      resource.start_unix_ns, "\n",
      absl::StrJoin(resource.attributes, "\n", absl::PairFormatter("="))));
}

void WriteProfile(const ProfileInfo& info, const OtlpResource& resource,
                  Dictionary& dictionary, pbf_writer& scope) {
  pbf_writer out(scope, ScopeProfilesField::kProfile);
  const auto add_type = [&](uint32_t field, const char* name,
                            const char* unit) {
    pbf_writer type(out, field);
    type.add_int32(ValueTypeField::kType, dictionary.StringOf(name));
    type.add_int32(ValueTypeField::kUnit, dictionary.StringOf(unit));
  };
  // Pyroscope knows a CPU profile by exactly these two types.
  add_type(ProfileField::kSampleType, "samples", "count");
  add_type(ProfileField::kPeriodType, "cpu", "nanoseconds");
  out.add_uint64(ProfileField::kPeriod, info.period);
  out.add_fixed64(ProfileField::kTimeNanos, resource.start_unix_ns);
  out.add_uint64(ProfileField::kDurationNanos, info.duration_ns);
  out.add_bytes(ProfileField::kId, ProfileIdOf(resource));

  std::map<int32_t, uint64_t> counts;
  for (const Sample& sample : resource.samples) {
    counts[dictionary.StackOf(sample)] += sample.count;
  }
  for (const auto& [stack, count] : counts) {
    pbf_writer sample(out, ProfileField::kSample);
    sample.add_int32(SampleField::kStack, stack);
    sample.add_packed_uint64(SampleField::kValues, &count, &count + 1);
  }
}

void WriteResource(const OtlpResource& resource, pbf_writer& parent) {
  pbf_writer out(parent, ResourceProfilesField::kResource);
  for (const auto& [key, value] : resource.attributes) {
    pbf_writer attribute(out, ResourceField::kAttribute);
    attribute.add_string(AttributeField::kKey, ToValidUtf8(key));
    pbf_writer(attribute, AttributeField::kValue)
        .add_string(AnyValueField::kText, ToValidUtf8(value));
  }
}

std::string EncodeRequest(const Profile& profile,
                          const OtlpResource& resource) {
  Dictionary dictionary(profile);
  std::string bytes;
  pbf_writer request(bytes);
  {
    // A nested message is finished when its writer goes.
    pbf_writer profiles(request, RequestField::kResourceProfiles);
    WriteResource(resource, profiles);
    pbf_writer scope(profiles, ResourceProfilesField::kScopeProfiles);
    pbf_writer(scope, ScopeProfilesField::kScope)
        .add_string(ScopeField::kName, "cairn");
    WriteProfile(profile.info, resource, dictionary, scope);
  }
  request.add_message(RequestField::kDictionary, dictionary.bytes());
  return bytes;
}

}  // namespace
}  // namespace otlp

std::string EncodeOtlp(const Profile& profile, const OtlpResource& resource) {
  return otlp::EncodeRequest(profile, resource);
}

}  // namespace cairn
