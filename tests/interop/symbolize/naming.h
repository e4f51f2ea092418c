#ifndef CAIRN_TESTS_INTEROP_SYMBOLIZE_NAMING_H_
#define CAIRN_TESTS_INTEROP_SYMBOLIZE_NAMING_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "tests/support/paths.h"
#include "userspace/elf/elf_file.h"
#include "userspace/modules/module_origin.h"
#include "userspace/profile/profile.h"

namespace cairn::test {

// With the user's build cache, if there is a home to keep one in.
inline constexpr char kGoBuild[] =
    "GOCACHE=${GOCACHE:-${HOME:-$PWD}/.cache/go-build} go build";

// A folder with the sources from programs/.
class Workshop : public TempDir {
 public:
  Workshop();
};

struct NmSymbol {
  uint64_t start = 0;
  uint64_t size = 0;
  std::string name;
};

// Code symbols as nm lists them, so that tests do not take our word for them.
std::vector<NmSymbol> ListFunctions(const std::string& file);
std::vector<uint64_t> BytesOf(const std::string& file, const std::string& name);
// Distinct, and spread evenly over the functions' bytes.
std::vector<uint64_t> SpreadAddresses(const std::vector<NmSymbol>& functions,
                                      size_t count);

std::unique_ptr<ElfFile> OpenElfFile(const std::string& path);

// One unnamed frame and one sample for each address, in order.
Profile ProfileAt(const std::string& binary,
                  const std::vector<uint64_t>& addresses,
                  ModuleKind kind = ModuleKind::kFile);

struct Naming {
  // Root first, as "outer;inlined"; "" for a frame without a name.
  std::set<std::string> Chains() const;
  const std::string& source() const {
    return profile.modules[ModuleId(0)].name_source;
  }

  Profile profile;
  std::vector<std::string> warnings;
};

Naming Name(Profile profile, std::vector<std::string> debug_dirs = {},
            const ModuleOrigins& origins = {});

}  // namespace cairn::test

#endif  // CAIRN_TESTS_INTEROP_SYMBOLIZE_NAMING_H_
