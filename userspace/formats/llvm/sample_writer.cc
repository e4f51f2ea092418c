#include "userspace/formats/llvm/sample_writer.h"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"

namespace cairn {
namespace {

// Lines from the function's declaration, and a base discriminator.
using LineKey = std::pair<uint16_t, uint32_t>;

// A function, or one place where it was inlined.
struct FunctionBody {
  uint64_t total = 0;
  std::map<LineKey, uint64_t> lines;
  std::map<std::pair<LineKey, std::string>, std::unique_ptr<FunctionBody>>
      inlined;
};

LineKey KeyOf(const Profile& profile, const SourceLine& line) {
  return {line.line - profile.functions[line.function].declaration_line,
          BaseDiscriminator(line.discriminator)};
}

// Any other first character means something else to LLVM's parser.
bool IsWritableName(const std::string& name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         !absl::StrContains(" [#!", name[0]);
}

bool AddLeaf(const Profile& profile, const BinarySamples::Leaf& leaf,
             std::map<std::string, FunctionBody>& functions) {
  const SourceLines& lines = leaf.frame->names.lines;
  std::vector<std::string> names;
  names.reserve(lines.size());
  for (const SourceLine& line : lines) {
    names.push_back(CompilerNameOf(profile, line.function));
  }
  if (names.empty() || !std::ranges::all_of(names, IsWritableName))
    return false;

  FunctionBody* body = &functions[names.back()];
  for (size_t i = lines.size() - 1; i > 0; --i) {
    body->total += leaf.count;
    auto& callee = body->inlined[{KeyOf(profile, lines[i]), names[i - 1]}];
    if (!callee) callee = std::make_unique<FunctionBody>();
    body = callee.get();
  }
  body->total += leaf.count;
  body->lines[KeyOf(profile, lines[0])] += leaf.count;
  return true;
}

void AppendBody(const FunctionBody& body, size_t depth, std::string& out) {
  const auto begin_line = [&](LineKey key) {
    absl::StrAppend(&out.append(depth, ' '), key.first);
    if (key.second != 0) absl::StrAppend(&out, ".", key.second);
  };
  for (const auto& [key, count] : body.lines) {
    begin_line(key);
    absl::StrAppend(&out, ": ", count, "\n");
  }
  for (const auto& [call, callee] : body.inlined) {
    begin_line(call.first);
    absl::StrAppend(&out, ": ", call.second, ":", callee->total, "\n");
    AppendBody(*callee, depth + 1, out);
  }
}

// Callers count as evidence too, since few addresses may have been sampled.
void WarnOfMissingDebugInfo(const BinarySamples& samples,
                            const WarningSink& warn) {
  const Profile& profile = samples.profile;
  bool has_lines = false;
  bool has_declarations = false;
  bool has_discriminators = false;
  for (const Frame& frame : profile.frames) {
    if (frame.module != samples.module) continue;
    for (const SourceLine& line : frame.names.lines) {
      has_lines |= line.line != 0;
      has_declarations |=
          profile.functions[line.function].declaration_line != 0;
      has_discriminators |= line.discriminator != 0;
    }
  }
  const char* lack = nullptr;
  if (!has_lines) {
    lack = " has no debug information, so counts are by function alone";
  } else if (!has_declarations) {
    lack =
        "'s debug information has no declaration lines, so no line will match";
  } else if (!has_discriminators) {
    lack =
        "'s debug information has no discriminators where it was sampled, so "
        "branches within a line look alike";
  } else {
    return;
  }
  warn(absl::StrCat(samples.name, lack,
                    "; build it with clang -g -fdebug-info-for-profiling"));
}

}  // namespace

uint32_t BaseDiscriminator(uint32_t dwarf) {
  if ((dwarf & 1) != 0) return 0;
  const uint32_t field = dwarf >> 1;
  return (field & 0x1f) | ((field & 0x20) == 0 ? 0 : field >> 1 & 0xfe0);
}

absl::Status WriteLlvmSample(const BinarySamples& samples,
                             const WarningSink& warn, ByteSink& sink) {
  std::map<std::string, FunctionBody> functions;
  uint64_t left_out = 0;
  for (const BinarySamples::Leaf& leaf : samples.leaves) {
    if (!AddLeaf(samples.profile, leaf, functions)) left_out += leaf.count;
  }
  RETURN_IF_ERROR(
      samples.ReportLeftOut(left_out, "has no function name", warn));
  WarnOfMissingDebugInfo(samples, warn);

  std::string out;
  const BuildId& id = samples.profile.modules[samples.module].build_id;
  if (!id.empty()) out = "# build-id " + ToPrintable(id.ToString()) + "\n";
  for (const auto& [name, body] : functions) {
    // Samples cannot tell how often a function was entered.
    absl::StrAppend(&out, name, ":", body.total, ":0\n");
    AppendBody(body, 1, out);
  }
  return sink.Write(out);
}

}  // namespace cairn
