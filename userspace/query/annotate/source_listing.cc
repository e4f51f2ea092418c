#include "userspace/query/annotate/source_listing.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/query/annotate/function_extent.h"
#include "userspace/query/annotate/short_names.h"

namespace cairn {
namespace {

constexpr size_t kInlinedLinesListed = 10;
// Enough for most functions to be shown whole.
constexpr uint32_t kUsualContext = 50;
constexpr size_t kNumberColumns = ShareColumns::kCount + 1;

using AmountsByLine = std::map<uint32_t, FunctionAmounts>;

bool IsKnown(const SourceLine& line) {
  return line.file != StringId() && line.line != 0;
}

std::string CureForNoLines(const Module& module) {
  constexpr char kOrAsm[] = ", or see its instructions with --asm";
  if (IsLanguageModule(module)) return "its runtime keeps none for it";
  if (module.kind == ModuleKind::kFile) {
    return absl::StrCat("build ", module.basename(),
                        " with -g, give --debug-dir its debug file", kOrAsm);
  }
  if (module.kind == ModuleKind::kVdso) {
    return absl::StrCat("give --debug-dir the vDSO's debug file", kOrAsm);
  }
  if (module.kind == ModuleKind::kKernel) {
    return "give --debug-dir the folder of this kernel's vmlinux";
  }
  if (module.kind == ModuleKind::kNamesOnly) {
    return "the profile has names alone, so use the raw one that 'cairn "
           "record' writes";
  }
  return "cairn reads none for JIT code, BPF programs and kernel modules, but "
         "'cairn report --callers' shows what leads there";
}

class SourceLister {
 public:
  SourceLister(const Profile& profile, const SampledFunction& function,
               const ShareColumns& shares, std::optional<uint32_t> context,
               SourceFiles& sources)
      : profile_(profile),
        function_(function),
        shares_(shares),
        context_(context),
        sources_(sources) {}

  absl::StatusOr<std::string> ListOwnLines() {
    std::map<StringId, AmountsByLine> files;
    for (const auto& [place, amounts] : function_.SumBy([&](Site site) {
           const SourceLine line = LineAt(profile_, site);
           return IsKnown(line) ? std::pair(line.file, line.line)
                                : std::pair(StringId(), 0U);
         })) {
      files[place.first][place.second] = amounts;
    }
    const auto lineless = files.extract(StringId());
    if (files.empty()) {
      return absl::NotFoundError(
          absl::StrCat("'", function_.name, "' has no source lines; ",
                       CureForNoLines(profile_.modules[function_.module])));
    }
    // Macros, #include and #line can put its lines in further files.
    std::string text;
    if (const auto own = files.extract(function_.file)) {
      text = ListFile(own.key(), own.mapped());
    }
    for (const auto& [file, lines] : files) text += ListFile(file, lines);
    if (lineless) {
      absl::StrAppend(&text, "\n",
                      FormatTable({shares_.Titles({"SOURCE"}),
                                   shares_.Row(lineless.mapped()[0],
                                               {"[code that has no line]"})},
                                  ShareColumns::kCount));
    }
    return text;
  }

  // An inlined call's time counts at the line of the call. This tells which of
  // the callee's own lines took it.
  std::string ListInlinedLines() {
    // The line of the call, and the innermost function's name, file and line.
    using Place = std::tuple<uint32_t, std::string, StringId, uint32_t>;
    std::vector<std::pair<Place, FunctionAmounts>> places;
    for (const auto& [place, amounts] :
         function_.SumBy([&](Site site) -> std::optional<Place> {
           const SourceLine inner = LineAt(profile_, {site.frame, 0});
           if (site.level == 0 || !IsKnown(inner)) return std::nullopt;
           return Place(LineAt(profile_, site).line,
                        NameOfFunction(profile_, inner.function), inner.file,
                        inner.line);
         })) {
      if (place && amounts.self > 0) places.emplace_back(*place, amounts);
    }
    if (places.empty()) return "";
    std::ranges::sort(places, [](const auto& a, const auto& b) {
      return std::tie(b.second.self, a.first) <
             std::tie(a.second.self, b.first);
    });
    places.resize(std::min(places.size(), kInlinedLinesListed));

    std::vector<TextRow> rows = {
        shares_.Titles({"LINE", "INLINED THERE", "SOURCE"})};
    for (const auto& [place, amounts] : places) {
      const auto& [call_line, name, file, line] = place;
      const std::string path(profile_.text(file));
      const std::string code =
          sources_.LineOfCode(function_.module, path, line);
      rows.push_back(shares_.Row(
          amounts, {call_line == 0 ? "?" : absl::StrCat(call_line),
                    absl::StrCat(WithoutTemplateArguments(name), " (",
                                 ShortPlace(path, line), ")"),
                    std::string(absl::StripLeadingAsciiWhitespace(code))}));
    }
    return "\nThe hottest inlined code, which the lines above include\n" +
           FormatTable(rows, kNumberColumns);
  }

 private:
  std::string ListFile(StringId name, const AmountsByLine& sampled) {
    const std::string path =
        sources_.PathOf(function_.module, function_.name, profile_.text(name));
    const SourceFile* file = sources_.Find(function_.module, path);
    AmountsByLine shown = sampled;
    if (file != nullptr) {
      for (const uint32_t number :
           LinesAround(sampled, file->text, name == function_.file)) {
        shown.try_emplace(number);
      }
    }
    std::vector<TextRow> rows = {shares_.Titles({"LINE", "SOURCE"})};
    uint32_t previous = shown.begin()->first - 1;
    for (const auto& [number, amounts] : shown) {
      if (file != nullptr && number != previous + 1) {
        rows.push_back(ShareColumns::Blank({"…", ""}));
      }
      previous = number;
      rows.push_back(shares_.Row(
          amounts, {absl::StrCat(number),
                    sources_.LineOfCode(function_.module, path, number)}));
    }
    return absl::StrCat(
        "\n", ToPrintable(file != nullptr ? file->path : path + " (not read)"),
        "\n", FormatTable(rows, kNumberColumns));
  }

  // The lines of `text` that are shown beside the sampled ones.
  std::set<uint32_t> LinesAround(const AmountsByLine& sampled,
                                 const SourceText& text, bool is_own) const {
    std::set<uint32_t> lines;
    const auto end = sampled.upper_bound(text.line_count());
    if (end == sampled.begin()) return lines;
    const uint32_t last = std::prev(end)->first;
    // A sampled line before the declaration is a macro's, or a template's.
    const auto body = is_own ? sampled.lower_bound(function_.declaration_line)
                             : sampled.end();
    LineRange extent = {1, 0};
    if (body != sampled.end() && body->first <= last) {
      extent = FunctionExtent(text, function_.name, function_.declaration_line,
                              {body->first, last});
    }
    if (!context_ && extent.first <= extent.last)
      lines = {extent.first, extent.last};
    uint32_t done = 0;
    for (auto line = sampled.begin(); line != end; ++line) {
      const uint32_t number = line->first;
      const bool is_in_body = number >= extent.first && number <= extent.last;
      LineRange near =
          Widen(text, {number, number},
                context_.value_or(is_in_body ? kUsualContext : kNeighbours));
      if (is_in_body) {
        near = {std::max(near.first, extent.first),
                std::min(near.last, extent.last)};
      }
      for (done = std::max(done, near.first - 1); done < near.last;)
        lines.insert(++done);
    }
    return lines;
  }

  const Profile& profile_;
  const SampledFunction& function_;
  const ShareColumns& shares_;
  const std::optional<uint32_t> context_;
  SourceFiles& sources_;
};

}  // namespace

absl::StatusOr<std::string> ListSource(const Profile& profile,
                                       const SampledFunction& function,
                                       const ShareColumns& shares,
                                       std::optional<uint32_t> context,
                                       SourceFiles& sources) {
  SourceLister lister(profile, function, shares, context, sources);
  absl::StatusOr<std::string> text = lister.ListOwnLines();
  if (text.ok()) *text += lister.ListInlinedLines();
  return text;
}

}  // namespace cairn
