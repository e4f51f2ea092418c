#include "userspace/profile/views/name_table.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace {

Role RoleOfModule(const Module& module, Role otherwise) {
  if (module.in_kernel()) return Role::kKernel;
  return module.kind == ModuleKind::kJit ? Role::kJit : otherwise;
}

absl::string_view Annotation(Role role) {
  switch (role) {
    case Role::kKernel:
      return "_[k]";
    case Role::kJit:
      return "_[j]";
    case Role::kInlined:
      return "_[i]";
    default:
      return "";
  }
}

// Imported names may have been annotated by the tool that wrote them.
Role RoleOfAnnotatedName(absl::string_view name) {
  for (const Role role : {Role::kKernel, Role::kJit, Role::kInlined}) {
    if (absl::EndsWith(name, Annotation(role))) return role;
  }
  return Role::kUser;
}

std::string BaseName(absl::string_view path) {
  return ToPrintable(path.substr(path.rfind('/') + 1));
}

std::string PlaceOfCode(const Module& module) {
  const bool has_code = module.kind != ModuleKind::kNamesOnly &&
                        module.kind != ModuleKind::kUnknown;
  return has_code ? ToPrintable(module.basename()) : "";
}

std::string PlaceInSource(const Profile& profile, const SourceLine& line) {
  const absl::string_view file = profile.text(line.file);
  if (file.empty() || line.line == 0) return "";
  return absl::StrCat(" (", BaseName(file), ":", line.line, ")");
}

}  // namespace

uint32_t NameTable::Add(std::string function, absl::string_view suffix,
                        absl::string_view module) {
  Entry entry;
  entry.function_length = function.size();
  entry.text = std::move(function.append(suffix.data(), suffix.size()));
  if (spelling_ == Spelling::kFolded)
    std::ranges::replace(entry.text, ';', ':');
  const EntryId id = entries_.Intern(std::move(entry));
  std::string& known = entries_.Mutable(id).module;
  if (!module.empty() && known != module) {
    known = known.empty() ? std::string(module) : kSeveralModules;
  }
  return id.value();
}

TreeStep NameTable::AddLanguageFrame(const Profile& profile,
                                     const Frame& frame) {
  const SourceLine& line = frame.names.lines.back();
  const Function& function = profile.functions[line.function];
  const std::string name = NameOfFunction(profile, line.function);
  const std::string suffix = view_.lines ? PlaceInSource(profile, line) : "";
  const absl::string_view file = profile.text(function.file);
  if (BaseName(file).empty() || spelling_ == Spelling::kFolded) {
    return {Add(name, suffix, ""), IsLanguageCut(profile, frame)
                                       ? Role::kStopMarker
                                       : Role::kLanguage};
  }
  const Entry entry{
      {.text = name + suffix,
       .module = BaseName(file),
       .function_length = static_cast<uint32_t>(name.size()),
       .file = ToPrintable(file),
       .line = suffix.empty() ? function.declaration_line : line.line}};
  const EntryId id = entries_.Intern(entry);
  Entry& known = entries_.Mutable(id);
  if (known.file != entry.file) known.file = entry.module;
  if (known.line != entry.line) known.line = 0;
  return {id.value(), Role::kLanguage};
}

TreeStep NameTable::AddModuleOf(const Profile& profile, const Frame& frame) {
  const Module& module = profile.modules[frame.module];
  if (!IsLanguageModule(module) || frame.names.lines.empty()) {
    const std::string place = PlaceOfCode(module);
    return {Add(place.empty() ? "[unknown]" : place, "", place),
            RoleOfModule(module, Role::kUser)};
  }
  const absl::string_view file =
      profile.text(profile.functions[frame.names.lines.back().function].file);
  const std::string name = BaseName(file.empty() ? module.path : file);
  const Entry entry{
      {name, name, static_cast<uint32_t>(name.size()), ToPrintable(file)}};
  return {entries_.Intern(entry).value(),
          IsLanguageCut(profile, frame) ? Role::kStopMarker : Role::kLanguage};
}

NameTable::Steps NameTable::AddFrame(const Profile& profile,
                                     const Frame& frame) {
  const Module& module = profile.modules[frame.module];
  if (view_.modules) return {AddModuleOf(profile, frame)};
  if (IsLanguageModule(module) && !frame.names.lines.empty()) {
    return {AddLanguageFrame(profile, frame)};
  }
  const std::string place = PlaceOfCode(module);
  Steps steps;
  const auto add = [&](std::string name, std::string suffix, Role role) {
    if (const Role given = RoleOfAnnotatedName(name); given != Role::kUser) {
      role = given;
    } else if (view_.annotate) {
      absl::StrAppend(&suffix, Annotation(role));
    }
    steps.push_back({Add(std::move(name), suffix, place), role});
  };

  const SourceLines& lines = frame.names.lines;
  if (lines.empty()) {
    add(NameOfUnnamedFrame(profile, frame), "",
        RoleOfModule(module, Role::kUnnamed));
  }
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    const bool is_inlined = line != lines.rbegin() && !module.in_kernel();
    add(NameOfFunction(profile, line->function),
        view_.lines ? PlaceInSource(profile, *line) : "",
        is_inlined ? Role::kInlined : RoleOfModule(module, Role::kUser));
  }
  return steps;
}

std::vector<uint32_t> NameTable::Sort(std::vector<CallTree::Name>& sorted) && {
  std::vector<uint32_t> order(entries_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](uint32_t a, uint32_t b) {
    const int by_text = text(a).compare(text(b));
    return by_text != 0
               ? by_text < 0
               : entries_[EntryId(a)].key() < entries_[EntryId(b)].key();
  });
  std::vector<uint32_t> places(order.size());
  sorted.reserve(order.size());
  for (const uint32_t name : order) {
    places[name] = sorted.size();
    sorted.push_back(std::move(entries_.Mutable(EntryId(name))));
  }
  return places;
}

}  // namespace cairn
