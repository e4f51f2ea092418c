#ifndef CAIRN_USERSPACE_QUERY_TABLES_RANKING_H_
#define CAIRN_USERSPACE_QUERY_TABLES_RANKING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// What a row of a ranking is.
struct Grouping {
  enum Kind { kFunction, kModule, kProcess, kThread, kLabel };

  // By the word that --by takes.
  static std::optional<Grouping> Named(absl::string_view name);
  std::string ToString() const;
  // Whether a sample can be in several rows, which then have a total too.
  bool is_by_code() const { return kind == kFunction || kind == kModule; }

  Kind kind = kFunction;
  std::string label_key;
};

enum class RankOrder { kBySelf, kByTotal, kByName };

// The samples of one metric, summed by function, module, process, thread or
// label. All text is printable.
struct Ranking {
  struct Row {
    std::string name;
    uint64_t self = 0;
    uint64_t total = 0;
    // For a metric of time, each kind's part of the total.
    std::array<uint64_t, kSampleKindCount> kinds{};
    // The rest is empty, or 0, where it does not apply.
    std::string module;
    std::string file;  // Of a language function.
    std::string process;
    std::string thread;
    std::vector<uint32_t> pids;  // Heaviest first.
    uint32_t tid = 0;
    // What its own waits go through next, most of the time.
    std::string waits_in;
  };

  // Puts the rows in order, and keeps the first `top`.
  void Sort(RankOrder order, size_t top = SIZE_MAX);

  Grouping by;
  Measure measure;
  uint64_t whole = 0;
  std::vector<Row> rows;
};

// A process is all of one name, as in every view. With View::threads, a
// function or a module has a row for each name of a thread that ran it. A
// wait's self amount goes to its own frame; see own_frames.h.
Ranking Rank(const Profile& profile, const View& view, const Grouping& by);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_RANKING_H_
