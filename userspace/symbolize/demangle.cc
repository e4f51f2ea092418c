#include "userspace/symbolize/demangle.h"

#include <csetjmp>

// Keeps libiberty from declaring basename against the C library.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace cairn {
namespace {

// The C++ demangler takes stack in proportion to the symbol.
constexpr size_t kMaxMangledBytes = 8 << 10;
constexpr size_t kMaxDemangledBytes = 64 << 10;

constexpr absl::string_view kCloneMarks[] = {
    ".cold",   ".part",       ".isra",   ".constprop",   ".llvm", ".lto_priv",
    ".__uniq", ".localalias", ".__part", ".specialized", ".warm"};

struct DemanglerOutput {
  std::string text;
  std::jmp_buf too_long;
};

// Back references let a short symbol stand for an endless name, and libiberty
// offers no other way to stop.
void AppendDemangled(const char* piece, size_t size, void* opaque) {
  auto& output = *static_cast<DemanglerOutput*>(opaque);
  if (output.text.size() + size > kMaxDemangledBytes) {
    std::longjmp(output.too_long, 1);
  }
  output.text.append(piece, size);
}

bool RunDemanglers(const char* symbol, int options, DemanglerOutput& output) {
  if (setjmp(output.too_long) != 0) return false;
  // Rust is first, since its legacy symbols are valid C++ too.
  if (rust_demangle_callback(symbol, options, AppendDemangled, &output) != 0) {
    return true;
  }
  output.text.clear();
  return cplus_demangle_v3_callback(symbol, options | DMGL_NO_RECURSE_LIMIT,
                                    AppendDemangled, &output) != 0;
}

std::string DemangleWith(absl::string_view symbol, int options) {
  const bool is_stub = absl::ConsumeSuffix(&symbol, "@plt");
  std::string name(WithoutCloneSuffix(symbol));
  DemanglerOutput output;
  if (IsMangled(name) && name.size() <= kMaxMangledBytes &&
      RunDemanglers(name.c_str(), options, output)) {
    name = std::move(output.text);
  }
  return is_stub ? name + "@plt" : name;
}

}  // namespace

absl::string_view WithoutCloneSuffix(absl::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@'));
  for (size_t dot = symbol.find('.', 1); dot != symbol.npos;
       dot = symbol.find('.', dot + 1)) {
    for (const absl::string_view mark : kCloneMarks) {
      absl::string_view rest = symbol.substr(dot);
      if (!absl::ConsumePrefix(&rest, mark)) continue;
      // Rust's legacy symbols write "::" as "..", so a dot is not enough.
      if (rest.empty() ||
          (rest.size() > 1 && rest[0] == '.' && absl::ascii_isalnum(rest[1]))) {
        return symbol.substr(0, dot);
      }
    }
  }
  return symbol;
}

bool IsMangled(absl::string_view symbol) {
  return absl::StartsWith(symbol, "_Z") || absl::StartsWith(symbol, "_R");
}

std::string Demangle(absl::string_view symbol) {
  return DemangleWith(symbol, DMGL_ANSI);
}

std::string DemangleWithParameters(absl::string_view symbol) {
  return DemangleWith(symbol, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
}

}  // namespace cairn
