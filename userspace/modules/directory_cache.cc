#include "userspace/modules/directory_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace cairn {

SharedFd DirectoryCache::Share(UniqueFd directory) {
  struct statx status{};
  if (!directory.valid() || statx(directory.get(), "", AT_EMPTY_PATH,
                                  STATX_INO | STATX_MNT_ID, &status) != 0) {
    return nullptr;
  }
  std::erase_if(known_,
                [](const auto& entry) { return entry.second.expired(); });
  const std::pair<uint64_t, uint64_t> key(status.stx_mnt_id, status.stx_ino);
  if (const auto found = known_.find(key); found != known_.end()) {
    return found->second.lock();
  }
  if (known_.size() >= budget_) return nullptr;
  SharedFd shared = cairn::Share(std::move(directory));
  known_[key] = shared;
  return shared;
}

std::vector<SharedFd> DirectoryCache::Held() const {
  std::vector<SharedFd> held;
  for (const auto& [key, directory] : known_) {
    if (SharedFd shared = directory.lock()) held.push_back(std::move(shared));
  }
  return held;
}

}  // namespace cairn
