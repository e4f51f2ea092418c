#include "userspace/runtimes/defined_functions.h"

#include <atomic>
#include <utility>

namespace cairn {
namespace {

constexpr int kUsualIdleSweeps = 60;
// For a process that makes new functions all the time.
constexpr int kFewestIdleSweeps = 3;

size_t BytesOf(const RuntimeFunction& function) {
  return 2 * sizeof(DefinedFunctions::Entry) + function.name.size() +
         function.file.size() +
         function.lines.size() * sizeof(RuntimeFunction::LineRange);
}

}  // namespace

void DefinedFunctions::Add(uint64_t key, uint64_t id,
                           RuntimeFunction function) {
  const size_t bytes = BytesOf(function);
  if (bytes_ + bytes > kMostBytes) return;
  function.lines.shrink_to_fit();
  const auto [entry, is_new] =
      by_key_.try_emplace(key, Entry{std::move(function), id});
  if (is_new) bytes_ += bytes;
  entry->second.is_unmarked = false;
}

const DefinedFunctions::Entry* DefinedFunctions::Use(uint64_t key) {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) {
    Unmark(key);
    return nullptr;
  }
  found->second.idle_sweeps = 0;
  found->second.is_unmarked = false;
  return &found->second;
}

void DefinedFunctions::Sweep() {
  const int most_idle =
      bytes_ > kMostBytes / 4 ? kFewestIdleSweeps : kUsualIdleSweeps;
  absl::erase_if(by_key_, [&](auto& pair) {
    auto& [key, entry] = pair;
    if (++entry.idle_sweeps < most_idle) return false;
    Unmark(key);
    if (!std::exchange(entry.is_unmarked, true)) return false;
    bytes_ -= BytesOf(entry.function);
    return true;
  });
}

void DefinedFunctions::Unmark(uint64_t key) {
  for (uint64_t& word : tables_->defined_keys[cairn_key_bucket(key)]) {
    uint64_t expected = key;
    std::atomic_ref(word).compare_exchange_strong(expected, 0);
  }
}

}  // namespace cairn
