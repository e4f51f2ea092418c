#include "userspace/symbolize/jit/jit_code.h"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/modules/jit/perf_map_file.h"

namespace cairn {
namespace {

constexpr size_t kMaxAlternatives = 3;
constexpr size_t kMaxPiecesAtAddress = 256;
// Bounds the work for a hostile file whose every entry covers every address.
constexpr uint64_t kMaxJitMatches = 1 << 22;

// Whether the code in `entry` was there to be copied by the fork.
bool CameBefore(const JitFork& fork, const JitEntry& entry, bool is_from_map) {
  if (is_from_map) return entry.name_position < fork.map_size;
  return !entry.time_is_exact || entry.time_ns <= fork.time_ns;
}

// V8 and .NET say in a function's name which of their compilers made the code.
std::string WithoutTier(std::string name) {
  static const LazyRE2 kV8 = {
      "^(JS|LazyCompile|Function|InterpretedFunction):([~^+*]'?)?"};
  static const LazyRE2 kDotNet = {
      R"(\[(PreJIT|ReadyToRun|QuickJitted|MinOptJitted|Optimized\w*|Instrumented\w*|Tier\w+)\]$)"};
  RE2::Replace(&name, *kV8, "JS:");
  RE2::Replace(&name, *kDotNet, "");
  return name;
}

}  // namespace

int64_t UnixToMonotonicNanos(int64_t unix_ns) {
  return unix_ns - (UnixNanos() - MonotonicNanos());
}

std::vector<std::string> JitHistory::NamesBetween(int64_t from_ns,
                                                  int64_t to_ns) const {
  std::vector<std::string> names;
  for (size_t i = pieces.size(); i-- > 0;) {
    const Piece& piece = pieces[i];
    // A runtime may report code a little after it starts to run, so the first
    // piece has no beginning.
    if (piece.time_is_exact && piece.time_ns > to_ns && i > 0) continue;
    if (std::ranges::find(names, piece.name) == names.end()) {
      names.push_back(piece.name);
    }
    if (piece.time_ns <= from_ns) break;
  }
  return names;
}

std::string JoinAlternatives(const std::vector<std::string>& names) {
  if (std::ranges::find(names, "") != names.end()) return "";
  const size_t shown = std::min(names.size(), kMaxAlternatives);
  return absl::StrCat(
      absl::StrJoin(names.begin(), names.begin() + shown, " or "),
      shown < names.size() ? " or others" : "");
}

std::vector<JitHistory> JitCode::Find(const JitProcess& process,
                                      absl::Span<const uint64_t> addresses,
                                      const WarningSink& warn) {
  return FindUntil(nullptr, process, addresses, warn);
}

std::vector<JitHistory> JitCode::FindUntil(const JitFork* fork,
                                           const JitProcess& process,
                                           absl::Span<const uint64_t> addresses,
                                           const WarningSink& warn) {
  std::vector<JitHistory> histories(addresses.size());
  const auto consult = [&](File& file, int fd) {
    if (fd < 0) return;
    if (const absl::Status status = Update(file, fd, process.clock_offset_ns);
        !status.ok()) {
      warn(absl::StrCat(file.kind, " of process ", process.own_pid, ": ",
                        status.message()));
      // What was not read may have replaced what was.
      if (absl::IsResourceExhausted(status)) return;
    }
    Collect(file, fd, fork, addresses, histories);
  };
  consult(dump_, process.dump ? process.dump->get() : -1);
  const UniqueFd map = OpenPerfMap(process, warn);
  if (fork == nullptr ||
      BytesBefore(map.get(), fork->map_size) == fork->map_tail) {
    consult(map_, map.get());
  }
  if (process.fork != nullptr) {
    Inherit(*process.fork, addresses, warn, histories);
  }
  return histories;
}

void JitCode::Inherit(const JitFork& fork, absl::Span<const uint64_t> addresses,
                      const WarningSink& warn,
                      std::vector<JitHistory>& histories) {
  if (parent_ == nullptr) parent_ = std::make_unique<JitCode>();
  const std::vector<JitHistory> inherited =
      parent_->FindUntil(&fork, fork.parent, addresses, warn);
  for (size_t i = 0; i < histories.size(); ++i) {
    std::vector<JitHistory::Piece>& pieces = histories[i].pieces;
    if (pieces.empty()) histories[i].source = inherited[i].source;
    // Any of these names may be the code that the fork copied. So each gets a
    // time that does not stop NamesBetween from going on to the others.
    for (std::string& name :
         inherited[i].NamesBetween(fork.time_ns, fork.time_ns)) {
      pieces.insert(pieces.begin(), {std::move(name), INT64_MAX, false});
    }
  }
}

absl::Status JitCode::Update(File& file, int fd, int64_t clock_offset_ns) {
  if (BytesBefore(fd, file.listing.parsed_bytes) != file.last_bytes) {
    file.listing = {};
  }
  // The time is taken after the lines are, so that it holds for them all.
  constexpr int64_t kPending = INT64_MAX;
  const size_t known = file.listing.entries.size();
  absl::Status result = file.parse(fd, kPending, file.listing);
  const int64_t written_ns = WrittenByNanos(fd);
  std::vector<JitEntry>& entries = file.listing.entries;
  for (JitEntry& entry : entries | std::views::drop(known)) {
    // Unsigned, since a damaged file may hold any time.
    if (entry.time_is_exact)
      entry.time_ns -= static_cast<uint64_t>(clock_offset_ns);
  }
  for (auto entry = entries.rbegin();
       entry != entries.rend() && entry->time_ns == kPending; ++entry) {
    entry->time_ns = written_ns;
  }
  file.last_bytes = BytesBefore(fd, file.listing.parsed_bytes);
  return result;
}

void JitCode::Collect(const File& file, int fd, const JitFork* fork,
                      absl::Span<const uint64_t> addresses,
                      std::vector<JitHistory>& histories) {
  std::vector<std::vector<const JitEntry*>> matches(addresses.size());
  uint64_t count = 0;
  const bool is_map = file.parse == ParsePerfMap;
  const int64_t latest_ns =
      fork != nullptr && is_map ? fork->map_written_ns : INT64_MAX;
  for (const JitEntry& entry : file.listing.entries) {
    if (fork != nullptr && !CameBefore(*fork, entry, is_map)) continue;
    for (auto address = std::ranges::lower_bound(addresses, entry.start);
         address != addresses.end() && *address - entry.start < entry.size;
         ++address) {
      if (++count > kMaxJitMatches) return;
      matches[address - addresses.begin()].push_back(&entry);
    }
  }
  for (size_t i = 0; i < addresses.size(); ++i) {
    JitHistory& history = histories[i];
    if (!history.pieces.empty()) continue;
    history.source = file.kind;
    absl::Span<const JitEntry* const> own = matches[i];
    if (own.size() > kMaxPiecesAtAddress) {
      own = own.last(kMaxPiecesAtAddress);
      history.pieces.push_back({"", 0, false});  // All that came before.
    }
    for (const JitEntry* entry : own) {
      history.pieces.push_back(
          {WithoutTier(ReadAt(fd, entry->name_position, entry->name_size)),
           std::min(entry->time_ns, latest_ns), entry->time_is_exact});
    }
  }
}

uint64_t JitCode::resident_bytes() const {
  return (dump_.listing.entries.capacity() + map_.listing.entries.capacity()) *
             sizeof(JitEntry) +
         (parent_ ? parent_->resident_bytes() : 0);
}

}  // namespace cairn
