#include "userspace/symbolize/jit/jit_code.h"

#include <re2/re2.h>
#include <sys/stat.h>

#include <algorithm>
#include <optional>
#include <utility>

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
                                      int64_t from_ns,
                                      const WarningSink& warn) {
  // The caller has `from_ns` from the wall clock, which may have been adjusted.
  return Answer({process, addresses, from_ns - kNanosPerSecond, nullptr, warn});
}

std::vector<JitHistory> JitCode::Answer(const Question& question) {
  const JitProcess& process = question.process;
  const JitFork* fork = question.fork;
  std::vector<JitHistory> histories(question.addresses.size());
  if (process.dump) Consult(dump_, process.dump->get(), question, histories);
  const UniqueFd map = OpenPerfMap(process, question.warn);
  if (map.valid() &&
      (fork == nullptr ||
       BytesBefore(map.get(), fork->map_size) == fork->map_tail)) {
    Consult(map_, map.get(), question, histories);
  }
  if (process.fork != nullptr) Inherit(question, histories);
  return histories;
}

void JitCode::Inherit(const Question& question,
                      std::vector<JitHistory>& histories) {
  const JitFork& fork = *question.process.fork;
  if (parent_ == nullptr) parent_ = std::make_unique<JitCode>();
  const std::vector<JitHistory> inherited = parent_->Answer(
      {fork.parent, question.addresses, fork.time_ns, &fork, question.warn});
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

void JitCode::Consult(File& file, int fd, const Question& question,
                      std::vector<JitHistory>& histories) {
  // A map that was written anew may end as the old one did, and show its change
  // only when a name is read.
  for (int tries = 0; tries < 2; ++tries) {
    if (const absl::Status status = Update(file, fd); !status.ok()) {
      question.warn(absl::StrCat(file.kind, " of process ",
                                 question.process.own_pid, ": ",
                                 status.message()));
      // What was not read may have replaced what was.
      if (absl::IsResourceExhausted(status)) return;
    }
    if (Collect(file, fd, question, histories)) return;
    file.listing = {};
  }
}

absl::Status JitCode::Update(File& file, int fd) {
  struct stat status{};
  if (fstat(fd, &status) != 0) return ErrnoError("fstat");
  const FileStamp stamp = StampOf(status);
  const auto [device, inode, size, written] = std::exchange(file.stamp, stamp);
  const bool has_only_grown =
      status.st_dev == device && status.st_ino == inode &&
      (status.st_size > size ||
       (status.st_size == size && ToNanos(status.st_mtim) == written)) &&
      BytesBefore(fd, file.listing.parsed_bytes) == file.last_bytes;
  if (!has_only_grown) file.listing = {};
  // The time is taken after the size is, so that it holds for all those bytes.
  absl::Status result = file.parse(
      fd, {static_cast<uint64_t>(status.st_size), WrittenByNanos(fd)},
      file.listing);
  file.last_bytes = BytesBefore(fd, file.listing.parsed_bytes);
  return result;
}

std::vector<std::vector<JitEntry>> JitCode::Match(const File& file,
                                                  const Question& question) {
  const absl::Span<const uint64_t> addresses = question.addresses;
  const JitFork* fork = question.fork;
  const bool is_map = file.parse == ParsePerfMap;
  std::vector<std::vector<JitEntry>> matches(addresses.size());
  uint64_t count = 0;
  const auto match = [&](JitEntry entry) {
    if (entry.time_is_exact) {
      // Unsigned, since a damaged file may hold any time.
      entry.time_ns -= static_cast<uint64_t>(question.process.clock_offset_ns);
    }
    if (fork != nullptr && !CameBefore(*fork, entry, is_map)) return;
    if (fork != nullptr && is_map) {
      entry.time_ns = std::min(entry.time_ns, fork->map_written_ns);
    }
    for (auto address = std::ranges::lower_bound(addresses, entry.start);
         address != addresses.end() && *address - entry.start < entry.size &&
         ++count <= kMaxJitMatches;
         ++address) {
      std::vector<JitEntry>& own = matches[address - addresses.begin()];
      if (entry.time_ns <= question.from_ns) own.clear();
      own.push_back(entry);
    }
  };
  file.listing.entries.ForEachNear(addresses, match);
  if (file.listing.provisional) match(*file.listing.provisional);
  if (count > kMaxJitMatches) matches.clear();
  return matches;
}

// False, and changes nothing, if the file no longer has what was parsed.
bool JitCode::Collect(const File& file, int fd, const Question& question,
                      std::vector<JitHistory>& histories) {
  const std::vector<std::vector<JitEntry>> matches = Match(file, question);
  std::vector<JitHistory> found(matches.size(), {.source = file.kind});
  for (size_t i = 0; i < matches.size(); ++i) {
    if (!histories[i].pieces.empty()) continue;
    absl::Span<const JitEntry> own = matches[i];
    if (own.size() > kMaxPiecesAtAddress) {
      own = own.last(kMaxPiecesAtAddress);
      found[i].pieces.push_back({"", 0, false});  // All that came before.
    }
    for (const JitEntry& entry : own) {
      std::optional<std::string> name =
          file.parse == ParsePerfMap
              ? ReadPerfMapName(fd, entry)
              : ReadAt(fd, entry.name_position, entry.name_size);
      if (!name) return false;
      found[i].pieces.push_back(
          {WithoutTier(*std::move(name)), entry.time_ns, entry.time_is_exact});
    }
  }
  for (size_t i = 0; i < found.size(); ++i) {
    if (histories[i].pieces.empty()) histories[i] = std::move(found[i]);
  }
  return true;
}

uint64_t JitCode::resident_bytes() const {
  return dump_.listing.entries.resident_bytes() +
         map_.listing.entries.resident_bytes() +
         (parent_ ? parent_->resident_bytes() : 0);
}

}  // namespace cairn
