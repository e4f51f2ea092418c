#ifndef CAIRN_USERSPACE_BASE_STRONG_INT_H_
#define CAIRN_USERSPACE_BASE_STRONG_INT_H_

#include <compare>
#include <cstdint>
#include <utility>

namespace cairn {

// An integer that does not mix with integers of another `Tag`.
template <typename Tag, typename Int>
class StrongInt {
 public:
  constexpr StrongInt() = default;
  constexpr explicit StrongInt(Int value) : value_(value) {}

  constexpr Int value() const { return value_; }

  constexpr StrongInt operator+(Int n) const { return StrongInt(value_ + n); }
  constexpr StrongInt operator-(Int n) const { return StrongInt(value_ - n); }
  constexpr Int operator-(StrongInt other) const {
    return value_ - other.value_;
  }
  friend constexpr auto operator<=>(StrongInt, StrongInt) = default;

  template <typename H>
  friend H AbslHashValue(H hash, StrongInt n) {
    return H::combine(std::move(hash), n.value_);
  }

 private:
  Int value_ = 0;
};

// Where code is in a process, in its file, and as the linker numbered it.
using RuntimeAddress = StrongInt<struct RuntimeAddressTag, uint64_t>;
using FileOffset = StrongInt<struct FileOffsetTag, uint64_t>;
using ElfAddress = StrongInt<struct ElfAddressTag, uint64_t>;

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_STRONG_INT_H_
