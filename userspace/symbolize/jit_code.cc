#include "userspace/symbolize/jit_code.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"

namespace cairn {
namespace {

constexpr size_t kMaxAlternatives = 3;
constexpr size_t kMaxPiecesAtAddress = 256;
// Bounds the work for a hostile file whose every entry covers every address.
constexpr uint64_t kMaxJitMatches = 1 << 22;
constexpr uint64_t kComparedBytes = 256;
// A process's start and a file's time are both known only to a tick or so.
constexpr int64_t kStartSlackNs = 50 * kNanosPerMilli;

// A file's time may be behind by this much.
int64_t FileTimeLagNanos() {
  timespec tick{};
  clock_getres(CLOCK_REALTIME_COARSE, &tick);
  return ToNanos(tick);
}

int64_t WrittenUnixNanos(const struct stat& status) {
  const int64_t now = UnixNanos();
  // The owner can set any time at all.
  if (status.st_mtime < 0 || status.st_mtime > now / kNanosPerSecond)
    return now;
  return ToNanos(status.st_mtim);
}

// Invalid if there is no map of this process.
UniqueFd OpenPerfMap(const JitProcess& process, const WarningSink& warn) {
  if (process.tmp == nullptr) return {};
  const std::string name = absl::StrCat("perf-", process.own_pid, ".map");
  absl::StatusOr<UniqueFd> map =
      OpenRegularFileIn(process.tmp->get(), name, LastLink::kRefuse);
  struct stat status{};
  if (!map.ok()) {
    if (absl::IsFailedPrecondition(map.status())) {
      warn(absl::StrCat("ignoring /tmp/", map.status().message()));
    }
  } else if (fstat(map->get(), &status) != 0 || status.st_uid != process.uid) {
    warn(absl::StrCat("ignoring /tmp/", name,
                      ", which does not belong to the process's user"));
  } else if (WrittenUnixNanos(status) + kStartSlackNs < process.start_unix_ns) {
    warn(absl::StrCat("ignoring /tmp/", name,
                      ", which is older than the process"));
  } else {
    return *std::move(map);
  }
  return {};
}

std::string BytesBefore(int fd, uint64_t end) {
  const uint64_t size = std::min(end, kComparedBytes);
  return ReadAt(fd, end - size, size);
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
  std::vector<JitHistory> histories(addresses.size());
  const auto consult = [&](File& file, int fd) {
    if (fd < 0) return;
    if (const absl::Status status = Update(file, fd); !status.ok()) {
      warn(absl::StrCat(file.kind, " of process ", process.own_pid, ": ",
                        status.message()));
      // What was not read may have replaced what was.
      if (absl::IsResourceExhausted(status)) return;
    }
    Collect(file, fd, addresses, histories);
  };
  consult(dump_, process.dump ? process.dump->get() : -1);
  consult(map_, OpenPerfMap(process, warn).get());
  return histories;
}

absl::Status JitCode::Update(File& file, int fd) {
  if (BytesBefore(fd, file.listing.parsed_bytes) != file.last_bytes) {
    file.listing = {};
  }
  // The time is taken after the lines are, so that it holds for them all.
  constexpr int64_t kPending = INT64_MAX;
  absl::Status result = file.parse(fd, kPending, file.listing);
  struct stat status{};
  if (fstat(fd, &status) != 0) return ErrnoError("fstat");
  const int64_t written_ns =
      UnixToMonotonicNanos(WrittenUnixNanos(status)) + FileTimeLagNanos();
  std::vector<JitEntry>& entries = file.listing.entries;
  for (auto entry = entries.rbegin();
       entry != entries.rend() && entry->time_ns == kPending; ++entry) {
    entry->time_ns = written_ns;
  }
  file.last_bytes = BytesBefore(fd, file.listing.parsed_bytes);
  return result;
}

void JitCode::Collect(const File& file, int fd,
                      absl::Span<const uint64_t> addresses,
                      std::vector<JitHistory>& histories) {
  std::vector<std::vector<const JitEntry*>> matches(addresses.size());
  uint64_t count = 0;
  for (const JitEntry& entry : file.listing.entries) {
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
          {ReadAt(fd, entry->name_position, entry->name_size), entry->time_ns,
           entry->time_is_exact});
    }
  }
}

uint64_t JitCode::resident_bytes() const {
  return (dump_.listing.entries.capacity() + map_.listing.entries.capacity()) *
         sizeof(JitEntry);
}

}  // namespace cairn
