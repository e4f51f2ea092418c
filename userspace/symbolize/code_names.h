#ifndef CAIRN_USERSPACE_SYMBOLIZE_CODE_NAMES_H_
#define CAIRN_USERSPACE_SYMBOLIZE_CODE_NAMES_H_

#include <cstdint>
#include <set>
#include <string>

#include "userspace/elf/source_frame.h"
#include "userspace/profile/profile.h"

namespace cairn {

// FrameNames apart from any profile.
struct CodeNames {
  InlineChain lines;
  std::string symbol;
  uint32_t offset_in_symbol = 0;
  bool symbol_is_local = false;

  // For code of which a name is all that is known.
  static CodeNames Plain(std::string name);
  static CodeNames OfSymbol(absl::string_view symbol, uint32_t offset,
                            bool is_local);

  // Joins DWARF's chain to the symbol's name, if any. False if the function
  // that holds the code still has no name.
  bool AddDwarf(InlineChain chain);
  // For code that several functions share. What was inlined into one of them
  // is dropped, since it may never have run. The symbol and the linkage name
  // stay, for compilers.
  void ShowAsFolded(std::string name);
};

// Such as "symtab" or "DWARF in /path/file.debug".
using NameSources = std::set<std::string>;

// Adds to Module::name_source those that it does not list yet.
void Credit(Module& module, const NameSources& sources);

// Whether a source could still add to these names.
bool LacksSource(const FrameNames& names);

FrameNames InternNames(Profile& profile, const CodeNames& names);

// Gives the frame these names if they say more than those that it has. False
// also if all that it gained is the start of its unnamed function.
bool Improve(Profile& profile, FrameId frame, FrameNames names);
inline bool Improve(Profile& profile, FrameId frame, const CodeNames& names) {
  return Improve(profile, frame, InternNames(profile, names));
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_CODE_NAMES_H_
