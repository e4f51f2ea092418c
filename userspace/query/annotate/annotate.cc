#include "userspace/query/annotate/annotate.h"

#include <map>
#include <memory>

#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/profile/language_frames.h"
#include "userspace/query/annotate/instruction_listing.h"
#include "userspace/query/annotate/sampled_function.h"
#include "userspace/query/annotate/source_listing.h"

namespace cairn {
namespace {

class Annotator {
 public:
  Annotator(const Profile& profile, const View& view,
            const AnnotateOptions& options)
      : profile_(profile),
        options_(options),
        measure_(profile, view.metric),
        sources_(profile, options.source_dirs, options.debug_dirs),
        finder_(options.debug_dirs, options.messages.warn,
                options.messages.note) {
    for (const Sample& sample : profile.samples) {
      whole_ += measure_.AmountOf(sample);
    }
  }

  absl::StatusOr<std::string> List(const SampledFunction& function) {
    const ShareColumns shares(measure_, function.amounts);
    ASSIGN_OR_RETURN(const std::string listing,
                     options_.instructions
                         ? WithInstructions(function, shares)
                         : ListSource(profile_, function, shares,
                                      options_.context, sources_));
    return Heading(function) + listing;
  }

  void ReportSources() const { sources_.Report(options_.messages.warn); }

 private:
  absl::StatusOr<std::string> WithInstructions(const SampledFunction& function,
                                               const ShareColumns& shares) {
    const auto [binary, is_new] = binaries_.try_emplace(function.module);
    if (is_new) {
      binary->second = RecordedBinary::Open(profile_.modules[function.module],
                                            finder_, options_.messages.warn);
    }
    absl::StatusOr<std::string> listing =
        binary->second.ok()
            ? ListInstructions(profile_, function, shares, options_.context,
                               **binary->second, sources_)
            : binary->second.status();
    RETURN_IF_ERROR(
        WithContext(listing.status(),
                    absl::StrCat("cannot disassemble '", function.name, "'")));
    return listing;
  }

  // Says what the shares below it are shares of.
  std::string Heading(const SampledFunction& function) const {
    const Module& module = profile_.modules[function.module];
    const auto describe = [&](uint64_t amount, absl::string_view where) {
      return absl::StrCat(measure_.FormatWithUnit(amount), " ", where, ", ",
                          FormatShare(amount, whole_), " of all");
    };
    std::string self = describe(function.amounts.self, "in its own code");
    if (function.self_in_others > 0) {
      absl::StrAppend(&self, ", with ",
                      measure_.Format(function.self_in_others), " in ",
                      IsLanguageModule(module) ? "native code that it calls"
                                               : "code inlined into it");
    }
    return absl::StrCat(function.name, " in ", ToPrintable(module.basename()),
                        "\nSELF is of ", self, "\nTOTAL is of ",
                        describe(function.amounts.total, "with its callees"),
                        "\n");
  }

  const Profile& profile_;
  const AnnotateOptions& options_;
  const Measure measure_;
  uint64_t whole_ = 0;
  SourceFiles sources_;
  DebugFinder finder_;
  std::map<ModuleId, absl::StatusOr<std::unique_ptr<RecordedBinary>>> binaries_;
};

}  // namespace

absl::StatusOr<std::string> Annotate(const Profile& profile, const View& view,
                                     const std::string& asked,
                                     const AnnotateOptions& options) {
  ASSIGN_OR_RETURN(const std::vector<SampledFunction> functions,
                   FindSampledFunctions(profile, view, asked));
  Annotator annotator(profile, view, options);
  std::string text;
  std::vector<absl::Status> failures;
  size_t listed = 0;
  for (const SampledFunction& function : functions) {
    if (listed == options.most_functions) break;
    if (const auto listing = annotator.List(function); listing.ok()) {
      absl::StrAppend(&text, listed++ == 0 ? "" : "\n", *listing);
    } else {
      failures.push_back(listing.status());
    }
  }
  if (listed == 0) return failures[0];

  annotator.ReportSources();
  if (!failures.empty()) {
    options.messages.warn(absl::StrCat(
        "left out ", Counted(failures.size(), "function", "functions"),
        " of this name: ", failures[0].message()));
  }
  if (const size_t rest = functions.size() - listed - failures.size();
      rest > 0) {
    options.messages.warn(absl::StrCat(
        "left out ", Counted(rest, "lighter function", "lighter functions"),
        " of this name; --top 0 lists all"));
  }
  return text;
}

}  // namespace cairn
