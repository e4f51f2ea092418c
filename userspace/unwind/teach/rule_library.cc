#include "userspace/unwind/teach/rule_library.h"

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
// Generated code is told apart by address, in regions of this size. A mapping
// may run on into the next.
constexpr uint64_t kRegionSize = uint64_t{1} << 30;
constexpr size_t kMostKeptStates = 1024;

Problem ProblemOf(const cairn_rule& rule) {
  const bool stops = rule.kind == CAIRN_RULE_STOP;
  if (rule.kind == CAIRN_RULE_NO_FRAME ||
      (stops && rule.stop_reason == CAIRN_STOP_AMBIGUOUS_FRAME)) {
    return Problem::kNoUnwindTables;
  }
  return stops && rule.stop_reason == CAIRN_STOP_UNSUPPORTED_RULE
             ? Problem::kBadUnwindTables
             : Problem::kNone;
}

}  // namespace

bool RuleLibrary::HasMet(const Binary& binary) const {
  const auto found = entries_.find(&binary);
  return found != entries_.end() && !found->second.binary.expired() &&
         found->second.size != 0;
}

cairn_mapping RuleLibrary::Describe(const CodePlace& place) {
  const Mapping& mapping = place.mapping;
  cairn_mapping described{mapping.start.value(), mapping.end - mapping.start};
  Entry& entry = EntryOf(place);
  if (place.is_generated()) {
    uint64_t& region = entry.regions[described.start / kRegionSize];
    if (region == 0) region = Allocate(2 * kRegionSize);
    described.size = std::min(described.size, kRegionSize);
    described.code_address = region + described.start % kRegionSize;
    return described;
  }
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

std::optional<uint64_t> RuleLibrary::CodeAddressOf(const CodePlace& place) {
  const cairn_mapping described = Describe(place);
  const uint64_t offset = place.address - place.mapping.start;
  if (described.code_address == 0 || offset >= described.size) {
    return std::nullopt;
  }
  return described.code_address + offset;
}

cairn_rule RuleLibrary::RuleAt(const CodePlace& place,
                               FrameRecordCheck owns_frame_record) {
  const std::optional<uint64_t> code_address = CodeAddressOf(place);
  if (const cairn_rule* known =
          code_address ? cache_.Find(*code_address) : nullptr) {
    return *known;
  }
  if (place.is_generated()) return StopRule(CAIRN_STOP_RULE_NOT_LOADED);
  Entry& entry = EntryOf(place);
  if (!code_address && entry.size != 0) {
    return StopRule(CAIRN_STOP_UNMAPPED_ADDRESS);
  }
  if (!code_address || RulesOf(entry, place) == nullptr) {
    return StopRule(CAIRN_STOP_FILE_UNAVAILABLE);
  }
  return Learn(entry, place, owns_frame_record);
}

void RuleLibrary::Teach(const CodePlace& place, const cairn_rule& rule,
                        Reach reach) {
  const std::optional<uint64_t> code_address = CodeAddressOf(place);
  if (!code_address) return;
  const uint64_t mask = reach == Reach::kBlock ? CAIRN_BLOCK_MASK : 0;
  cache_.Add(*code_address & ~mask, (*code_address | mask) + 1,
             cache_.Intern(rule));
}

const RuleLibrary::LoadedState* RuleLibrary::StateAt(const CodePlace& place) {
  const std::optional<uint64_t> code_address = CodeAddressOf(place);
  if (!code_address || place.is_generated()) return nullptr;
  if (states_.size() >= kMostKeptStates) states_.clear();
  const auto [known, is_new] = states_.try_emplace(*code_address);
  std::optional<LoadedState>& loaded = known->second;
  if (is_new) {
    ModuleRules* rules = RulesOf(EntryOf(place), place);
    const std::optional<ElfAddress> address =
        ToElfAddress(place.binary->module.segments, place.offset());
    if (rules == nullptr || !address) return nullptr;
    if (auto state = rules->StateAt(*address, place.is_call)) {
      loaded = {*std::move(state), RuntimeAddress(address->value())};
    }
  }
  return loaded ? &*loaded : nullptr;
}

cairn_code_range RuleLibrary::UntabledRange(const CodePlace& place) {
  ModuleRules* rules = RulesOf(EntryOf(place), place);
  const std::optional<ElfAddress> address =
      ToElfAddress(place.binary->module.segments, place.offset());
  if (rules == nullptr || !address) return {};
  const auto [start, end] = rules->UntabledRange(*address);
  return {place.address.value() - (*address - start), end - start};
}

GeneratedCode::Derived RuleLibrary::DeriveGenerated(const CodePlace& place) {
  return EntryOf(place).generated.At(
      binaries_.host(), place.tid, place.address.value() + place.is_call,
      place.is_call, {place.mapping.start.value(), place.mapping.end.value()});
}

bool RuleLibrary::ReadCode(const CodePlace& place, uint64_t* bytes) {
  if (place.is_generated()) return false;
  const SharedFd content = binaries_.Content(*place.mapping.file, place.tid);
  return content != nullptr && pread(content->get(), bytes, sizeof(*bytes),
                                     place.offset().value()) == sizeof(*bytes);
}

RuleLibrary::Entry& RuleLibrary::EntryOf(const CodePlace& place) {
  Entry& entry = entries_[place.binary.get()];
  if (entry.binary.expired()) entry = {place.binary};
  if (entry.size == 0 && !place.is_generated() &&
      RulesOf(entry, place) != nullptr) {
    for (const Segment& segment : place.binary->module.segments) {
      if (!segment.executable) continue;
      entry.size = std::clamp(segment.offset.value() + segment.size, entry.size,
                              kMostCodePerFile);
    }
    entry.code_address = Allocate(entry.size);
  }
  return entry;
}

uint64_t RuleLibrary::Allocate(uint64_t size) {
  // Block 0 stays unused, so that no entry is all zeros.
  const uint64_t start = (next_code_address_ | CAIRN_BLOCK_MASK) + 1;
  next_code_address_ = start + size;
  return start;
}

ModuleRules* RuleLibrary::RulesOf(Entry& entry, const CodePlace& place) {
  if (entry.is_foreign) return nullptr;
  entry.last_use = ++uses_;
  SharedFd content = binaries_.Content(*place.mapping.file, place.tid);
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
  entry.rules = ModuleRules::Open(
      std::move(content), [this, binary = place.binary.get()] {
        return find_debug_file_ ? find_debug_file_(*binary) : nullptr;
      });
  entry.is_foreign = entry.rules == nullptr;

  return entry.rules.get();
}

cairn_rule RuleLibrary::Learn(const Entry& entry, const CodePlace& place,
                              FrameRecordCheck owns_frame_record) {
  const FileOffset offset = place.offset();
  const std::optional<ElfAddress> address =
      ToElfAddress(place.binary->module.segments, offset);
  if (!address) return StopRule(CAIRN_STOP_UNMAPPED_ADDRESS);
  const uint64_t into_span = offset.value() % kLearnedSpan;
  const uint64_t code_address = entry.code_address + offset.value();
  // How far a row reaches on each side of the address, within the span.
  const auto clamp = [&](ElfAddress edge) {
    return edge < *address
               ? code_address - std::min(*address - edge, into_span)
               : code_address +
                     std::min({edge - *address, kLearnedSpan - into_span,
                               entry.size - offset.value()});
  };
  const auto teach = [&](const RuleRow& row) {
    const uint64_t start = clamp(row.start);
    const uint64_t end = clamp(row.end);
    if (start < end) cache_.Add(start, end, cache_.Intern(row.rule));
  };

  const RuleRows rows =
      entry.rules->RowsAt(*address, place.is_call, owns_frame_record);
  for (const RuleRow& row : rows)
    cache_.Prefetch(clamp(row.start), clamp(row.end));
  RuleRow wanted;
  for (const RuleRow& row : rows) {
    if (row.Contains(*address)) {
      wanted = row;
    } else {
      teach(row);
    }
  }
  teach(wanted);  // Last, so that its neighbours cannot evict it.
  if (const Problem problem = ProblemOf(wanted.rule);
      problem != Problem::kNone) {
    place.binary->module.why_no_rules = problem;
  }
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
  states_.clear();
  next_code_address_ = 0;
}

void RuleLibrary::Sweep() {
  absl::erase_if(entries_, [](const auto& entry) {
    return entry.second.binary.expired();
  });
}

}  // namespace cairn
