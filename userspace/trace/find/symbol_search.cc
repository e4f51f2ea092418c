#include "userspace/trace/find/symbol_search.h"

#include <fnmatch.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "userspace/base/similar_names.h"
#include "userspace/symbolize/demangle.h"

namespace cairn {
namespace {

using Symbols = std::vector<Symbol>;
using SymbolTest = std::function<bool(const Symbol&)>;

constexpr size_t kMaxCandidates = 12;

size_t FirstOf(absl::string_view symbol,
               std::initializer_list<absl::string_view> marks) {
  size_t first = absl::string_view::npos;
  for (const absl::string_view mark : marks) {
    first = std::min(first, symbol.find(mark));
  }
  return first;
}

// Code split off a function is entered from its middle, not by a call to it.
bool IsFragment(absl::string_view symbol) {
  return FirstOf(symbol, {".cold", ".part.", ".__part.", ".warm"}) !=
         absl::string_view::npos;
}

// The symbol of the function that this is a clone of, or else itself.
absl::string_view Original(absl::string_view symbol) {
  return symbol.substr(
      0, FirstOf(symbol, {".isra.", ".constprop.", ".specialized."}));
}

std::string WithoutSpaces(absl::string_view name) {
  return absl::StrReplaceAll(name, {{" ", ""}});
}

// Also without ABI tags such as [abi:cxx11].
std::string WithoutTemplateArguments(absl::string_view name) {
  std::string plain;
  int depth = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '<' || absl::StartsWith(name.substr(i), "[abi:")) ++depth;
    if (depth == 0) {
      plain.push_back(name[i]);
    } else if (name[i] == '>' || name[i] == ']') {
      --depth;
    }
  }
  return depth == 0 ? plain : std::string(name);
}

bool EndsWithName(const std::string& qualified, const std::string& name) {
  return absl::EndsWith("::" + qualified, "::" + name);
}

// The ways to read a name, the most literal first.
std::vector<SymbolTest> Readings(absl::string_view name) {
  const std::string wanted = WithoutSpaces(absl::StripPrefix(name, "::"));
  const auto demangled = [wanted](const Symbol& symbol) {
    return WithoutSpaces(absl::StrContains(wanted, '(') && wanted.back() != '>'
                             ? DemangleWithParameters(symbol.name)
                             : Demangle(symbol.name));
  };
  uint64_t address = 0;
  if (absl::StartsWith(name, "0x") && absl::SimpleHexAtoi(name, &address)) {
    return {[=](const Symbol& s) { return s.start.value() == address; }};
  }
  return {[=](const Symbol& s) {
            return s.name == name ||
                   (!IsFragment(s.name) && WithoutCloneSuffix(s.name) == name);
          },
          [=](const Symbol& s) {
            return !IsFragment(s.name) &&
                   (demangled(s) == wanted ||
                    WithoutSpaces(Demangle(s.name)) == wanted);
          },
          [=](const Symbol& s) {
            if (IsFragment(s.name)) return false;
            const std::string full = demangled(s);
            return EndsWithName(full, wanted) ||
                   EndsWithName(WithoutTemplateArguments(full), wanted);
          }};
}

// One symbol for each address; old versions only if there is no other.
Symbols Select(const Symbols& symbols, const SymbolTest& test) {
  std::map<ElfAddress, Symbol> by_address;
  std::set<ElfAddress> old_versions;
  for (const Symbol& symbol : symbols) {
    if (!test(symbol)) continue;
    if (symbol.is_old_version) old_versions.insert(symbol.start);
    Symbol& best = by_address.try_emplace(symbol.start, symbol).first->second;
    if (IsBetterAlias(symbol, best)) best = symbol;
  }
  Symbols selected;
  for (const auto& [address, symbol] : by_address) {
    if (!old_versions.contains(address) ||
        old_versions.size() == by_address.size()) {
      selected.push_back(symbol);
    }
  }
  return selected;
}

bool AreOneFunction(const Symbols& symbols) {
  std::set<absl::string_view> names;
  return std::ranges::all_of(symbols, [&](const Symbol& symbol) {
    return Original(symbol.name) == Original(symbols[0].name) &&
           names.insert(symbol.name).second;
  });
}

// Each by a name that picks it alone.
std::string ListCandidates(const Symbols& symbols) {
  const auto label_of = [](const Symbol& symbol) {
    return IsFragment(symbol.name) ? std::string(symbol.name)
                                   : DemangleWithParameters(symbol.name);
  };
  std::multiset<std::string> all;
  for (const Symbol& symbol : symbols) all.insert(label_of(symbol));
  std::vector<std::string> labels;
  for (const Symbol& symbol : symbols) {
    if (labels.size() == kMaxCandidates) {
      labels.push_back(
          absl::StrCat("and ", symbols.size() - labels.size(), " more"));
      break;
    }
    const std::string label = label_of(symbol);
    labels.push_back(all.count(label) == 1
                         ? label
                         : absl::StrCat("0x", absl::Hex(symbol.start.value()),
                                        " (", label, ")"));
  }
  return absl::StrJoin(labels, "; ");
}

// "f" of "ns::F<int>(char)".
std::string BareName(absl::string_view name) {
  const std::string plain = WithoutTemplateArguments(
      absl::StrReplaceAll(name, {{"(anonymous namespace)", ""}}));
  const std::string called = plain.substr(0, plain.find('('));
  return absl::AsciiStrToLower(called.substr(called.rfind(':') + 1));
}

// The closest names, if any is close; in a small file, whatever there is.
Symbols Resembling(const Symbols& symbols, absl::string_view name) {
  const std::string wanted = BareName(Demangle(name));
  const size_t limit = 1 + wanted.size() / 3;
  Symbols all = Select(symbols, [](const Symbol& s) { return s.size > 0; });
  std::multimap<size_t, Symbol> close;
  for (const Symbol& symbol : all) {
    const std::string bare = BareName(Demangle(symbol.name));
    size_t distance = EditDistance(wanted, bare);
    if (absl::StrContains(bare, wanted)) distance = std::min(distance, limit);
    if (distance <= limit) close.emplace(distance, symbol);
  }
  if (close.empty() && all.size() <= 10 * kMaxCandidates) return all;
  Symbols ranked;
  for (const auto& [distance, symbol] : close) ranked.push_back(symbol);
  return ranked;
}

std::vector<EntryPoint> ToEntryPoints(const Symbols& symbols) {
  std::vector<EntryPoint> entries;
  for (const Symbol& symbol : symbols) {
    Linkage linkage = symbol.is_local ? Linkage::kLocal : Linkage::kGlobal;
    if (IsFragment(symbol.name) || Original(symbol.name) != symbol.name) {
      linkage = Linkage::kClone;
    }
    entries.push_back({std::string(symbol.name), symbol.start, linkage});
  }
  return entries;
}

}  // namespace

absl::StatusOr<std::vector<EntryPoint>> FindEntryPoints(
    const std::vector<Symbol>& symbols, absl::string_view name) {
  for (const SymbolTest& reading : Readings(name)) {
    const Symbols found = Select(symbols, reading);
    if (found.empty()) continue;
    if (!AreOneFunction(found)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "'", name, "' is ambiguous; candidates: ", ListCandidates(found)));
    }
    if (!found[0].is_indirect) return ToEntryPoints(found);
    const Symbols variants = Select(symbols, [&](const Symbol& s) {
      return !s.is_indirect &&
             absl::StrContains(s.name, absl::StrCat(name, "_")) &&
             FirstOf(s.name, {"_chk", "ifunc", "resolver"}) ==
                 absl::string_view::npos;
    });
    return absl::InvalidArgumentError(absl::StrCat(
        "'", name,
        "' is an IFUNC, which only picks the code that calls go to; trace that",
        variants.empty() ? " (the file's debug symbols name it)"
                         : "; candidates: " + ListCandidates(variants)));
  }
  if (absl::StrContains(name, '*')) {
    const std::string pattern(name);
    const Symbols found = Select(symbols, [&](const Symbol& s) {
      return !IsFragment(s.name) && !s.is_indirect &&
             fnmatch(pattern.c_str(), Demangle(s.name).c_str(), 0) == 0;
    });
    if (!found.empty()) return ToEntryPoints(found);
  }
  const Symbols close = Resembling(symbols, name);
  return absl::NotFoundError(absl::StrCat(
      "no function '", name, "'",
      close.empty() ? "" : "; candidates: " + ListCandidates(close)));
}

}  // namespace cairn
