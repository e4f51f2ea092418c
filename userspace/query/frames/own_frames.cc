#include "userspace/query/frames/own_frames.h"

#include <algorithm>
#include <optional>
#include <string>

#include "re2/re2.h"
#include "userspace/query/frames/wakers.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {
namespace {

// How much a frame says about why its thread waits, from least to most.
enum class Relevance : uint8_t {
  kNotCode,
  kKernel,
  kNativeLibrary,
  kNativeProgram,
  kLanguageLibrary,
  kLanguageProgram,
};

bool IsNativeLibrary(const CallTree::Name& name) {
  static const LazyRE2 kModules = {
      R"((lib(c|pthread|rt|stdc\+\+|c\+\+|gcc_s|gomp|omp|jemalloc|tcmalloc\w*)|ld|libstd)[-.].*|\[vdso\])"};
  // Those that are inlined or linked into a program: of C, C++, Rust and Go. A
  // C++ template's name may begin with its return type.
  static const LazyRE2 kFunctions = {
      R"(^(__|pthread_|futex_|([\w: ]+ )?(<&?(mut |dyn )?)?(std|core|alloc)::|)"
      R"(operator new|(tc_|je_)?(m|c|re|p?v|aligned_)alloc$|(tc_|je_)?(posix_)?memalign$|)"
      R"(reallocarray$|strn?dup$|)"
      R"((runtime|syscall|sync|time|os|io|bufio|net|internal)[./]))"};
  return RE2::FullMatch(name.module, *kModules) ||
         RE2::PartialMatch(std::string(name.function()), *kFunctions);
}

Relevance RelevanceOf(const CallTree::Name& name, Role role) {
  if (!IsCode(role)) return Relevance::kNotCode;
  if (role == Role::kKernel) return Relevance::kKernel;
  if (role != Role::kLanguage) {
    return IsNativeLibrary(name) ? Relevance::kNativeLibrary
                                 : Relevance::kNativeProgram;
  }
  const bool is_library =
      name.function() == "[unknown]" ||
      std::ranges::any_of(AllRuntimes(), [&](const Runtime* runtime) {
        return runtime->IsStandardLibrary(name.function(), name.file);
      });
  return is_library ? Relevance::kLanguageLibrary : Relevance::kLanguageProgram;
}

}  // namespace

std::vector<uint32_t> FindOwnFrames(const CallTree& tree) {
  std::vector<std::optional<Relevance>> name_ranks(tree.names.size());
  std::vector<uint32_t> own(tree.nodes.size());
  std::vector<Relevance> own_ranks(tree.nodes.size());
  for (uint32_t i = 1; i < tree.nodes.size(); ++i) {
    const CallTree::Node& node = tree.nodes[i];
    if (tree.text(node.parent) == kWokenBy) {
      // The waker's name says more than the kernel's frames.
      own[i] = i;
      own_ranks[i] = Relevance::kNativeLibrary;
      continue;
    }
    // A process may have a function's name, and so may the kernel's code.
    const bool is_plain = IsCode(node.role) && node.role != Role::kKernel;
    std::optional<Relevance> unshared;
    std::optional<Relevance>& rank =
        is_plain ? name_ranks[node.name] : unshared;
    if (!rank) rank = RelevanceOf(tree.names[node.name], node.role);
    own[i] = *rank >= own_ranks[node.parent] ? i : own[node.parent];
    own_ranks[i] = std::max(*rank, own_ranks[node.parent]);
  }
  return own;
}

std::vector<FunctionAmounts> SumByOwnFrame(
    const CallTree& tree, const std::vector<uint64_t>& self,
    const std::vector<uint64_t>& in_library) {
  std::vector<FunctionAmounts> sums = SumByFunction(tree, self);
  std::vector<uint32_t> own;
  for (uint32_t i = 1; i < in_library.size(); ++i) {
    if (in_library[i] == 0 || !IsCode(tree.nodes[i].role)) continue;
    if (own.empty()) own = FindOwnFrames(tree);
    sums[tree.nodes[i].name].self -= in_library[i];
    sums[tree.nodes[own[i]].name].self += in_library[i];
  }
  return sums;
}

}  // namespace cairn
