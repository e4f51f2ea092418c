// Perl 5 with threads. Its walker is in bpf/runtimes/perl/.

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "bpf/runtimes/perl/layouts.h"
#include "bpf/runtimes/perl/state.h"
#include "re2/re2.h"
#include "userspace/base/byte_reader.h"
#include "userspace/elf/exported_symbol.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {
namespace {

// Ops that are worth a frame, as another language's built-in functions are.
constexpr absl::string_view kBuiltInOps[] = {
    "backtick", "crypt",   "entereval", "fork",     "ftis",    "ftrread",
    "glob",     "index",   "join",      "lc",       "match",   "open",
    "pack",     "print",   "prtf",      "readline", "regcomp", "repeat",
    "require",  "reverse", "select",    "sleep",    "sort",    "splice",
    "split",    "sprintf", "sselect",   "stat",     "subst",   "substr",
    "sys*",     "trans",   "uc",        "unpack",   "wait*"};

constexpr absl::string_view kPerlDispatch[] = {
    "Perl_runops_*", "S_docatch", "Perl_rpp_invoke_xs", "Perl_xs_wrap",
    "Perl_call_sv", "Perl_call_method", "Perl_call_pv", "Perl_call_argv",
    "S_sortcv*",
    // Operators and variables, which may be methods.
    "Perl_amagic_call", "Perl_try_amagic_*", "Perl_magic_methcall",
    "S_magic_methcall1", "S_magic_methpack", "Perl_tied_method"};

// A name is followed by a 0 and by flags, which tell UTF-8 from Latin-1.
std::string NameOfKey(const Definition::Part& key) {
  if (key.is_cut || key.bytes.size() < 2) return TextOf(key);
  const absl::string_view name = key.bytes.substr(0, key.bytes.size() - 2);
  if ((key.bytes.back() & 1) != 0) return std::string(name);
  std::string text;
  for (const uint8_t character : name) {
    utf8::unchecked::append(character, std::back_inserter(text));
  }
  return text;
}

std::string PerlName(const Definition& definition) {
  switch (definition.traits) {
    case PERL_PROGRAM:
      return "(main)";
    case PERL_REQUIRED_FILE:
      return "(require)";
    case PERL_EVALUATED_STRING:
      return "(eval)";
    case PERL_LEXICAL_SUB:
      return NameOfKey(definition.name);
    default:
      if (definition.owner.is_cut && definition.owner.bytes.empty())
        return NameOfKey(definition.name);
      // So Perl spells a package that is gone.
      return absl::StrCat(definition.owner.bytes.empty()
                              ? "__ANON__"
                              : NameOfKey(definition.owner),
                          "::", NameOfKey(definition.name));
  }
}

// The walker takes the first layout that fits, and versions may have equal
// ones.
std::bitset<256> VariantsLike(const cairn_perl_layout& layout) {
  constexpr size_t kAfterVersion = offsetof(cairn_perl_layout, stack_top);
  std::bitset<256> variants;
  for (size_t i = 0; i < CAIRN_PERL_LAYOUTS; ++i) {
    variants[i] =
        std::memcmp(&cairn_perl_layouts[i].stack_top, &layout.stack_top,
                    sizeof(layout) - kAfterVersion) == 0;
  }
  return variants;
}

std::string KnownPerls() {
  return absl::StrJoin(cairn_perl_layouts, ", ",
                       [](std::string* to, const cairn_perl_layout& layout) {
                         absl::StrAppend(to, "5.", layout.minor_version);
                       });
}

class Perl : public Runtime {
 public:
  cairn_runtime_id id() const override { return CAIRN_RUNTIME_PERL; }
  absl::string_view module_path() const override { return "[perl]"; }

  std::optional<RuntimeBuild> Recognize(const ElfFile& file) const override {
    const auto loop = FindExportedSymbol(file, "Perl_runops_standard");
    if (!loop) return std::nullopt;
    const auto version = FindExportedSymbol(file, "PL_version");
    if (!version) return std::nullopt;
    const uint8_t minor = ByteReader(file.ReadLoaded(version->address, 1)).U8();
    // Either has other layouts.
    const absl::string_view oddity =
        !FindExportedSymbol(file, "PL_thr_key")   ? " without threads"
        : FindExportedSymbol(file, "Perl_pad_sv") ? " built for debugging"
                                                  : "";
    RuntimeBuild build{
        .refusal = absl::StrCat("Perl 5.", minor, oddity,
                                ", and this cairn knows the usual builds of ",
                                KnownPerls(), " with threads"),
        .loop_reenters = true};
    const auto* layout = std::ranges::find(cairn_perl_layouts, minor,
                                           &cairn_perl_layout::minor_version);
    if (layout != std::end(cairn_perl_layouts) && oddity.empty()) {
      build.variants = VariantsLike(*layout);
    }
    build.SetLoop(file, loop->address, loop->size);
    return build;
  }

  RuntimeFunction Decode(const Definition& definition) const override {
    return {.name = PerlName(definition),
            .file = TextOf(definition.file),
            .positions_are_lines = true};
  }

  bool IsDispatch(absl::string_view function) const override {
    return absl::ConsumePrefix(&function, "Perl_pp_")
               ? !IsNamedIn(function, kBuiltInOps)
               : IsNamedIn(function, kPerlDispatch);
  }

  bool IsStandardLibrary(absl::string_view /*function*/,
                         absl::string_view file) const override {
    static const LazyRE2 kLibrary = {
        R"(/perl/5\.[\d.]+/|/perl-base/|/core_perl/|/perl5/5\.\d+\.\d+/)"};
    return RE2::PartialMatch(std::string(file), *kLibrary) &&
           !absl::StartsWith(file, "/usr/local/share/perl/");
  }
};

}  // namespace

const Runtime& PerlRuntime() {
  static const Perl kPerl;
  return kPerl;
}

}  // namespace cairn
