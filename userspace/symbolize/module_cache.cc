#include "userspace/symbolize/module_cache.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/clock.h"

namespace cairn {

CachedModule& ModuleCache::Use(const Module& module) {
  const auto [kind, id_kind, identity, traits] = module.key();
  const std::string key =
      absl::StrCat(static_cast<int>(kind), " ", static_cast<int>(id_kind), " ",
                   absl::StrJoin(traits, " "), " ", identity);
  const auto [slot, is_new] = by_key_.try_emplace(key);
  if (is_new) {
    slot->second = modules_.insert(modules_.end(), {key});
  } else {
    modules_.splice(modules_.end(), modules_, slot->second);
  }
  modules_.back().used_ns = MonotonicNanos();
  return modules_.back();
}

void ModuleCache::Recount(CachedModule& module) {
  total_.answer_bytes -= module.counted.answer_bytes;
  total_.reader_bytes -= module.counted.reader_bytes;
  total_.descriptors -= module.counted.descriptors;
  module.counted = {sizeof(module) + 2 * module.key.size() +
                        module.answers.whole.resident_bytes() +
                        module.answers.without_lines.resident_bytes(),
                    (module.namer ? module.namer->resident_bytes() : 0) +
                        (module.jit ? module.jit->resident_bytes() : 0),
                    module.namer ? module.namer->descriptors() : 0};
  total_.answer_bytes += module.counted.answer_bytes;
  total_.reader_bytes += module.counted.reader_bytes;
  total_.descriptors += module.counted.descriptors;
}

void ModuleCache::CloseReaders(CachedModule& module) {
  module.namer.reset();
  module.jit.reset();
  Recount(module);
}

bool ModuleCache::ShrinkTo(uint64_t bytes) {
  for (CachedModule& module : modules_) {
    if (resident_bytes() <= bytes) return true;
    if (!module.namer) continue;
    module.namer->CloseDwarf();
    Recount(module);
  }
  for (CachedModule& module : modules_) {
    if (resident_bytes() <= bytes) return true;
    CloseReaders(module);
  }
  return resident_bytes() <= bytes;
}

void ModuleCache::Trim(uint64_t max_bytes) {
  if (!modules_.empty()) Recount(modules_.back());
  ShrinkTo(max_bytes);
  TrimDescriptors();
  TrimAnswers(max_bytes / 8);
}

void ModuleCache::TrimAnswers(uint64_t max_bytes) {
  for (auto module = modules_.begin();
       module != modules_.end() && total_.answer_bytes > max_bytes;) {
    module->answers.whole = {};
    module->answers.without_lines = {};
    Recount(*module);
    if (module->namer || module->jit) {
      ++module;
      continue;
    }
    total_.answer_bytes -= module->counted.answer_bytes;
    by_key_.erase(module->key);
    module = modules_.erase(module);
  }
}

// The smallest readers go first, since they are the quickest to open again.
void ModuleCache::TrimDescriptors() {
  while (total_.descriptors > max_descriptors_) {
    CloseReaders(
        *std::ranges::min_element(modules_, {}, [](const CachedModule& module) {
          return module.counted.descriptors > 0 ? module.counted.reader_bytes
                                                : UINT64_MAX;
        }));
  }
}

void ModuleCache::CloseIdle(int64_t idle_ns) {
  const int64_t now = MonotonicNanos();
  for (CachedModule& module : modules_) {
    if (now - module.used_ns < idle_ns) return;
    CloseReaders(module);
  }
}

}  // namespace cairn
