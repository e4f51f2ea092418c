#include "userspace/query/annotate/sampled_function.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/query/tables/find_function.h"

namespace cairn {
namespace {

// What tables tell functions apart by: the name, and for a language function
// its file's base name.
using TableName = std::pair<std::string, std::string>;

absl::StatusOr<std::set<TableName>> ChooseNames(const Profile& profile,
                                                const View& view,
                                                const std::string& asked) {
  const CallTree tree = BuildCallTree({&profile}, view);
  const std::vector<uint64_t> self =
      tree.SelfAmounts(profile, Measure(profile, view.metric));
  ASSIGN_OR_RETURN(const std::vector<bool> chosen,
                   FindFunction(tree, SumByFunction(tree, self), asked));
  std::set<TableName> names;
  for (size_t i = 0; i < chosen.size(); ++i) {
    const CallTree::Name& name = tree.names[i];
    if (!chosen[i]) continue;
    names.emplace(name.function(), name.file.empty() ? "" : name.module);
  }
  return names;
}

// Sorts the frames that have a wanted name into functions, and then gives each
// function the stacks that pass through it.
class FunctionCollector {
 public:
  FunctionCollector(const Profile& profile, std::set<TableName> wanted)
      : profile_(profile),
        wanted_(std::move(wanted)),
        matches_(profile.frames.size()) {
    for (uint32_t i = 0; i < profile.frames.size(); ++i) AddFrame(FrameId(i));
  }

  void AddStack(StackId stack, uint64_t amount) {
    std::map<size_t, Visit> visits;
    bool is_leaf = true;
    bool has_passed_language = false;
    for (const FrameId frame : profile_.FramesOf(stack)) {
      const bool is_language = IsLanguageFrame(profile_, frame);
      const bool is_self = is_leaf || (is_language && !has_passed_language);
      for (const auto& [index, level] : matches_[frame.value()]) {
        const auto [visit, is_first] =
            visits.try_emplace(index, Visit{{}, amount, is_self});
        visit->second.sites.push_back({frame, level});
        if (is_first && is_self && (level > 0 || !is_leaf)) {
          functions_[index].self_in_others += amount;
        }
      }
      is_leaf = false;
      has_passed_language |= is_language && !IsStub(frame);
    }
    for (auto& [index, visit] : visits) {
      SampledFunction& function = functions_[index];
      function.amounts.total += amount;
      if (visit.is_self) function.amounts.self += amount;
      function.visits.push_back(std::move(visit));
    }
  }

  std::vector<SampledFunction> Take() && {
    std::erase_if(functions_, [](const SampledFunction& function) {
      return function.visits.empty();
    });
    std::ranges::sort(functions_, {}, [&](const SampledFunction& function) {
      return std::tuple(~function.amounts.total, profile_.text(function.file),
                        function.declaration_line);
    });
    return std::move(functions_);
  }

 private:
  struct Match {
    size_t function;  // An index into functions_.
    uint32_t level;
  };

  // Such as "[StubRoutines]": a virtual machine's native code, with no source.
  bool IsStub(FrameId id) const {
    const SourceLines& lines = profile_.frames[id].names.lines;
    return !lines.empty() && lines[0].line == 0 &&
           absl::StartsWith(
               profile_.text(profile_.functions[lines[0].function].name), "[");
  }

  void AddFrame(FrameId id) {
    const Frame& frame = profile_.frames[id];
    if (frame.names.lines.empty()) {
      AddIfWanted({id, 0}, {NameOfUnnamedFrame(profile_, frame), frame.module});
    }
    for (uint32_t level = 0; level < frame.names.lines.size(); ++level) {
      const FunctionId function_id = frame.names.lines[level].function;
      const Function& function = profile_.functions[function_id];
      AddIfWanted({id, level},
                  {NameOfFunction(profile_, function_id), frame.module,
                   function.file, function.declaration_line});
    }
  }

  void AddIfWanted(Site site, SampledFunction function) {
    const bool is_language = IsLanguageFrame(profile_, site.frame);
    const absl::string_view file =
        is_language ? profile_.text(function.file) : "";
    if (!wanted_.contains(
            {function.name, ToPrintable(file.substr(file.rfind('/') + 1))})) {
      return;
    }
    const auto [known, is_new] = indexes_.try_emplace(
        std::tuple(function.name, function.module, function.file,
                   function.declaration_line),
        functions_.size());
    if (is_new) functions_.push_back(std::move(function));
    matches_[site.frame.value()].push_back({known->second, site.level});
  }

  const Profile& profile_;
  const std::set<TableName> wanted_;
  std::vector<std::vector<Match>> matches_;  // By frame.
  std::vector<SampledFunction> functions_;
  std::map<std::tuple<std::string, ModuleId, StringId, uint32_t>, size_t>
      indexes_;
};

// The tables keep the functions of stacks that are not shown.
bool IsHidden(const Profile& profile, const std::string& name) {
  return std::ranges::any_of(profile.functions, [&](const Function& function) {
    return profile.text(function.name) == name;
  });
}

}  // namespace

absl::StatusOr<std::vector<SampledFunction>> FindSampledFunctions(
    const Profile& profile, const View& view, const std::string& asked) {
  absl::StatusOr<std::set<TableName>> names = ChooseNames(profile, view, asked);
  if (!names.ok() && IsHidden(profile, asked)) {
    return absl::NotFoundError(absl::StrCat(
        "'", asked, "' is in none of the stacks that are shown; try ",
        HasLanguageFrames(profile) ? "--frames native, " : "",
        "another --metric or fewer filters"));
  }
  RETURN_IF_ERROR(names.status());

  const Measure measure(profile, view.metric);
  std::map<StackId, uint64_t> stacks;
  for (const Sample& sample : profile.samples) {
    const uint64_t amount = measure.AmountOf(sample);
    if (amount > 0) stacks[sample.stack] += amount;
  }
  FunctionCollector collector(profile, *std::move(names));
  for (const auto& [stack, amount] : stacks) collector.AddStack(stack, amount);
  std::vector<SampledFunction> functions = std::move(collector).Take();
  if (functions.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "'", asked, "' is no function; 'cairn report --top 0' lists all"));
  }
  return functions;
}

SourceLine LineAt(const Profile& profile, Site site) {
  const SourceLines& lines = profile.frames[site.frame].names.lines;
  return lines.empty() ? SourceLine() : lines[site.level];
}

}  // namespace cairn
