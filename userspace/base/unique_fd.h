#ifndef CAIRN_USERSPACE_BASE_UNIQUE_FD_H_
#define CAIRN_USERSPACE_BASE_UNIQUE_FD_H_

#include <unistd.h>

#include <memory>
#include <utility>

namespace cairn {

// Owns a file descriptor. A negative value stands for none.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.Release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    Reset(other.Release());
    return *this;
  }
  ~UniqueFd() { Reset(); }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  int Release() { return std::exchange(fd_, -1); }
  void Reset(int fd = -1) {
    if (valid()) close(fd_);
    fd_ = fd;
  }

 private:
  int fd_ = -1;
};

// Holders share the file position, so they read with pread.
using SharedFd = std::shared_ptr<const UniqueFd>;

inline SharedFd Share(UniqueFd fd) {
  return fd.valid() ? std::make_shared<const UniqueFd>(std::move(fd)) : nullptr;
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_UNIQUE_FD_H_
