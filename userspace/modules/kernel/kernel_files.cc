#include "userspace/modules/kernel/kernel_files.h"

#include <elf.h>

#include <charconv>
#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/file.h"

namespace cairn {
namespace {

// Above any kernel's code, and below the distance to x86-64's module area.
constexpr uint64_t kAssumedKernelCodeSize = 48 << 20;

BuildId ReadKernelBuildId(const std::string& root, const std::string& notes) {
  const std::string bytes = ReadFile(root + notes).value_or("");
  for (ByteReader reader(bytes); !reader.empty();) {
    const auto note = reader.Read<Elf64_Nhdr>();
    const absl::string_view owner = reader.Bytes(note.n_namesz);
    reader.Skip(-note.n_namesz % 4);
    const absl::string_view value = reader.Bytes(note.n_descsz);
    if (note.n_type == NT_GNU_BUILD_ID && absl::StartsWith(owner, "GNU")) {
      return {BuildIdKind::kGnu, std::string(value)};
    }
    reader.Skip(-note.n_descsz % 4);
  }
  return {BuildIdKind::kInstance,
          ReadFile(root + "/proc/sys/kernel/random/boot_id").value_or("")};
}

}  // namespace

void ReadKallsyms(const std::string& root,
                  absl::FunctionRef<bool(const KallsymsLine&)> visit) {
  std::ifstream file(root + "/proc/kallsyms");
  for (std::string text; std::getline(file, text);) {
    // "ffffffffc0001000 t name\t[module]"
    KallsymsLine line;
    const char* end = text.data() + text.size();
    const char* rest = std::from_chars(text.data(), end, line.address, 16).ptr;
    if (end - rest < 4) continue;
    line.type = rest[1];
    line.name = absl::string_view(rest + 3, end - rest - 3);
    if (const size_t tab = line.name.find('\t'); tab != line.name.npos) {
      line.module = absl::StripSuffix(
          absl::StripPrefix(line.name.substr(tab), "\t["), "]");
      line.name = line.name.substr(0, tab);
    }
    if (!visit(line)) return;
  }
}

std::vector<LoadedKernelModule> ReadKernelModules(const std::string& root) {
  std::vector<LoadedKernelModule> modules;
  std::ifstream file(root + "/proc/modules");
  for (std::string line; std::getline(file, line);) {
    // "name size users dependents state address"
    const std::vector<absl::string_view> fields = absl::StrSplit(line, ' ');
    LoadedKernelModule module{std::string(fields[0])};
    if (fields.size() >= 6 && absl::SimpleAtoi(fields[1], &module.size) &&
        absl::SimpleHexAtoi(fields[5], &module.base) && module.base != 0) {
      modules.push_back(std::move(module));
    }
  }
  return modules;
}

uint64_t ReadKernelTextAddress(const std::string& root) {
  uint64_t address = 0;
  ReadKallsyms(root, [&](const KallsymsLine& line) {
    if (line.name != kKernelTextSymbol) return true;
    address = line.address;
    return false;
  });
  return address;
}

uint64_t ReadKernelCodeSize(const std::string& root) {
  std::ifstream file(root + "/proc/iomem");
  for (std::string line; std::getline(file, line);) {
    // "  01000000-023fbb1f : Kernel code", or zeros without CAP_SYS_ADMIN.
    if (!absl::EndsWith(line, " : Kernel code")) continue;
    const std::vector<absl::string_view> fields =
        absl::StrSplit(line, absl::ByAnyChar("-:"));
    uint64_t first = 0;
    uint64_t last = 0;
    if (absl::SimpleHexAtoi(fields[0], &first) &&
        absl::SimpleHexAtoi(fields[1], &last) && last > first) {
      return last - first + 1;
    }
  }
  return kAssumedKernelCodeSize;
}

Module DescribeKernel(const std::string& root) {
  return {ModuleKind::kKernel, ReadKernelBuildId(root, "/sys/kernel/notes"),
          "[kernel]"};
}

Module DescribeKernelModule(const std::string& root, const std::string& name) {
  BuildId id = ReadKernelBuildId(
      root, absl::StrCat("/sys/module/", name, "/notes/.note.gnu.build-id"));
  if (id.kind == BuildIdKind::kInstance) id.bytes += name;
  return {ModuleKind::kKernelModule, std::move(id),
          absl::StrCat("[", name, "]")};
}

}  // namespace cairn
