#include "userspace/symbolize/jit/jit_entries.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cstring>

namespace cairn {
namespace {

// Rules out most entries in a few instructions, where a search of the addresses
// would take a hundred.
class AddressFilter {
 public:
  explicit AddressFilter(absl::Span<const uint64_t> addresses) {
    for (const uint64_t address : addresses) {
      is_near_[address / kGranule % kBits] = true;
    }
  }

  bool MayHoldAny(uint64_t start, uint64_t size) const {
    const uint64_t last = (start % kGranule + size) / kGranule;
    // Most entries are this small, and a loop's end would be mispredicted.
    if (last < 2) {
      return is_near_[start / kGranule % kBits] ||
             is_near_[(start / kGranule + last) % kBits];
    }
    if (last > kMostGranules) return true;
    for (uint64_t i = 0; i <= last; ++i) {
      if (is_near_[(start / kGranule + i) % kBits]) return true;
    }
    return false;
  }

 private:
  static constexpr uint64_t kGranule = 512;
  static constexpr uint64_t kMostGranules = 32;
  static constexpr size_t kBits = 1 << 17;

  std::bitset<kBits> is_near_;
};

}  // namespace

// Each value is written and read as a whole word, hence the padding.
template <typename Field>
JitEntries::Column::Column(const std::vector<JitEntry>& entries,
                           Field JitEntry::* field) {
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  for (const JitEntry& entry : entries) {
    least = std::min<uint64_t>(least, entry.*field);
    most = std::max<uint64_t>(most, entry.*field);
  }
  least_ = least;
  if (most == least) return;
  const size_t width = width_ = (std::bit_width(most - least) + 7) / 8;
  mask_ = UINT64_MAX >> (64 - 8 * width);
  packed_.resize(entries.size() * width + sizeof(uint64_t));
  char* next = packed_.data();
  for (const JitEntry& entry : entries) {
    const uint64_t above = static_cast<uint64_t>(entry.*field) - least;
    std::memcpy(next, &above, sizeof(above));
    next += width;
  }
}

uint64_t JitEntries::Column::operator[](size_t index) const {
  uint64_t word = 0;
  if (width_ > 0) std::memcpy(&word, &packed_[index * width_], sizeof(word));
  return least_ + (word & mask_);
}

JitEntry JitEntries::Block::operator[](size_t index) const {
  return {.start = start[index],
          .name_position = name_position[index],
          .time_ns = static_cast<int64_t>(time_ns[index]),
          .size = static_cast<uint32_t>(size[index]),
          .name_size = static_cast<uint16_t>(name_size[index]),
          .time_is_exact = time_is_exact[index] != 0};
}

void JitEntries::Add(const JitEntry& entry) {
  newest_.push_back(entry);
  if (newest_.size() == kBlockEntries) PackNewest();
}

void JitEntries::PackNewest() {
  Block& block = blocks_.emplace_back(
      Block{.start = {newest_, &JitEntry::start},
            .size = {newest_, &JitEntry::size},
            .name_position = {newest_, &JitEntry::name_position},
            .name_size = {newest_, &JitEntry::name_size},
            .time_ns = {newest_, &JitEntry::time_ns},
            .time_is_exact = {newest_, &JitEntry::time_is_exact}});
  for (const JitEntry& entry : newest_) {
    const uint64_t size =
        std::min<uint64_t>(entry.size, UINT64_MAX - entry.start);
    block.end = std::max(block.end, entry.start + size);
  }
  for (const Column* column :
       {&block.start, &block.size, &block.name_position, &block.name_size,
        &block.time_ns, &block.time_is_exact}) {
    packed_bytes_ += column->packed_bytes();
  }
  newest_.clear();
}

void JitEntries::ForEachNear(
    absl::Span<const uint64_t> addresses,
    absl::FunctionRef<void(const JitEntry&)> visit) const {
  const AddressFilter filter(addresses);
  for (const Block& block : blocks_) {
    const auto first = std::ranges::lower_bound(addresses, block.start.least());
    if (first == addresses.end() || *first > block.end) continue;
    for (size_t i = 0; i < kBlockEntries; ++i) {
      if (filter.MayHoldAny(block.start[i], block.size[i])) visit(block[i]);
    }
  }
  for (const JitEntry& entry : newest_) visit(entry);
}

std::optional<JitEntry> JitEntries::LastAt(uint64_t start, size_t most) const {
  for (size_t i = newest_.size(); i-- > 0;) {
    if (newest_[i].start == start) return newest_[i];
  }
  const auto oldest =
      blocks_.rbegin() + std::min(blocks_.size(), most / kBlockEntries);
  for (auto block = blocks_.rbegin(); block != oldest; ++block) {
    if (start < block->start.least() || start > block->end) continue;
    for (size_t i = kBlockEntries; i-- > 0;) {
      if (block->start[i] == start) return (*block)[i];
    }
  }
  return std::nullopt;
}

}  // namespace cairn
