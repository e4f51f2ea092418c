#include "userspace/formats/pprof/code_importer.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "userspace/base/text.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/pprof/message.h"
#include "userspace/formats/pprof/schema.h"
#include "userspace/profile/frame_variant.h"
#include "userspace/profile/language_frames.h"

namespace cairn::pprof {
namespace {

BuildId ParseBuildId(absl::string_view text) {
  if (text.empty()) return {};
  if (text.size() % 2 == 0 && std::ranges::all_of(text, absl::ascii_isxdigit)) {
    return {BuildIdKind::kGnu, absl::HexStringToBytes(text)};
  }
  return {BuildIdKind::kGo, std::string(text)};
}

ModuleKind KindOfMapping(const Module& module) {
  if (module.path == "[kernel]") return ModuleKind::kKernel;
  if (module.path == "[vdso]") return ModuleKind::kVdso;
  if (module.path == "[jit]") return ModuleKind::kJit;
  const bool is_kernel_module = module.path.starts_with('[') &&
                                !module.path.starts_with("[kernel") &&
                                !module.build_id.empty();
  return is_kernel_module ? ModuleKind::kKernelModule : ModuleKind::kFile;
}

uint32_t LineNumber(uint64_t number) {
  return number > UINT32_MAX ? 0 : number;
}

// cairn writes an unnamed function as "app+0x1a2b". This takes that for what it
// is, so that the frame counts as unnamed and can be named later.
void RestoreUnnamed(const Profile& profile, Frame& frame) {
  SourceLines& lines = frame.names.lines;
  if (lines.size() != 1) return;
  const absl::string_view name =
      profile.text(profile.functions[lines[0].function].name);
  if (!absl::StrContains(name, '+')) return;  // Much faster than rfind.
  const size_t plus = name.rfind("+0x");
  uint64_t start = 0;
  if (plus == name.npos ||
      name.substr(0, plus) !=
          ToPrintable(profile.modules[frame.module].basename()) ||
      !absl::SimpleHexAtoi(name.substr(plus + 1), &start)) {
    return;
  }
  // Where no start was known, a caller is named by the byte after its location.
  const uint64_t offset = frame.offset.value();
  const uint64_t in_function = start == offset + 1 ? 0 : offset - start;
  if (in_function > UINT32_MAX) return;
  lines.clear();
  frame.names.offset_in_symbol = in_function;
}

}  // namespace

void CodeImporter::Spend(uint64_t bytes) {
  if (absl::Status fits = budget_.Spend(bytes); !fits.ok()) {
    throw Refused(std::move(fits));
  }
}

void CodeImporter::ExpectLocations(size_t count) {
  // They are not checked yet, and a bad one takes only two bytes.
  count = std::min<size_t>(count, 1 << 16);
  locations_.Reserve(count);
  profile_.frames.Reserve(count + count / 4);  // A few are leaf and caller.
}

void CodeImporter::AddString(absl::string_view text) {
  if (strings_.empty() && !text.empty()) throw Invalid("string 0 is not empty");
  strings_.push_back(
      text.empty() ? StringId() : profile_.strings.Append({std::string(text)}));
}

StringId CodeImporter::StringAt(uint64_t index) const {
  if (index < strings_.size()) return strings_[index];
  throw Invalid(absl::StrCat("there is no string ", index));
}

void CodeImporter::AddMapping(absl::string_view message) {
  const Numbers fields = NumbersOf(message);
  Module module{
      .build_id =
          ParseBuildId(profile_.text(StringAt(fields[MappingField::kBuildId]))),
      .path =
          std::string(profile_.text(StringAt(fields[MappingField::kFile])))};
  Spend(module.path.size() + module.build_id.bytes.size());
  module.kind = KindOfMapping(module);
  if (module.path.empty()) module.path = "[unknown]";
  mappings_.Add(
      fields[MappingField::kId],
      {profile_.modules.Intern(std::move(module)),
       fields[MappingField::kStart] - fields[MappingField::kFileOffset]});
}

void CodeImporter::AddFunction(absl::string_view message) {
  const Numbers fields = NumbersOf(message);
  Function function{StringAt(fields[FunctionField::kName]),
                    StringAt(fields[FunctionField::kSystemName]),
                    StringAt(fields[FunctionField::kFile]),
                    LineNumber(fields[FunctionField::kStartLine])};
  if (function.name == StringId()) function.name = function.linkage_name;
  // Views copy each function's name, though the file may give many the same.
  Spend(profile_.text(function.name).size());
  functions_.Add(fields[FunctionField::kId],
                 profile_.functions.Append(function));
}

void CodeImporter::AddLocation(absl::string_view message) {
  Frame frame;
  SourceLines& lines = frame.names.lines;
  const Numbers fields =
      NumbersOf(message, [&](uint32_t field, absl::string_view bytes) {
        if (field != LocationField::kLine) return;
        if (lines.size() == kMaxInlineDepth) {
          throw Invalid(absl::StrCat("inlining is deeper than the limit of ",
                                     kMaxInlineDepth));
        }
        const Numbers line = NumbersOf(bytes);
        if (line[LineField::kFunctionId] == 0) return;
        const FunctionId function = functions_.At(line[LineField::kFunctionId]);
        lines.push_back({function, profile_.functions[function].file,
                         LineNumber(line[LineField::kLine])});
      });

  const Cut cut = FindDropped(lines);

  // Spelling out names takes time, even where only a digest is kept.
  constexpr size_t kSpelledForOneByte = 64;
  Spend(3 * lines.size() * sizeof(SourceLine) +
        SizeOfNames(profile_, frame.names) / kSpelledForOneByte);

  uint64_t offset = fields[LocationField::kAddress];
  const Mapping* mapping = mappings_.Find(fields[LocationField::kMappingId]);
  if (mapping != nullptr && (offset != 0 || lines.empty())) {
    frame.module = mapping->module;
    offset -= mapping->bias;
  } else if (!lines.empty()) {
    frame.module = profile_.modules.Intern(
        {.kind = ModuleKind::kNamesOnly, .path = kImportedModule});
  } else {
    frame.module = profile_.modules.Intern(
        {.kind = offset == 0 ? ModuleKind::kUnknown : ModuleKind::kFile,
         .path = "[unknown]"});
  }
  frame.offset = FileOffset(offset);
  RestoreUnnamed(profile_, frame);
  Module& module = profile_.modules.Mutable(frame.module);
  if (!lines.empty() && module.name_source.empty())
    module.name_source = "pprof file";
  locations_.Add(fields[LocationField::kId],
                 {std::move(frame), module.in_kernel(), cut});
}

CodeImporter::Cut CodeImporter::FindDropped(SourceLines& lines) {
  for (size_t kept = 0; dropper_ && kept < lines.size(); ++kept) {
    if (!dropper_->Drops(profile_, lines.rbegin()[kept].function)) continue;
    if (kept == 0) return Cut::kItselfAndCallees;
    lines.erase(lines.begin(), lines.end() - kept);
    return Cut::kCallees;
  }
  return Cut::kNothing;
}

// As in pprof, matches at the root are spared, so that no stack ends up empty.
size_t CodeImporter::CountDropped(const std::vector<uint64_t>& location_ids) {
  bool is_past_root = false;
  for (size_t i = location_ids.size(); dropper_ && i-- > 0;) {
    const Cut cut = locations_.At(location_ids[i]).cut;
    if (cut != Cut::kNothing && is_past_root) {
      return cut == Cut::kCallees ? i : i + 1;
    }
    is_past_root |= cut == Cut::kNothing;
  }
  return 0;
}

FrameId CodeImporter::FrameOf(Location& location, bool is_caller) {
  std::optional<FrameId>& id = location.ids[is_caller];
  if (id) return *id;
  Frame frame{location.frame.module, location.frame.offset};
  const FrameNames& names = location.frame.names;
  const Module& module = profile_.modules[frame.module];
  // pprof gives a caller an address within its call instruction. cairn keeps
  // the return address, which is taken to be one byte later.
  if (is_caller && frame.offset != FileOffset()) {
    frame.offset = frame.offset + 1;
    frame.is_return_address = true;
  }
  const auto intern = [&] {
    return profile_.frames.Insert(frame.key(), [&] {
      Frame named = frame;
      named.names = names;
      return named;
    });
  };
  if (!module.build_id.empty()) {
    const auto [known, is_new] = intern();
    if (is_new || profile_.frames[known].names == names)
      return id.emplace(known);
  }
  // Without a build ID, or where the names disagree, one address may stand for
  // different code. So the names become part of the frame's identity.
  const std::string variant = SpellLines(profile_, names) + "@";
  Spend(variant.size());
  frame.variant = profile_.InternString(variant);
  return id.emplace(intern().first);
}

StackId CodeImporter::StackOf(const std::vector<uint64_t>& location_ids) {
  path_.clear();
  // A longer list was not read to its end, so no part of it can be trusted.
  size_t depth = location_ids.size() > kMaxStackDepth ? kMaxStackDepth : 0;
  bool callee_in_kernel = false;
  const size_t dropped = CountDropped(location_ids);
  for (const uint64_t id : absl::MakeSpan(location_ids).subspan(dropped)) {
    Location& location = locations_.At(id);
    depth += std::max<size_t>(1, location.frame.names.lines.size());
    if (depth > kMaxStackDepth) {
      throw Invalid(absl::StrCat("a stack is deeper than the limit of ",
                                 kMaxStackDepth, " frames"));
    }
    // Where the kernel was entered, the address is exact.
    const bool is_caller =
        path_.empty() ? dropped > 0 : callee_in_kernel == location.in_kernel;
    path_.push_back(FrameOf(location, is_caller));
    callee_in_kernel = location.in_kernel;
  }
  StackId stack;
  const uint32_t known_stacks = profile_.stacks.size();
  for (auto frame = path_.rbegin(); frame != path_.rend(); ++frame) {
    stack = profile_.stacks.Intern({stack, *frame});
  }
  // In a view each inlined function is a level of its own, so a stack with more
  // of them than real code has counts as that much deeper.
  constexpr size_t kUsualLines = 4;
  const size_t levels = 1 + depth / (1 + kUsualLines * path_.size());
  Spend((profile_.stacks.size() - known_stacks) * levels *
        TableBudget::kStackBytes);
  return stack;
}

}  // namespace cairn::pprof
