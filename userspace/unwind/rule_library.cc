#include "userspace/unwind/rule_library.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

namespace cairn {
namespace {

// Each holds a descriptor, and perhaps an index.
constexpr size_t kMostOpenModules = 12;
// Of a long function, the part that is learned at once.
constexpr uint64_t kLearnedSpan = 8192;
constexpr uint64_t kMostCodePerFile = uint64_t{1} << 33;

bool IsJit(const Mapping& mapping) {
  return mapping.file == nullptr ||
         mapping.file->binary->module.kind == ModuleKind::kJit;
}

}  // namespace

cairn_mapping RuleLibrary::Describe(const Mapping& mapping, uint32_t tid) {
  cairn_mapping described{mapping.start.value(), mapping.end - mapping.start};
  if (IsJit(mapping)) {
    described.rule_index = cache_.Intern({.kind = CAIRN_RULE_FRAME_POINTER});
    return described;
  }
  const Entry& entry = EntryOf(mapping, tid);
  if (mapping.offset.value() >= entry.size) {
    described.rule_index = cache_.Intern(StopRule(CAIRN_STOP_FILE_UNAVAILABLE));
    return described;
  }
  // The next code addresses are another file's.
  described.size =
      std::min(described.size, entry.size - mapping.offset.value());
  described.code_address = entry.code_address + mapping.offset.value();
  return described;
}

cairn_rule RuleLibrary::RuleAt(const Mapping& mapping, RuntimeAddress address,
                               uint32_t tid) {
  if (IsJit(mapping)) return {.kind = CAIRN_RULE_FRAME_POINTER};
  Entry& entry = EntryOf(mapping, tid);
  const FileOffset offset = mapping.OffsetOf(address);
  if (offset.value() >= entry.size) {
    return StopRule(entry.size == 0 ? CAIRN_STOP_FILE_UNAVAILABLE
                                    : CAIRN_STOP_UNMAPPED_ADDRESS);
  }
  if (const cairn_rule* known =
          cache_.Find(entry.code_address + offset.value())) {
    return *known;
  }
  if (RulesOf(entry, mapping, tid) == nullptr) {
    return StopRule(CAIRN_STOP_FILE_UNAVAILABLE);
  }
  return Learn(entry, mapping.file->binary->module, offset);
}

bool RuleLibrary::ReadCode(const Mapping& mapping, RuntimeAddress address,
                           uint32_t tid, uint64_t* bytes) {
  if (IsJit(mapping)) return false;
  const SharedFd content = binaries_.Content(*mapping.file, tid);
  return content != nullptr &&
         pread(content->get(), bytes, sizeof(*bytes),
               mapping.OffsetOf(address).value()) == sizeof(*bytes);
}

RuleLibrary::Entry& RuleLibrary::EntryOf(const Mapping& mapping, uint32_t tid) {
  const std::shared_ptr<Binary>& binary = mapping.file->binary;
  Entry& entry = entries_[binary.get()];
  if (entry.binary.expired()) entry = {binary};
  if (entry.size == 0 && RulesOf(entry, mapping, tid) != nullptr) {
    for (const Segment& segment : binary->module.segments) {
      if (!segment.executable) continue;
      entry.size = std::clamp(segment.offset.value() + segment.size, entry.size,
                              kMostCodePerFile);
    }
    // Block 0 stays unused, so that no entry is all zeros.
    entry.code_address = (next_code_address_ | CAIRN_BLOCK_MASK) + 1;
    next_code_address_ = entry.code_address + entry.size;
  }
  return entry;
}

ModuleRules* RuleLibrary::RulesOf(Entry& entry, const Mapping& mapping,
                                  uint32_t tid) {
  if (entry.is_foreign) return nullptr;
  entry.last_use = ++uses_;
  SharedFd content = binaries_.Content(*mapping.file, tid);
  // A file that was rewritten in place is no longer this binary.
  if (entry.rules != nullptr && entry.rules->fd() == content) {
    return entry.rules.get();
  }
  entry.rules = nullptr;
  if (content == nullptr) return nullptr;

  std::vector<Entry*> open;
  for (auto& [binary, other] : entries_) {
    if (other.rules != nullptr) open.push_back(&other);
  }
  if (open.size() >= kMostOpenModules) {
    std::ranges::min(open, {}, &Entry::last_use)->rules = nullptr;
  }
  entry.rules = ModuleRules::Open(std::move(content));
  entry.is_foreign = entry.rules == nullptr;
  return entry.rules.get();
}

cairn_rule RuleLibrary::Learn(const Entry& entry, const Module& module,
                              FileOffset offset) {
  const std::optional<ElfAddress> address =
      ToElfAddress(module.segments, offset);
  if (!address) return StopRule(CAIRN_STOP_UNMAPPED_ADDRESS);
  const uint64_t into_span = offset.value() % kLearnedSpan;
  const uint64_t code_address = entry.code_address + offset.value();
  const auto teach = [&](const RuleRow& row) {
    // How far the row reaches on each side of the address, within the span.
    const auto clamp = [&](ElfAddress edge) {
      return edge < *address
                 ? code_address - std::min(*address - edge, into_span)
                 : code_address +
                       std::min({edge - *address, kLearnedSpan - into_span,
                                 entry.size - offset.value()});
    };
    const uint64_t start = clamp(row.start);
    const uint64_t end = clamp(row.end);
    if (start < end) cache_.Add(start, end, cache_.Intern(row.rule));
  };

  RuleRow wanted;
  for (const RuleRow& row : entry.rules->RowsAt(*address)) {
    if (row.Contains(*address)) {
      wanted = row;
    } else {
      teach(row);
    }
  }
  teach(wanted);  // Last, so that its neighbours cannot evict it.
  return wanted.rule;
}

bool RuleLibrary::is_exhausted() const {
  // One walk can add many files before anyone asks again.
  constexpr uint64_t kUsable = uint64_t{1} << (CAIRN_CODE_ADDRESS_BITS - 1);
  return cache_.is_full() || next_code_address_ > kUsable;
}

void RuleLibrary::Clear() {
  cache_.Clear();
  entries_.clear();
  next_code_address_ = 0;
}

void RuleLibrary::Sweep() {
  absl::erase_if(entries_, [](const auto& entry) {
    return entry.second.binary.expired();
  });
}

}  // namespace cairn
