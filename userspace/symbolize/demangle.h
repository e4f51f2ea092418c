#ifndef CAIRN_USERSPACE_SYMBOLIZE_DEMANGLE_H_
#define CAIRN_USERSPACE_SYMBOLIZE_DEMANGLE_H_

#include <string>

#include "absl/strings/string_view.h"

namespace cairn {

// A symbol without what a compiler adds to a piece or a copy of a function,
// such as ".cold", ".part.0" or ".llvm.123", and without its @VERSION.
absl::string_view WithoutCloneSuffix(absl::string_view symbol);

// Whether the symbol is in C++'s or Rust's encoding.
bool IsMangled(absl::string_view symbol);

// The function's name as cairn shows it: "ns::f<int>", with no parameters, Rust
// hash or clone suffix. What cannot be demangled stays as it is.
std::string Demangle(absl::string_view symbol);

// "ns::f(int) const", which tells overloads apart.
std::string DemangleWithParameters(absl::string_view symbol);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_DEMANGLE_H_
