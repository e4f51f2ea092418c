#ifndef CAIRN_USERSPACE_TOP_BOARD_H_
#define CAIRN_USERSPACE_TOP_BOARD_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "userspace/recorder/absent_target.h"
#include "userspace/top/recent_samples.h"
#include "userspace/top/screen.h"

namespace cairn {

// What `top` shows, and what its keys do. It knows no terminal.
//
// The main list is a ranking, with the busiest processes above it. Opening a
// row leads to another *page*: a process's functions, or a function's callers
// or callees. Esc goes back through them.
class Board {
 public:
  // Those whose samples a page shows.
  struct Tasks {
    std::vector<std::string> comms;
    std::optional<uint32_t> tid;
  };
  struct Page {
    Grouping by;
    std::optional<CallsQuery> calls;  // In place of the ranking.
    Tasks tasks;
    std::string module;  // Only its functions.
    std::string filter;  // Only rows with this text.
    // The selection follows this row as it moves. Until then it is the first.
    std::optional<std::string> selected;
  };

  Board(LiveView live, Grouping by, RankOrder order, RecentSamples samples);

  void Update(const RecentSamples& samples);
  // Shown at the foot until the next key.
  void Say(std::string message) { message_ = std::move(message); }
  // Shown below the heading, unless the screen is paused.
  void Explain(const std::optional<Diagnosis>& diagnosis);
  // False if it asks to quit.
  bool Press(const Key& key);

  std::vector<ScreenLine> Render(size_t height);
  // With no selection or keys, and `top` rows of the list.
  std::string AsText(size_t top);

 private:
  // A row of the list. `key` stays the same from second to second.
  struct Entry {
    std::string key;
    std::string name;
    uint32_t tid = 0;
  };
  enum class Prompt { kNone, kFilter, kSave };

  Page& page() { return pages_.back(); }
  // The flags' view, of the page's tasks.
  LiveView ViewOfPage();
  // Brings at least that many rows of the list up to date.
  void Tabulate(size_t rows);
  std::string Heading() const;
  std::string Foot() const;
  // Of entries [first, first + count), below a line of column names.
  std::vector<std::string> ListLines(size_t first, size_t count) const;
  std::vector<std::string> ProcessLines() const;

  bool Command(const std::string& character);
  void Type(const Key& key);
  void Move(ptrdiff_t rows);
  void Open(Direction direction);
  void GoBack();
  void NextGrouping();
  absl::Status Save(const std::string& path);

  LiveView live_;
  RankOrder order_;
  RecentSamples shown_;
  std::optional<RecentSamples> held_back_;  // The newest, during a pause.
  std::vector<Page> pages_;
  Prompt prompt_ = Prompt::kNone;
  std::string save_path_;
  std::string message_;
  std::vector<std::string> explanation_;
  bool shows_help_ = false;

  // What Tabulate makes of the above.
  bool is_stale_ = true;
  size_t rows_tabulated_ = 0;
  std::optional<Ranking> ranking_;
  std::optional<Ranking> processes_;
  std::optional<Calls> calls_;
  std::vector<Entry> entries_;
  size_t selected_ = 0;
  size_t first_shown_ = 0;
  size_t rows_shown_ = 1;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TOP_BOARD_H_
