#include "userspace/modules/binary_store.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "userspace/base/file.h"
#include "userspace/elf/elf_file.h"
#include "userspace/modules/jit_process.h"
#include "userspace/modules/vdso.h"

namespace cairn {
namespace {

constexpr int64_t kKeepUnusedNs = 10 * kNanosPerSecond;

std::shared_ptr<Binary> BinaryWithoutFile(ModuleKind kind, std::string path) {
  return std::make_shared<Binary>(
      Binary{.module = {.kind = kind, .path = std::move(path)}});
}

struct stat StatusOf(const SharedFd& file) {
  struct stat status{};
  if (file != nullptr) fstat(file->get(), &status);
  return status;
}

std::shared_ptr<Binary> VdsoBinary(std::string name, const SharedFd& copy) {
  auto vdso = BinaryWithoutFile(ModuleKind::kVdso, std::move(name));
  if (copy == nullptr) return vdso;
  if (const auto elf = ElfFile::Open(copy); elf.ok()) {
    vdso->module.build_id = (*elf)->Identify();
    vdso->module.segments = (*elf)->segments();
    vdso->origin.file = copy;
    vdso->stamp = StampOf(StatusOf(copy));
  }
  return vdso;
}

}  // namespace

BinaryStore::BinaryStore(size_t descriptor_budget)
    : file_budget_(std::max<size_t>(descriptor_budget / 2, 2)),
      opener_(descriptor_budget / 4 + 2),
      jit_folders_(descriptor_budget / 8 + 1),
      vdso_(VdsoBinary("[vdso]", CopyOwnVdso())) {}

void BinaryStore::Resolve(MappedFile& file, uint32_t tid) {
  if (file.path == "[vdso]") {
    const bool is_32_bit = file.end.value() <= UINT32_MAX;
    if (is_32_bit && (vdso32_ == nullptr || vdso32_->origin.file == nullptr)) {
      vdso32_ = VdsoBinary("[vdso32]", CopyVdso32(tid, file.start.value(),
                                                  file.end - file.start));
    }
    file.binary = is_32_bit ? vdso32_ : vdso_;
  } else if (file.path.starts_with('[')) {
    file.binary = BinaryWithoutFile(ModuleKind::kUnknown, file.path);
  } else {
    file.binary = FindKnown(file, tid);
  }
  if (file.binary == nullptr) file.binary = Open(file, tid);
  if (file.binary == nullptr) {
    file.binary = file.build_id.empty()
                      ? BinaryWithoutFile(ModuleKind::kFile, file.path)
                      : Intern({ModuleKind::kFile,
                                {BuildIdKind::kGnu, file.build_id},
                                file.path});
  }
  file.binary->last_used_ns = MonotonicNanos();
}

// Only one that is still open, so that a closed one gets another chance.
std::shared_ptr<Binary> BinaryStore::FindKnown(const MappedFile& file,
                                               uint32_t tid) {
  std::shared_ptr<Binary> known;
  struct stat status{};
  if (!file.build_id.empty()) {
    const auto found = by_id_.find(std::pair(BuildIdKind::kGnu, file.build_id));
    // At another path, the same build may not be stripped.
    if (found != by_id_.end() && (found->second->has_symbols ||
                                  found->second->module.path == file.path)) {
      known = found->second;
    }
  } else if (stat(MapFilesLink(file, tid).c_str(), &status) == 0 &&
             IsMappedInode(file, status)) {
    const auto found = by_stamp_.find(StampOf(status));
    if (found != by_stamp_.end()) known = found->second.lock();
  }
  return known != nullptr && known->origin.file != nullptr ? known : nullptr;
}

std::shared_ptr<Binary> BinaryStore::Open(const MappedFile& file,
                                          uint32_t tid) {
  if (open_.size() >= file_budget_) CloseLeastUseful();
  std::shared_ptr<Binary> binary;
  opener_.Find(file, tid, [&](const ModuleOrigin& origin) {
    binary = Identify(file, origin);
    return binary != nullptr;
  });
  return binary;
}

std::shared_ptr<Binary> BinaryStore::Identify(const MappedFile& file,
                                              const ModuleOrigin& origin) {
  const FileStamp stamp = StampOf(StatusOf(origin.file));
  std::shared_ptr<Binary> binary;
  if (const auto known = by_stamp_.find(stamp); known != by_stamp_.end()) {
    binary = known->second.lock();
  }
  if (binary == nullptr) {
    const auto elf = ElfFile::Open(origin.file);
    if (!elf.ok()) {
      // Some JITs map their code from a file, to have it writable elsewhere.
      return file.build_id.empty() && absl::IsInvalidArgument(elf.status())
                 ? BinaryWithoutFile(ModuleKind::kJit, file.path)
                 : nullptr;
    }
    BuildId id = (*elf)->Identify();
    if (!file.build_id.empty() && id.bytes != file.build_id) return nullptr;
    binary = Intern({ModuleKind::kFile, std::move(id), file.path});
    binary->module.segments = (*elf)->segments();
    by_stamp_[stamp] = binary;
    if (!binary->has_symbols && (*elf)->FindSection(".symtab") != nullptr) {
      binary->has_symbols = true;
      binary->origin.file = nullptr;
    }
  } else if (!file.build_id.empty() &&
             binary->module.build_id.bytes != file.build_id) {
    return nullptr;
  }
  if (binary->origin.file == nullptr) {
    binary->origin = origin;
    opener_.HoldDebugFolders(file, binary->origin);
    binary->stamp = stamp;
    open_.insert(binary.get());
  }
  return binary;
}

std::shared_ptr<Binary> BinaryStore::Intern(Module module) {
  auto& binary = by_id_[{module.build_id.kind, module.build_id.bytes}];
  if (binary == nullptr) {
    binary = std::make_shared<Binary>(Binary{std::move(module)});
  }
  return binary;
}

SharedFd BinaryStore::Content(const MappedFile& file, uint32_t tid) {
  Binary& binary = *file.binary;
  binary.last_used_ns = MonotonicNanos();
  if (binary.origin.file != nullptr &&
      StampOf(StatusOf(binary.origin.file)) != binary.stamp) {
    binary.origin.file = nullptr;
    open_.erase(&binary);
  }
  if (binary.origin.file == nullptr &&
      binary.module.kind == ModuleKind::kFile) {
    Open(file, tid);
  }
  return binary.origin.file;
}

// A file that still has a name can be opened again. Several go at once, so that
// a storm of new files does not rank them all each time.
void BinaryStore::CloseLeastUseful() {
  std::vector<std::tuple<bool, bool, int64_t, Binary*>> ranked;
  ranked.reserve(open_.size());
  for (Binary* binary : open_) {
    const bool is_deleted = StatusOf(binary->origin.file).st_nlink == 0;
    ranked.emplace_back(is_deleted && binary->was_sampled, binary->was_sampled,
                        binary->last_used_ns, binary);
  }
  std::ranges::sort(ranked);
  ranked.resize(ranked.size() / 8 + 1);
  for (const auto& rank : ranked) {
    Binary* binary = std::get<Binary*>(rank);
    binary->origin.file = nullptr;
    open_.erase(binary);
  }
}

std::shared_ptr<Binary> BinaryStore::MakeJit(uint32_t pid, uint32_t tid) {
  auto jit = BinaryWithoutFile(ModuleKind::kJit, "[jit]");
  jit->module.build_id = NewInstanceId();
  jit->origin.root = opener_.RootOf(tid);
  jit->origin.jit = DescribeJitProcess(pid, tid);
  if (jit->origin.root != nullptr) {
    jit->origin.jit.tmp = jit_folders_.Share(
        OpenDirectoryIn(jit->origin.root->get(), "/tmp").value_or(UniqueFd()));
  }
  return jit;
}

void BinaryStore::AddJitDump(Binary& jit, const MappedFile& dump,
                             uint32_t tid) {
  // It grows all the time, so its age says nothing.
  MappedFile growing = dump;
  growing.seen_unix_ns = INT64_MAX;
  opener_.Find(growing, tid, [&](const ModuleOrigin& origin) {
    jit.origin.jit.dump = origin.file;
    return true;
  });
}

void BinaryStore::Sweep() {
  const int64_t now = MonotonicNanos();
  absl::erase_if(by_id_, [&](const auto& entry) {
    const std::shared_ptr<Binary>& binary = entry.second;
    const bool is_idle =
        binary.use_count() == 1 && now - binary->last_used_ns > kKeepUnusedNs;
    if (is_idle) open_.erase(binary.get());
    return is_idle;
  });
  absl::erase_if(by_stamp_,
                 [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace cairn
