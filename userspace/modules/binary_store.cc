#include "userspace/modules/binary_store.h"

#include <algorithm>

#include "registers.h"
#include "userspace/elf/file_fingerprint.h"
#include "userspace/modules/jit/jit_process.h"
#include "userspace/modules/vdso.h"

namespace cairn {
namespace {

constexpr int64_t kKeepUnusedNs = 10 * kNanosPerSecond;
// The ring would fill with stack copies while a larger file is hashed.
constexpr uint64_t kLargestHashedInPlace = 8 << 20;

std::shared_ptr<Binary> BinaryWithoutFile(ModuleKind kind, std::string path) {
  return std::make_shared<Binary>(
      Binary{.module = {.kind = kind, .path = std::move(path)}});
}

struct stat StatusOf(const SharedFd& file) {
  struct stat status{};
  if (file != nullptr) fstat(file->get(), &status);
  return status;
}

auto VersionOf(const struct stat& status) {
  return std::pair(StampOf(status), ToNanos(status.st_ctim));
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

BinaryStore::BinaryStore(size_t descriptor_budget, Host host)
    : host_(host),
      file_budget_(std::max<size_t>(descriptor_budget / 2, 2)),
      opener_(host.proc, descriptor_budget / 4 + 2),
      jit_(host, opener_, descriptor_budget / 8 + 1),
      vdso_(VdsoBinary("[vdso]", CopyOwnVdso())) {}

void BinaryStore::Resolve(MappedFile& file, uint32_t tid) {
  if (file.path == "[vdso]") {
    const bool is_32_bit = file.end.value() <= UINT32_MAX;
    if (is_32_bit && (vdso32_ == nullptr || vdso32_->origin.file == nullptr)) {
      vdso32_ =
          VdsoBinary("[vdso32]", CopyVdso32(host_.proc, tid, file.start.value(),
                                            file.end - file.start));
    }
    file.binary = is_32_bit ? vdso32_ : vdso_;
  } else if (file.path.starts_with('[')) {
    file.binary = BinaryWithoutFile(ModuleKind::kUnknown, file.path);
  } else {
    file.binary = FindHeld(file);
    if (file.binary == nullptr) file.binary = FindMapped(file, tid);
    if (file.binary == nullptr) file.binary = Open(file, tid);
  }
  if (file.binary == nullptr) {
    file.binary = BinaryWithoutFile(ModuleKind::kFile, file.path);
    Module& module = file.binary->module;
    module.why_no_rules = module.why_no_names = opener_.WhyNotFound(file, tid);
  }
  file.binary->last_used_ns = host_.clock.Now();
}

// No other file can take the inode of one that we hold open. So this needs
// neither the process nor a path, which a short process may not leave us.
std::shared_ptr<Binary> BinaryStore::FindHeld(const MappedFile& file) {
  const auto version =
      by_inode_.find(ReportedInode{file.device, file.inode, file.generation});
  if (version == by_inode_.end()) return nullptr;
  const auto found = by_version_.find(version->second);
  if (found == by_version_.end()) return nullptr;
  std::shared_ptr<Binary> binary = found->second.lock();
  if (binary == nullptr) return nullptr;
  const struct stat status = StatusOf(binary->origin.file);
  const auto& [stamp, changed_ns] = version->second;
  // Deleting a file counts as a change to its inode.
  const bool is_unchanged =
      StampOf(status) == stamp &&
      (ToNanos(status.st_ctim) == changed_ns || status.st_nlink == 0);
  return is_unchanged && changed_ns <= file.seen_unix_ns ? binary : nullptr;
}

// Only one that is still open, so that a closed one gets another chance.
std::shared_ptr<Binary> BinaryStore::FindMapped(const MappedFile& file,
                                                uint32_t tid) {
  struct stat status{};
  if (stat(opener_.MapFilesLink(file, tid).c_str(), &status) != 0 ||
      !IsMappedInode(file, status)) {
    return nullptr;
  }
  const auto found = by_version_.find(VersionOf(status));
  if (found == by_version_.end()) return nullptr;
  std::shared_ptr<Binary> binary = found->second.lock();
  if (binary == nullptr || binary->origin.file == nullptr) return nullptr;
  Remember(file, status, binary->origin.file);
  return binary;
}

void BinaryStore::Remember(const MappedFile& file, const struct stat& status,
                           const SharedFd& held) {
  if (!IsReportedUniquely(file, status, held->get())) return;
  by_inode_[{file.device, file.inode, file.generation}] = VersionOf(status);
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
  const struct stat status = StatusOf(origin.file);
  std::weak_ptr<Binary>& known = by_version_[VersionOf(status)];
  std::shared_ptr<Binary> binary = known.lock();
  if (binary == nullptr) {
    const auto elf = ElfFile::Open(origin.file);
    if (!elf.ok()) {
      // Some JITs map their code from a file, to have it writable elsewhere.
      return absl::IsInvalidArgument(elf.status())
                 ? BinaryWithoutFile(ModuleKind::kJit, file.path)
                 : nullptr;
    }
    known = binary = Intern(**elf, file.path);
    if (!(*elf)->is_64_bit() || (*elf)->machine() != CAIRN_ARCH_ELF_MACHINE) {
      binary->module.why_no_rules = Problem::kOtherMachine;
    }
  }
  Remember(file, status, origin.file);
  // The copy that we hold may have been rewritten since.
  if (binary->origin.file == nullptr ||
      StampOf(StatusOf(binary->origin.file)) != binary->stamp) {
    binary->origin = origin;
    opener_.Locate(file, binary->origin);
    binary->stamp = StampOf(status);
    open_.insert(binary.get());
  }
  return binary;
}

std::shared_ptr<Binary> BinaryStore::Intern(const ElfFile& elf,
                                            const std::string& path) {
  if (elf.file_size() > kLargestHashedInPlace && elf.NotedBuildId().empty()) {
    return InternWhileHashing(elf, path);
  }
  Module module{ModuleKind::kFile, elf.Identify(), path, elf.segments()};
  uint64_t unwind_tables = 0;
  if (module.may_share_id()) {
    module.fingerprint = TakeFingerprint(elf);
    unwind_tables = HashUnwindTables(elf);
  }
  auto& binary = by_identity_[{module.build_id.kind, module.build_id.bytes,
                               module.traits(), unwind_tables}];
  if (binary == nullptr) {
    binary = std::make_shared<Binary>(
        Binary{.module = std::move(module),
               .has_sections = elf.FindSection(".text") != nullptr});
  }
  return binary;
}

std::shared_ptr<Binary> BinaryStore::InternWhileHashing(
    const ElfFile& elf, const std::string& path) {
  auto binary = std::make_shared<Binary>(Binary{
      .module = {ModuleKind::kFile, NewInstanceId(), path, elf.segments()},
      .coming_id = std::async(std::launch::async,
                              [fd = elf.fd(), size = elf.file_size()] {
                                return HashContent(fd->get(), size);
                              }),
      .has_sections = elf.FindSection(".text") != nullptr});
  // Only a file of the same size can be a copy, so only that is waited for.
  for (const auto& [identity, other] : by_identity_) {
    if (other->coming_id.valid() &&
        std::cmp_equal(std::get<2>(other->stamp), elf.file_size()) &&
        other->coming_id.get() == binary->coming_id.get()) {
      return other;
    }
  }
  const BuildId& stand_in = binary->module.build_id;
  return by_identity_[{stand_in.kind, stand_in.bytes, {}, 0}] = binary;
}

SharedFd BinaryStore::Content(const MappedFile& file, uint32_t tid) {
  Binary& binary = *file.binary;
  binary.last_used_ns = host_.clock.Now();
  if (binary.origin.file != nullptr &&
      StampOf(StatusOf(binary.origin.file)) != binary.stamp) {
    binary.origin.file = nullptr;
    open_.erase(&binary);
  }
  if (binary.origin.file == nullptr &&
      binary.module.kind == ModuleKind::kFile) {
    Open(file, tid);
    if (binary.origin.file == nullptr &&
        binary.module.why_no_rules == Problem::kNone) {
      binary.module.why_no_rules = opener_.WhyNotFound(file, tid);
    }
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

void BinaryStore::Sweep() {
  const int64_t now = host_.clock.Now();
  absl::erase_if(by_identity_, [&](const auto& entry) {
    const std::shared_ptr<Binary>& binary = entry.second;
    const bool is_idle =
        binary.use_count() == 1 && now - binary->last_used_ns > kKeepUnusedNs;
    if (is_idle) open_.erase(binary.get());
    return is_idle;
  });
  absl::erase_if(by_version_,
                 [](const auto& entry) { return entry.second.expired(); });
  absl::erase_if(by_inode_, [&](const auto& entry) {
    return !by_version_.contains(entry.second);
  });
}

}  // namespace cairn
