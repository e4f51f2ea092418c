#include "userspace/process/address_space.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace cairn {
namespace {

bool ShowSameCode(const Mapping& a, const Mapping& b, RuntimeAddress address) {
  if (a.file == nullptr || b.file == nullptr) return a.file == b.file;
  return a.file->binary == b.file->binary &&
         a.OffsetOf(address) == b.OffsetOf(address);
}

bool IsAnonymous(absl::string_view path) {
  return path.empty() || path == "//anon" || path == "/dev/zero" ||
         path == "/anon_hugepage" || path == "[heap]" || path == "[stack]" ||
         absl::StartsWith(path, "[anon") || absl::StartsWith(path, "/SYSV");
}

}  // namespace

Mapping MappingOf(const MappingReport& report, int64_t time_ns,
                  const Clock& clock) {
  Mapping mapping{report.start, report.end, report.offset};
  const absl::string_view path = absl::StripSuffix(report.path, " (deleted)");
  if (!IsAnonymous(path)) {
    mapping.file = std::make_shared<MappedFile>(MappedFile{
        std::string(path), report.inode, report.device, report.generation,
        report.start, report.end, clock.UnixOffset() + time_ns});
  }
  return mapping;
}

bool AddressSpace::Add(Mapping mapping) {
  if (mapping.start >= mapping.end) return false;
  const bool replaced = Remove(mapping.start, mapping.end);
  // A JIT makes page after page executable; keep that as one mapping.
  if (mapping.file == nullptr) {
    const Mapping* below = Find(mapping.start - 1);
    const Mapping* above = Find(mapping.end);
    if (below != nullptr && below->file == nullptr)
      mapping.start = below->start;
    if (above != nullptr && above->file == nullptr) mapping.end = above->end;
    Remove(mapping.start, mapping.end);
  }
  const RuntimeAddress end = mapping.end;
  by_end_.emplace(end, std::move(mapping));
  return replaced;
}

bool AddressSpace::Remove(RuntimeAddress start, RuntimeAddress end) {
  bool removed = false;
  for (auto hit = by_end_.upper_bound(start);
       hit != by_end_.end() && hit->second.start < end;
       hit = by_end_.upper_bound(start)) {
    const Mapping old = std::move(hit->second);
    by_end_.erase(hit);
    removed = true;
    if (old.start < start) {
      by_end_[start] = {old.start, start, old.offset, old.file};
    }
    if (old.end > end) {
      by_end_[old.end] = {end, old.end, old.OffsetOf(end), old.file};
    }
  }
  return removed;
}

const Mapping* AddressSpace::Find(RuntimeAddress address) const {
  const auto next = by_end_.upper_bound(address);
  return next != by_end_.end() && next->second.Contains(address) ? &next->second
                                                                 : nullptr;
}

std::vector<Mapping> AddressSpace::Within(RuntimeAddress start,
                                          RuntimeAddress end) const {
  std::vector<Mapping> parts;
  if (start >= end) return parts;
  for (auto hit = by_end_.upper_bound(start);
       hit != by_end_.end() && hit->second.start < end; ++hit) {
    const Mapping& whole = hit->second;
    const RuntimeAddress from = std::max(start, whole.start);
    parts.push_back(
        {from, std::min(end, whole.end), whole.OffsetOf(from), whole.file});
  }
  return parts;
}

bool AddressSpace::StillHolds(const Mapping& earlier) const {
  for (RuntimeAddress address = earlier.start; address < earlier.end;) {
    const Mapping* now = Find(address);
    if (now == nullptr || !ShowSameCode(earlier, *now, address)) return false;
    address = now->end;
  }
  return true;
}

}  // namespace cairn
