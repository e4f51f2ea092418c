#ifndef CAIRN_USERSPACE_PROFILE_INTERN_TABLE_H_
#define CAIRN_USERSPACE_PROFILE_INTERN_TABLE_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"

namespace cairn {

// One of a profile's tables. It stores each distinct value once, and numbers
// them from 0 in the order first seen ("interning"), so that other rows can
// refer to a value by its number. `Value::key()` says what makes two the same.
// The values lie in a vector. The index over them is an open-addressing hash
// table that holds numbers alone, so that no value is stored twice.
template <typename Id, typename Value>
class InternTable {
 public:
  // The value's number, and whether it is new.
  std::pair<Id, bool> Insert(Value value) {
    return Insert(value.key(), [&]() -> Value&& { return std::move(value); });
  }
  // The same, calling `make` for the value only if it is new.
  template <typename Key, typename Make>
  std::pair<Id, bool> Insert(const Key& key, Make make) {
    if (size() * size_t{2} >= slots_.size() || indexed_ < size()) Reindex();
    const auto [slot, tag] = Find(key);
    if (*slot != kFree) return {Id(*slot ^ tag), false};
    values_.push_back(make());
    *slot = tag | indexed_;
    return {Id(indexed_++), true};
  }
  Id Intern(Value value) { return Insert(std::move(value)).first; }
  // Adds a value that is taken to be new. A table that is filled so, and only
  // read afterwards, never builds its index.
  Id Append(Value value) {
    values_.push_back(std::move(value));
    return Id(size() - 1);
  }

  // Begins to fetch the memory that inserting `key` reads first.
  template <typename Key>
  void Prefetch(const Key& key) const {
    if (slots_.empty()) return;
    __builtin_prefetch(&slots_[absl::HashOf(key) & (slots_.size() - 1)]);
  }

  // Room for Append. Reserve makes room for Insert too.
  void ReserveRows(size_t count) { values_.reserve(count); }
  // The same for what it reads next, once that has come.
  template <typename Key>
  void PrefetchValue(const Key& key) const {
    if (slots_.empty()) return;
    const uint32_t mask = slots_.size() - 1;
    const uint32_t number = slots_[absl::HashOf(key) & mask] & mask;
    if (number < size()) __builtin_prefetch(&values_[number]);
  }

  void Reserve(size_t count) {
    values_.reserve(count);
    if (count * 2 >= slots_.size()) ResizeIndex(count);
  }

  // References hold until the next insertion.
  const Value& operator[](Id id) const { return values_[id.value()]; }
  // The caller leaves the key as it is.
  Value& Mutable(Id id) { return values_[id.value()]; }
  // No other value may have the new key.
  void Replace(Id id, Value value) {
    values_[id.value()] = std::move(value);
    ResizeIndex(size());
  }

  uint32_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  const std::vector<Value>& rows() const { return values_; }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;

  // The key's slot, or a free one. The bits of a slot that no number needs hold
  // a tag from the hash, which saves looking at most other values.
  template <typename Key>
  std::pair<uint32_t*, uint32_t> Find(const Key& key) {
    const size_t hash = absl::HashOf(key);
    const uint32_t mask = slots_.size() - 1;
    const uint32_t tag = hash & ~mask;
    for (uint32_t i = hash & mask;; i = (i + 1) & mask) {
      const uint32_t number = slots_[i] ^ tag;
      if (slots_[i] == kFree ||
          (number <= mask && values_[number].key() == key)) {
        return {&slots_[i], tag};
      }
    }
  }

  void ResizeIndex(size_t count) {
    slots_.assign(std::bit_ceil(count * 2 + 16), kFree);
    indexed_ = 0;
  }

  void Reindex() {
    if (size() * size_t{2} >= slots_.size()) ResizeIndex(size());
    for (; indexed_ < size(); ++indexed_) {
      const auto [slot, tag] = Find(values_[indexed_].key());
      *slot = tag | indexed_;
    }
  }

  std::vector<Value> values_;
  std::vector<uint32_t> slots_;
  uint32_t indexed_ = 0;  // How many of the values the slots cover.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_INTERN_TABLE_H_
