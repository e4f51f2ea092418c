#include "userspace/heap/allocator_sites.h"

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "registers.h"
#include "userspace/elf/symbol_table.h"
#include "userspace/heap/function_edges.h"

namespace cairn {
namespace {

struct HeapFunction {
  cairn_heap_site site;
  bool may_throw = false;
};

// An allocator that is built to run beside another has one of these before its
// names. The last is that of Rust's jemalloc.
constexpr absl::string_view kAllocatorPrefixes[] = {"je_", "tc_", "_rjem_"};

// Those "with_usize" are in the jemalloc that Redis brings.
constexpr std::pair<absl::string_view, cairn_heap_site> kHeapFunctions[] = {
    {"malloc", CAIRN_HEAP_MALLOC},
    {"valloc", CAIRN_HEAP_MALLOC},
    {"pvalloc", CAIRN_HEAP_MALLOC},
    {"mallocx", CAIRN_HEAP_MALLOC},
    {"malloc_with_usize", CAIRN_HEAP_MALLOC},
    {"malloc_skip_new_handler", CAIRN_HEAP_MALLOC},
    {"calloc", CAIRN_HEAP_CALLOC},
    {"calloc_with_usize", CAIRN_HEAP_CALLOC},
    {"memalign", CAIRN_HEAP_MEMALIGN},
    {"aligned_alloc", CAIRN_HEAP_MEMALIGN},
    {"posix_memalign", CAIRN_HEAP_POSIX_MEMALIGN},
    {"realloc", CAIRN_HEAP_REALLOC},
    {"rallocx", CAIRN_HEAP_REALLOC},
    {"realloc_with_usize", CAIRN_HEAP_REALLOC},
    {"reallocarray", CAIRN_HEAP_REALLOCARRAY},
    {"free", CAIRN_HEAP_FREE},
    {"cfree", CAIRN_HEAP_FREE},
    {"free_sized", CAIRN_HEAP_FREE},
    {"free_aligned_sized", CAIRN_HEAP_FREE},
    {"free_with_usize", CAIRN_HEAP_FREE},
    {"dallocx", CAIRN_HEAP_FREE},
    {"sdallocx", CAIRN_HEAP_FREE}};

// The global operator new or delete, in any form but a placement one.
std::optional<HeapFunction> OperatorNamed(absl::string_view name) {
  const bool is_new = absl::ConsumePrefix(&name, "_Znwm") ||
                      absl::ConsumePrefix(&name, "_Znam");
  if (!is_new) {
    if (!absl::ConsumePrefix(&name, "_ZdlPv") &&
        !absl::ConsumePrefix(&name, "_ZdaPv")) {
      return std::nullopt;
    }
    absl::ConsumePrefix(&name, "m");
  }
  absl::ConsumePrefix(&name, "St11align_val_t");
  const bool is_nothrow = absl::ConsumePrefix(&name, "RKSt9nothrow_t");
  if (!name.empty()) return std::nullopt;
  return is_new ? HeapFunction{CAIRN_HEAP_MALLOC, !is_nothrow}
                : HeapFunction{CAIRN_HEAP_FREE};
}

// The symbols of one file that matter here.
class HeapSymbols {
 public:
  void Add(const Symbol& symbol) {
    absl::string_view name = symbol.name;
    if (symbol.is_indirect) return;
    if (name == "_dl_debug_state") others_[symbol.start] = {CAIRN_HEAP_LOADED};
    if (name == "execve") others_[symbol.start] = {CAIRN_HEAP_EXEC};
    if (name == "mmap") others_[symbol.start] = {CAIRN_HEAP_MMAP};
    is_c_library_ |= name == "_int_malloc" || name == "__libc_malloc_impl";
    if (const auto function = OperatorNamed(name))
      operators_.emplace(symbol.start, *function);
    absl::string_view prefix;
    for (const absl::string_view known : kAllocatorPrefixes) {
      if (absl::ConsumePrefix(&name, known)) prefix = known;
    }
    for (const auto& [known, site] : kHeapFunctions) {
      if (name != known) continue;
      Family& family = families_[prefix];
      family.names.insert(known);
      family.functions[symbol.start] = {site};
    }
  }

  // By address, so that each is there once, whatever its aliases.
  std::map<ElfAddress, HeapFunction> Functions() const {
    std::map<ElfAddress, HeapFunction> functions;
    for (const auto& [prefix, family] : families_) {
      // A static program that never calls free may be linked without it.
      if (family.names.contains("malloc") &&
          (family.names.contains("free") || is_c_library_)) {
        functions.insert(family.functions.begin(), family.functions.end());
      }
    }
    // The C++ library's operators call malloc and free, and need no probes. An
    // allocator that is no part of a C library brings its own.
    if (!functions.empty() && !is_c_library_) {
      for (const auto& [address, function] : operators_) {
        functions.emplace(address, function).first->second.may_throw |=
            function.may_throw;
      }
    }
    functions.insert(others_.begin(), others_.end());
    return functions;
  }

 private:
  struct Family {
    std::set<absl::string_view> names;
    std::map<ElfAddress, HeapFunction> functions;
  };

  std::map<absl::string_view, Family> families_;  // By prefix.
  std::multimap<ElfAddress, HeapFunction> operators_;
  std::map<ElfAddress, HeapFunction> others_;
  bool is_c_library_ = false;
};

int ArgumentsRead(cairn_heap_site site) {
  switch (site) {
    case CAIRN_HEAP_POSIX_MEMALIGN:
    case CAIRN_HEAP_REALLOCARRAY:
      return 3;
    case CAIRN_HEAP_CALLOC:
    case CAIRN_HEAP_MEMALIGN:
    case CAIRN_HEAP_REALLOC:
      return 2;
    default:
      return 1;
  }
}

}  // namespace

HeapSites FindHeapSites(const ElfFile& file, const ElfFile& with_symbols) {
  if (!file.is_64_bit() || file.machine() != CAIRN_ARCH_ELF_MACHINE) return {};
  absl::StatusOr<SymbolTable> table = SymbolTable::Read(with_symbols);
  if (!table.ok()) return {};
  HeapSymbols symbols;
  table->ForEach([&](const Symbol& symbol) { symbols.Add(symbol); });

  HeapSites sites;
  std::vector<ElfAddress> throwing;
  for (const auto& [start, function] : symbols.Functions()) {
    // The others are rare, and have made their system calls by their first
    // jumps.
    const bool is_hot = function.site <= CAIRN_HEAP_FREE;
    const std::optional<FileOffset> entry = ToFileOffset(
        file.segments(),
        is_hot ? CheapestEntry(file, start, ArgumentsRead(function.site))
               : start);
    if (!entry) continue;
    sites.entries.push_back({entry->value(), function.site});
    if (function.may_throw) {
      throwing.push_back(start);
    } else if (function.site < CAIRN_HEAP_FREE ||
               function.site == CAIRN_HEAP_MMAP) {
      sites.returning.push_back(entry->value());
    }
  }
  for (const ElfAddress exit : FindExits(file, std::move(throwing))) {
    if (const auto offset = ToFileOffset(file.segments(), exit)) {
      sites.exits.push_back({offset->value(), CAIRN_HEAP_EXIT});
    }
  }
  return sites;
}

}  // namespace cairn
