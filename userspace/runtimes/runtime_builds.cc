#include "userspace/runtimes/runtime_builds.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"

namespace cairn {

LoadedRuntimes RuntimeBuilds::Find(Process& process, uint32_t tid) {
  LoadedRuntimes loaded{.is_certain = process.is_known};
  for (const auto& [end, mapping] : process.memory.by_end()) {
    if (mapping.file == nullptr ||
        processes_.BinaryOf(process, tid, mapping)->module.kind !=
            ModuleKind::kFile) {
      continue;
    }
    const Finding* finding = Examine(*mapping.file, tid);
    if (finding == nullptr) {
      loaded.is_certain = false;
    } else if (finding->runtime != nullptr) {
      loaded.mappings.push_back({finding->runtime, finding->build,
                                 mapping.start, end, mapping.offset,
                                 mapping.file});
    }
  }
  return loaded;
}

const RuntimeBuilds::Finding* RuntimeBuilds::Examine(const MappedFile& file,
                                                     uint32_t tid) {
  Finding& finding = findings_[file.binary.get()];
  if (!finding.binary.expired()) return &finding;
  const SharedFd content = binaries_.Content(file, tid);
  if (!content) return nullptr;
  finding = {file.binary};
  const auto elf = ElfFile::Open(content);
  if (!elf.ok()) return &finding;
  for (const Runtime* runtime : AllRuntimes()) {
    std::optional<RuntimeBuild> build = runtime->Recognize(**elf);
    if (!build) continue;
    if (build->variants.any() && !walks_interpreters_) {
      build->variants.reset();
      build->refusal =
          "an interpreter, which BPF cannot read here (see 'cairn doctor')";
    }
    if (build->variants.none() && !build->attach) Refuse(file, build->refusal);
    finding.runtime = runtime;
    finding.build = std::make_shared<const RuntimeBuild>(*std::move(build));
    break;
  }
  return &finding;
}

void RuntimeBuilds::Refuse(const MappedFile& file, const std::string& refusal) {
  if (!warned_of_.insert(refusal).second) return;
  warn_(absl::StrCat(ToPrintable(file.path), " is ", refusal,
                     "; its stacks have native frames only"));
}

void RuntimeBuilds::Sweep() {
  absl::erase_if(findings_, [](const auto& entry) {
    return entry.second.binary.expired();
  });
}

}  // namespace cairn
