#include "userspace/symbolize/code_names.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/symbolize/demangle.h"

namespace cairn {

CodeNames CodeNames::Plain(std::string name) {
  return {.lines = {{.name = std::move(name)}}};
}

CodeNames CodeNames::OfSymbol(absl::string_view symbol, uint32_t offset,
                              bool is_local) {
  return {{{Demangle(symbol), std::string(WithoutCloneSuffix(symbol))}},
          std::string(symbol),
          offset,
          is_local};
}

bool CodeNames::AddDwarf(InlineChain chain) {
  SourceFrame& outermost = chain.back();
  // DWARF has a C function's private name, and its symbol the public one.
  const bool symbol_is_better =
      !lines.empty() && !IsMangled(outermost.linkage_name);
  for (SourceFrame& frame : chain) {
    if (IsMangled(frame.linkage_name) || frame.name.empty()) {
      frame.name = Demangle(frame.linkage_name);
    }
  }
  if (symbol_is_better) {
    outermost.name = lines[0].name;
    if (outermost.linkage_name.empty() || IsMangled(symbol)) {
      outermost.linkage_name = lines[0].linkage_name;
    }
  }
  if (outermost.name.empty()) return false;
  // A chain with a gap would show a call that was never made.
  const auto gap =
      std::ranges::find(chain.rbegin(), chain.rend(), "", &SourceFrame::name);
  chain.erase(chain.begin(), gap.base());
  lines = std::move(chain);
  return true;
}

void CodeNames::ShowAsFolded(std::string name) {
  lines.erase(lines.begin(), lines.end() - 1);
  lines[0].name = std::move(name);
}

void Credit(Module& module, const NameSources& sources) {
  std::string& list = module.name_source;
  for (const std::string& source : sources) {
    if (absl::StrContains(list + ", ", source + ", ")) continue;
    absl::StrAppend(&list, list.empty() ? "" : ", ", source);
  }
}

bool LacksSource(const FrameNames& names) {
  return names.lines.size() < 2 &&
         (names.lines.empty() || names.lines[0].file == StringId());
}

FrameNames InternNames(Profile& profile, const CodeNames& names) {
  FrameNames interned = {.symbol = profile.InternString(names.symbol),
                         .offset_in_symbol = names.offset_in_symbol,
                         .symbol_is_local = names.symbol_is_local};
  interned.lines.reserve(names.lines.size());
  for (const SourceFrame& source : names.lines) {
    const Function function{profile.InternString(source.name),
                            profile.InternString(source.linkage_name),
                            profile.InternString(source.declaration_file),
                            source.declaration_line};
    interned.lines.push_back({profile.functions.Intern(function),
                              profile.InternString(source.file), source.line,
                              source.discriminator});
  }
  return interned;
}

bool Improve(Profile& profile, FrameId frame, FrameNames names) {
  FrameNames& own = profile.frames.Mutable(frame).names;
  if (own.lines.empty() &&
      (!names.lines.empty() || names.offset_in_symbol != 0)) {
    own.offset_in_symbol = names.offset_in_symbol;
  }
  if (names.lines.empty() || !LacksSource(own)) return false;
  if (!own.lines.empty() && LacksSource(names)) return false;
  if (names.symbol == StringId()) {
    own.lines = std::move(names.lines);
  } else {
    own = std::move(names);
  }
  return true;
}

}  // namespace cairn
