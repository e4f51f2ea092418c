#ifndef CAIRN_USERSPACE_MODULES_DIRECTORY_CACHE_H_
#define CAIRN_USERSPACE_MODULES_DIRECTORY_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "userspace/base/unique_fd.h"

namespace cairn {

// Lets all who need a folder, such as a container's root, share one descriptor,
// so that many processes do not use up cairn's descriptors. It holds only weak
// references, so a folder is closed when its last user lets go. At most
// `budget` folders are open at once.
class DirectoryCache {
 public:
  explicit DirectoryCache(size_t budget) : budget_(budget) {}

  // Null if `directory` is not valid, or is one too many.
  SharedFd Share(UniqueFd directory);
  // Those that someone still holds.
  std::vector<SharedFd> Held() const;

 private:
  size_t budget_;
  // By mount and inode.
  std::map<std::pair<uint64_t, uint64_t>, std::weak_ptr<const UniqueFd>> known_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_DIRECTORY_CACHE_H_
