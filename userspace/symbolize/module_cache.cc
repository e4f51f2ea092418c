#include "userspace/symbolize/module_cache.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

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
  return modules_.back();
}

void ModuleCache::Recount(CachedModule& module) {
  total_.answer_bytes -= module.counted.answer_bytes;
  total_.reader_bytes -= module.counted.reader_bytes;
  total_.descriptors -= module.counted.descriptors;
  module.counted = {
      sizeof(module) + 2 * module.key.size() + module.answer_bytes,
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

void ModuleCache::Trim(uint64_t bytes_elsewhere) {
  if (!modules_.empty()) Recount(modules_.back());
  const uint64_t room = max_bytes_ - std::min(max_bytes_, bytes_elsewhere);
  while (total_.answer_bytes > room / 4) {
    CachedModule& oldest = modules_.front();
    CloseReaders(oldest);
    total_.answer_bytes -= oldest.counted.answer_bytes;
    by_key_.erase(oldest.key);
    modules_.pop_front();
  }
  for (CachedModule& module : modules_) {
    const bool too_large = total_.answer_bytes + total_.reader_bytes > room;
    if (!too_large && total_.descriptors <= max_descriptors_) return;
    if (too_large || module.namer) CloseReaders(module);
  }
}

}  // namespace cairn
