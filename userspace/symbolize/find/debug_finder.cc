#include "userspace/symbolize/find/debug_finder.h"

#include <sys/utsname.h>

#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/file.h"
#include "userspace/elf/debug_links.h"
#include "userspace/modules/vdso.h"

namespace cairn {
namespace {

using Path = std::filesystem::path;

FoundFile OpenElf(SharedFd fd, const std::string& path, const SharedFd& root) {
  if (fd == nullptr) return {};
  auto elf = ElfFile::Open(std::move(fd));
  if (!elf.ok()) return {};
  return {*std::move(elf), path, root};
}

absl::StatusOr<UniqueFd> TryOpenInside(const SharedFd& root,
                                       const std::string& path) {
  return root ? OpenRegularFileIn(root->get(), path) : OpenRegularFile(path);
}

SharedFd OpenInside(const SharedFd& root, const std::string& path) {
  absl::StatusOr<UniqueFd> fd = TryOpenInside(root, path);
  return fd.ok() ? Share(*std::move(fd)) : nullptr;
}

FoundFile OpenElfAt(const std::string& path, const SharedFd& root = nullptr) {
  return OpenElf(OpenInside(root, path), path, root);
}

// As the module's process saw `path`; in our own root if none is known.
FoundFile OpenElfFor(const ModuleOrigin& origin, const std::string& path) {
  SharedFd fd = OpenInside(origin.root, path);
  for (const auto& [prefix, folder] : origin.debug_folders) {
    if (fd == nullptr && path.starts_with(prefix + "/")) {
      fd = OpenInside(folder, path.substr(prefix.size()));
    }
  }
  return OpenElf(std::move(fd), path, origin.root);
}

bool IsBuild(const FoundFile& file, const BuildId& id) {
  if (!file) return false;
  return id.kind == BuildIdKind::kContentHash
             ? HasCode(*file.elf) && file.elf->Identify() == id
             : !id.empty() && file.elf->NotedBuildId() == id;
}

std::vector<std::string> UsualVmlinuxPaths() {
  utsname system{};
  uname(&system);
  const std::string release = system.release;
  return {"/usr/lib/debug/boot/vmlinux-" + release,
          "/usr/lib/debug/lib/modules/" + release + "/vmlinux",
          "/boot/vmlinux-" + release,
          "/lib/modules/" + release + "/build/vmlinux"};
}

// Adds the file that was mapped, or that is where the module's should be.
// Returns why that was passed over, if it was.
std::string AddOwnFile(const Module& module, const ModuleOrigin& origin,
                       CandidateFiles& candidates) {
  const BuildId& id = module.build_id;
  const std::string& path = origin.path.empty() ? module.path : origin.path;
  const auto take = [&](FoundFile file) {
    return IsBuild(file, id) && HasCode(*file.elf) &&
           candidates.AddOwn(std::move(file));
  };
  std::string rejection;
  // Even the mapped file may have been overwritten since.
  const auto take_own = [&](SharedFd fd, const SharedFd& root) {
    if (fd == nullptr) return false;
    FoundFile file = OpenElf(std::move(fd), path, root);
    if (!id.empty() && module.kind == ModuleKind::kFile) {
      rejection = file ? "the file there is now another build"
                       : "the file there is not a valid ELF file";
    }
    return take(std::move(file));
  };
  if (take_own(origin.file, origin.root) ||
      (module.kind == ModuleKind::kVdso && take_own(CopyOwnVdso(), nullptr)) ||
      (module.kind == ModuleKind::kFile &&
       take_own(OpenInside(origin.root, path), origin.root))) {
    return "";
  }
  if (module.kind == ModuleKind::kKernel) {
    for (const std::string& vmlinux : UsualVmlinuxPaths()) {
      if (take(OpenElfAt(vmlinux))) break;
    }
  }
  return rejection;
}

// debhelper names the debug files that it splits off after their build IDs.
bool IsStrippedByDebian(const ElfFile& binary, const BuildId& id) {
  const std::optional<DebugLink> link = ReadDebugLink(binary);
  return link && id.kind == BuildIdKind::kGnu && !id.empty() &&
         link->name == id.ToString().substr(2) + ".debug";
}

Problem ProblemOfFiles(const Module& module, const ModuleOrigin& origin,
                       const ModuleFiles& files) {
  if (module.kind != ModuleKind::kFile || files.debug)
    return Problem::kNoSymbol;
  if (files.binary) {
    const ElfFile& binary = *files.binary.elf;
    if (binary.FindSection(".symtab") != nullptr) return Problem::kNoSymbol;
    return IsStrippedByDebian(binary, module.build_id)
               ? Problem::kStrippedPackage
               : Problem::kStripped;
  }
  const std::string& path = origin.path.empty() ? module.path : origin.path;
  absl::StatusOr<UniqueFd> there = TryOpenInside(origin.root, path);
  if (!there.ok()) return ProblemOfOpening(there.status());
  return ElfFile::Open(Share(*std::move(there))).ok() ? Problem::kOtherBuild
                                                      : Problem::kDamaged;
}

bool HasDwarfFile(const ModuleFiles& files) {
  return files.debug && HasDwarf(*files.debug.elf);
}

}  // namespace

DebugFinder::DebugFinder(std::vector<std::string> debug_dirs, WarningSink warn,
                         WarningSink progress)
    : debug_dirs_(std::move(debug_dirs)),
      debuginfod_(std::in_place, std::move(warn), std::move(progress)) {}

DebugFinder DebugFinder::WithoutNetwork(std::vector<std::string> debug_dirs) {
  return DebugFinder(std::move(debug_dirs));
}

const FolderIndex& DebugFinder::index() {
  if (!index_) index_.emplace(debug_dirs_);
  return *index_;
}

void DebugFinder::NoticeNewFiles() {
  if (index_ && index_->IsOutdated()) index_.reset();
}

ModuleFiles DebugFinder::Find(const Module& module,
                              const ModuleOrigin& origin) {
  const BuildId& id = module.build_id;
  CandidateFiles candidates(module);
  const std::string own_rejection = AddOwnFile(module, origin, candidates);
  ModuleFiles files = candidates.Choose();
  // The search goes on, since a later file may contradict an earlier one.
  const auto add = [&](FoundFile file) {
    candidates.Add(std::move(file));
    return false;
  };
  std::string link_rejection;
  if (!HasDwarfFile(files)) {
    for (const auto& [path, fd] : origin.unstripped_copies) {
      if (FoundFile copy = OpenElf(fd, path, nullptr); IsBuild(copy, id)) {
        add(std::move(copy));
      }
    }
    VisitByBuildId(id, origin, add);
    files = candidates.Choose();
    if (!files.binary && !module.in_kernel()) {
      VisitDownload(id, Debuginfod::Part::kExecutable, module.path, add);
      files = candidates.Choose();
    }
    link_rejection = AddByDebugLink(module, origin, files.binary, candidates);
    files = candidates.Choose();
  }
  if (!HasDwarfFile(files)) {
    VisitDownload(id, Debuginfod::Part::kDebugInfo, module.path, add);
    files = candidates.Choose();
  }

  if (files.debug) {
    files.alternate = FindAlternate(files.debug, origin);
    files.rejection.clear();
  } else if (!files.binary && !own_rejection.empty()) {
    files.rejection = own_rejection;
  } else if (!link_rejection.empty()) {
    files.rejection = link_rejection;
  } else if (files.fingerprint.symbol_count != 0) {
    files.rejection.clear();
  }
  files.problem = ProblemOfFiles(module, origin, files);
  return files;
}

FoundFile DebugFinder::FindAlternate(const FoundFile& debug,
                                     const ModuleOrigin& origin) {
  const std::optional<AlternateLink> link = ReadAlternateLink(*debug.elf);
  if (!link) return {};
  const std::string path = Path(debug.path).parent_path() / link->path;
  FoundFile found = debug.root ? OpenElfFor(origin, path) : OpenElfAt(path);
  if (IsBuild(found, link->build_id)) return found;
  found = {};
  const auto take = [&](FoundFile file) {
    found = std::move(file);
    return true;
  };
  if (!VisitByBuildId(link->build_id, origin, take)) {
    VisitDownload(link->build_id, Debuginfod::Part::kDebugInfo, link->path,
                  take);
  }
  return found;
}

bool DebugFinder::VisitByBuildId(const BuildId& id, const ModuleOrigin& origin,
                                 Visitor visit) {
  if (id.empty()) return false;
  const auto offer = [&](const std::string& path, const ModuleOrigin& inside) {
    FoundFile file = OpenElfFor(inside, path);
    return IsBuild(file, id) && visit(std::move(file));
  };
  const auto offer_tree = [&](const std::string& dir,
                              const ModuleOrigin& inside) {
    const std::string hex = id.ToString();
    const std::string stem =
        absl::StrCat(dir, "/.build-id/", hex.substr(0, 2), "/", hex.substr(2));
    return offer(stem + ".debug", inside) || offer(stem, inside);
  };
  if (id.kind == BuildIdKind::kGnu) {
    for (const std::string& dir : debug_dirs_) {
      if (offer_tree(dir, {})) return true;
    }
    if (offer_tree(kSystemDebugDir, {}) ||
        (origin.root && offer_tree(kSystemDebugDir, origin))) {
      return true;
    }
  }
  for (const std::string& path : index().WithBuildId(id)) {
    if (offer(path, {})) return true;
  }
  return false;
}

std::string DebugFinder::AddByDebugLink(const Module& module,
                                        const ModuleOrigin& origin,
                                        const FoundFile& binary,
                                        CandidateFiles& candidates) {
  if (!binary) return "";
  const std::optional<DebugLink> link = ReadDebugLink(*binary.elf);
  if (!link) return "";
  std::string rejection;
  const auto offer = [&](const std::string& path, bool is_in_container) {
    if (path == binary.path) return;
    FoundFile file =
        is_in_container ? OpenElfFor(origin, path) : OpenElfAt(path);
    if (!file) return;
    const BuildId own = file.elf->NotedBuildId();
    const bool is_linked = own.empty()
                               ? DebugLinkChecksum(*file.elf) == link->checksum
                               : own == module.build_id;
    if (!is_linked || !candidates.Add(std::move(file))) {
      rejection = absl::StrCat(path, " is another build's debug file");
    }
  };
  const std::string name = Path(link->name).filename();
  const std::string dir = Path(binary.path).parent_path();
  for (const Path& place :
       {Path(dir), Path(dir) / ".debug", Path(kSystemDebugDir + dir)}) {
    offer(place / name, binary.root != nullptr);
  }
  for (const std::string& path : index().WithName(name)) offer(path, false);
  return rejection;
}

bool DebugFinder::VisitDownload(const BuildId& id, Debuginfod::Part part,
                                const std::string& for_whom, Visitor visit) {
  if (!debuginfod_) return false;
  const std::optional<std::string> path =
      debuginfod_->Fetch(id, part, for_whom);
  if (!path) return false;
  FoundFile file = OpenElfAt(*path);
  return IsBuild(file, id) && visit(std::move(file));
}

void DebugFinder::FindSplitDwarf(
    const ModuleFiles& files, const std::string& dwo_name,
    const std::string& compilation_dir,
    absl::FunctionRef<bool(const FoundFile&)> accept) {
  const auto offer = [&](const std::string& path, const SharedFd& root) {
    const FoundFile file = OpenElfAt(path, root);
    return file && accept(file);
  };
  const Path name = Path(dwo_name).filename();
  for (const FoundFile* near : {&files.binary, &files.debug}) {
    if (!*near) continue;
    const Path dir = Path(near->path).parent_path();
    if (offer(near->path + ".dwp", near->root) ||
        offer(dir / compilation_dir / dwo_name, near->root) ||
        offer(dir / name, near->root)) {
      return;
    }
  }
  for (const auto& paths : {index().WithName(name), index().DwarfPackages()}) {
    for (const std::string& path : paths) {
      if (offer(path, nullptr)) return;
    }
  }
}

}  // namespace cairn
