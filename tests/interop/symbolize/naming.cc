#include "tests/interop/symbolize/naming.h"

#include <algorithm>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "tests/support/subprocess.h"
#include "userspace/base/file.h"
#include "userspace/elf/elf_file.h"
#include "userspace/elf/file_fingerprint.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn::test {

Workshop::Workshop() {
  unsetenv("DEBUGINFOD_URLS");
  Run("cp " + SourcePath("tests/interop/symbolize/programs") + "/* .");
}

std::vector<NmSymbol> ListFunctions(const std::string& file) {
  std::vector<NmSymbol> functions;
  const Outcome nm = Execute({"llvm-nm-19", "-nS", "--defined-only", file});
  for (const absl::string_view line : absl::StrSplit(nm.out, '\n')) {
    std::istringstream fields{std::string(line)};
    NmSymbol symbol;
    char type = 0;
    fields >> std::hex >> symbol.start >> symbol.size >> type >> symbol.name;
    // A weak thread-local variable is "W" too, at a tiny offset.
    if (fields && (type == 't' || type == 'T' || type == 'i' ||
                   (type == 'W' && symbol.start >= 0x200))) {
      functions.push_back(symbol);
    }
  }
  return functions;
}

std::vector<uint64_t> BytesOf(const std::string& file,
                              const std::string& name) {
  std::vector<NmSymbol> functions = ListFunctions(file);
  std::erase_if(functions, [&](const NmSymbol& symbol) {
    return symbol.name.find(name) == std::string::npos;
  });
  EXPECT_FALSE(functions.empty()) << name << " is not in " << file;
  return SpreadAddresses(functions, SIZE_MAX);
}

std::vector<uint64_t> SpreadAddresses(const std::vector<NmSymbol>& functions,
                                      size_t count) {
  std::vector<uint64_t> all;
  for (const NmSymbol& function : functions) {
    for (uint64_t at =
             std::max(function.start, all.empty() ? 0 : all.back() + 1);
         at < function.start + function.size; ++at) {
      all.push_back(at);
    }
  }
  if (all.size() <= count) return all;
  std::vector<uint64_t> chosen;
  chosen.reserve(count);
  for (size_t i = 0; i < count; ++i)
    chosen.push_back(all[i * all.size() / count]);
  return chosen;
}

std::unique_ptr<ElfFile> OpenElfFile(const std::string& path) {
  return ElfFile::Open(Share(OpenRegularFile(path).value())).value();
}

Profile ProfileAt(const std::string& binary,
                  const std::vector<uint64_t>& addresses, ModuleKind kind) {
  const auto file = OpenElfFile(binary);
  Profile profile;
  Module recorded{kind, file->Identify(), binary, file->segments()};
  if (recorded.may_share_id()) recorded.fingerprint = TakeFingerprint(*file);
  const ModuleId module = profile.modules.Intern(recorded);
  const ThreadId thread =
      profile.threads.Intern({1, 1, profile.InternString("program")});
  for (const uint64_t address : addresses) {
    const FrameId frame = profile.frames.Intern(
        {module, ToFileOffset(file->segments(), ElfAddress(address)).value()});
    profile.AddSample({thread, profile.stacks.Intern({StackId(), frame})});
  }
  return profile;
}

std::set<std::string> Naming::Chains() const {
  std::set<std::string> chains;
  for (const Frame& frame : profile.frames) {
    std::string chain;
    for (const SourceLine& line : frame.names.lines) {
      chain = absl::StrCat(profile.text(profile.functions[line.function].name),
                           chain.empty() ? "" : ";", chain);
    }
    chains.insert(chain);
  }
  return chains;
}

Naming Name(Profile profile, std::vector<std::string> debug_dirs,
            const ModuleOrigins& origins) {
  Naming naming{std::move(profile)};
  Symbolizer({std::move(debug_dirs), {[&](const std::string& warning) {
                naming.warnings.push_back(warning);
              }}})
      .Symbolize(naming.profile, origins);
  return naming;
}

}  // namespace cairn::test
