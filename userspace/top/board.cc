#include "userspace/top/board.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/query/export/output.h"
#include "userspace/query/tables/report_formats.h"

namespace cairn {
namespace {

constexpr size_t kProcessesShown = 4;
// A shorter screen is all for the list.
constexpr size_t kLeastHeightForProcesses = 16;
constexpr const char* kOrderNames[] = {"self", "total", "name"};

constexpr const char* kHelp[] = {
    "Up, Down, PgUp, PgDn   Select a row; so do k, j, Home and End",
    "Enter                  Open a function's callers, or a process",
    "c                      Open a function's callees",
    "Esc, Left              Go back, or clear the filter",
    "Tab                    List functions, processes, threads or modules",
    "s                      Sort by self, total or name",
    "/                      Keep the rows that have some text",
    "p, Space               Pause, or go on",
    "w                      Save: .cairn, .html, .svg, .folded, .pb.gz or .txt",
    "q                      Quit"};

std::vector<std::string> SplitLines(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

bool Passes(const std::string& filter, const std::string& text) {
  return absl::StrContains(absl::AsciiStrToLower(text),
                           absl::AsciiStrToLower(filter));
}

void RemoveLastCharacter(std::string& utf8) {
  while (!utf8.empty() && (utf8.back() & 0xc0) == 0x80) utf8.pop_back();
  if (!utf8.empty()) utf8.pop_back();
}

}  // namespace

Board::Board(LiveView live, Grouping by, RankOrder order, RecentSamples samples)
    : live_(std::move(live)),
      order_(order),
      shown_(std::move(samples)),
      pages_{{std::move(by)}} {}

void Board::Update(const RecentSamples& samples) {
  (held_back_ ? *held_back_ : shown_) = samples;
  is_stale_ |= !held_back_;
}

void Board::Explain(const std::optional<Diagnosis>& diagnosis) {
  if (held_back_) return;
  explanation_.clear();
  if (!diagnosis) return;
  explanation_ = {"Why: " + ToPrintable(diagnosis->why),
                  "Try: " + ToPrintable(diagnosis->cure)};
}

LiveView Board::ViewOfPage() {
  LiveView live = live_;
  live.filter.comms = page().tasks.comms;
  live.filter.tid = page().tasks.tid;
  return live;
}

void Board::Tabulate(size_t rows) {
  if (shown_.empty() || (!is_stale_ && rows <= rows_tabulated_)) return;
  is_stale_ = false;
  rows_tabulated_ = rows;
  const LiveView live = ViewOfPage();
  ranking_ = processes_ = std::nullopt;
  calls_.reset();
  entries_.clear();
  if (page().calls) {
    absl::StatusOr<Calls> calls = shown_.FindCalls(live, *page().calls);
    if (calls.ok()) calls_ = *std::move(calls);
    std::vector<std::string> way;
    for (size_t i = 0; calls_ && i < calls_->rows.size(); ++i) {
      const Calls::Row& row = calls_->rows[i];
      way.resize(row.depth);
      way.push_back(row.name);
      entries_.push_back({absl::StrJoin(way, "\n"), row.name});
    }
  } else {
    ranking_ = shown_.Rank(live, page().by);
    std::erase_if(ranking_->rows, [&](const Ranking::Row& row) {
      // A name that several modules have may be this one's too.
      if (!page().module.empty() && row.module != page().module &&
          row.module != kSeveralModules) {
        return true;
      }
      return !page().filter.empty() &&
             !Passes(page().filter,
                     absl::StrCat(row.name, "\n", row.module, "\n", row.process,
                                  "\n", row.thread));
    });
    ranking_->Sort(order_, rows);
    for (const Ranking::Row& row : ranking_->rows) {
      entries_.push_back(
          {absl::StrCat(row.name, "\n", row.module, "\n", row.thread, "\n",
                        row.tid),
           // Only its module tells a function from another of its name.
           page().by.kind == Grouping::kFunction && !row.module.empty()
               ? absl::StrCat(row.name, " (", row.module, ")")
               : row.name,
           row.tid});
    }
    if (page().by.is_by_code()) {
      processes_ = shown_.Rank(live, {Grouping::kProcess});
      processes_->Sort(RankOrder::kBySelf, kProcessesShown);
    }
  }
}

std::string Board::Heading() const {
  if (shown_.empty()) return "Sampling...";
  return absl::StrCat(shown_.Describe(), held_back_ ? "  PAUSED" : "");
}

std::string Board::Foot() const {
  const Page& page = pages_.back();
  if (prompt_ == Prompt::kFilter) return "Filter: " + page.filter + "_";
  if (prompt_ == Prompt::kSave)
    return "Save as (Enter for top-TIME.cairn): " + save_path_ + "_";
  if (!message_.empty()) return ToPrintable(message_);
  std::string limits;
  for (const std::string& limit :
       {absl::StrJoin(page.tasks.comms, ","),
        page.tasks.tid ? absl::StrCat("TID ", *page.tasks.tid) : "",
        page.module, page.filter.empty() ? "" : "/" + page.filter}) {
    if (!limit.empty()) absl::StrAppend(&limits, "[", limit, "]  ");
  }
  return absl::StrCat(limits, "? keys  Enter open  Tab rows  s sort: ",
                      kOrderNames[static_cast<int>(order_)],
                      "  / filter  p pause  w save  q quit");
}

std::vector<std::string> Board::ListLines(size_t first, size_t count) const {
  const auto format = [&](auto part, const auto& rows) {
    part.rows.assign(
        rows.begin() + first,
        rows.begin() + first + std::min(count, rows.size() - first));
    return SplitLines(FormatAsText(part));
  };
  if (calls_)
    return format(Calls{calls_->direction, calls_->measure, calls_->whole,
                        calls_->in_function},
                  calls_->rows);
  if (ranking_)
    return format(Ranking{ranking_->by, ranking_->measure, ranking_->whole},
                  ranking_->rows);
  if (shown_.empty()) return {""};
  return {pages_.back().calls->function + " is in no recent sample"};
}

std::vector<std::string> Board::ProcessLines() const {
  if (!processes_) return {};
  return SplitLines(FormatAsText(*processes_));
}

std::vector<ScreenLine> Board::Render(size_t height) {
  // A selected row may have moved anywhere.
  Tabulate(page().selected ? SIZE_MAX : height);
  std::vector<ScreenLine> lines = {{Heading(), ScreenLine::kBold}};
  for (const std::string& line : explanation_) lines.push_back({line});
  lines.emplace_back();
  const auto add_table = [&](std::vector<std::string> table) {
    for (size_t i = 0; i < table.size(); ++i) {
      lines.push_back({std::move(table[i]),
                       i == 0 ? ScreenLine::kBold : ScreenLine::kPlain});
    }
  };
  if (shows_help_) {
    for (const char* line : kHelp) lines.push_back({line});
  } else {
    if (processes_ && height >= kLeastHeightForProcesses) {
      add_table(ProcessLines());
      // The list stays in place as processes come and go.
      lines.resize(explanation_.size() + kProcessesShown + 4);
    }
    const size_t top = lines.size() + 1;
    rows_shown_ = std::max(height, top + 2) - top - 1;
    const auto found =
        std::ranges::find(entries_, page().selected, &Entry::key);
    selected_ = found == entries_.end() ? 0 : found - entries_.begin();
    first_shown_ =
        std::clamp(first_shown_,
                   selected_ - std::min(selected_, rows_shown_ - 1), selected_);
    add_table(ListLines(first_shown_, rows_shown_));
    if (!entries_.empty()) {
      lines[top + selected_ - first_shown_].style = ScreenLine::kInverse;
    }
  }
  lines.resize(std::max<size_t>(height, 1) - 1);
  lines.push_back({Foot(), ScreenLine::kInverse});
  return lines;
}

std::string Board::AsText(size_t top) {
  Tabulate(top);
  std::string text = Heading() + "\n";
  for (const std::string& line : explanation_) text += line + "\n";
  text += "\n";
  if (entries_.empty()) return text;
  for (const std::vector<std::string>& table :
       {ProcessLines(), ListLines(0, top)}) {
    if (!table.empty())
      absl::StrAppend(&text, absl::StrJoin(table, "\n"), "\n\n");
  }
  return text;
}

bool Board::Press(const Key& key) {
  message_.clear();
  if (std::exchange(shows_help_, false)) return key.text != "q";
  if (prompt_ != Prompt::kNone) {
    Type(key);
    return true;
  }
  const auto screenful = static_cast<ptrdiff_t>(rows_shown_);
  switch (key.kind) {
    case Key::kText:
      return Command(key.text);
    case Key::kUp:
      Move(-1);
      break;
    case Key::kDown:
      Move(1);
      break;
    case Key::kPageUp:
      Move(-screenful);
      break;
    case Key::kPageDown:
      Move(screenful);
      break;
    case Key::kHome:
      page().selected.reset();
      break;
    case Key::kEnd:
      Move(INT32_MAX);
      break;
    case Key::kEnter:
    case Key::kRight:
      Open(Direction::kCallers);
      break;
    case Key::kEscape:
    case Key::kBackspace:
    case Key::kLeft:
      GoBack();
      break;
    case Key::kTab:
      NextGrouping();
      break;
  }
  return true;
}

bool Board::Command(const std::string& character) {
  switch (character[0]) {
    case 'q':
      return false;
    case 'k':
      Move(-1);
      break;
    case 'j':
      Move(1);
      break;
    case 'c':
      Open(Direction::kCallees);
      break;
    case 's':
      order_ = static_cast<RankOrder>((static_cast<size_t>(order_) + 1) %
                                      std::size(kOrderNames));
      page().selected.reset();
      is_stale_ = true;
      break;
    case '/':
      if (page().calls) {
        Say("A tree of calls has no filter; Esc goes back to the list");
      } else {
        prompt_ = Prompt::kFilter;
      }
      break;
    case ' ':
    case 'p':
      if (!held_back_) {
        held_back_ = shown_;
      } else {
        Update(*std::exchange(held_back_, std::nullopt));
      }
      break;
    case 'w':
      if (shown_.empty()) break;
      prompt_ = Prompt::kSave;
      save_path_.clear();
      break;
    case 'h':
    case '?':
      shows_help_ = true;
      break;
    default:
      break;
  }
  return true;
}

void Board::Type(const Key& key) {
  std::string& text = prompt_ == Prompt::kFilter ? page().filter : save_path_;
  is_stale_ |= prompt_ == Prompt::kFilter;
  if (key.kind == Key::kText) text += key.text;
  if (key.kind == Key::kBackspace) RemoveLastCharacter(text);
  if (key.kind == Key::kEscape) text.clear();
  if (key.kind == Key::kEnter && prompt_ == Prompt::kSave) {
    if (text.empty()) {
      text = absl::FormatTime("top-%Y%m%d-%H%M%S.cairn", absl::Now(),
                              absl::LocalTimeZone());
    }
    const absl::Status status = Save(text);
    Say(status.ok() ? "Wrote " + text : std::string(status.message()));
  }
  if (key.kind == Key::kEnter || key.kind == Key::kEscape)
    prompt_ = Prompt::kNone;
}

void Board::Move(ptrdiff_t rows) {
  Tabulate(SIZE_MAX);
  if (entries_.empty()) return;
  selected_ = std::clamp<ptrdiff_t>(static_cast<ptrdiff_t>(selected_) + rows, 0,
                                    std::ssize(entries_) - 1);
  page().selected = entries_[selected_].key;
}

void Board::Open(Direction direction) {
  if (entries_.empty()) return;
  Move(0);
  const std::string& name = entries_[selected_].name;
  Page next = {.tasks = page().tasks};
  if (page().by.kind == Grouping::kFunction) {
    next.calls = {name, direction};
  } else if (page().by.kind == Grouping::kModule) {
    next.module = name;
  } else if (page().by.kind == Grouping::kThread) {
    next.tasks.tid = entries_[selected_].tid;
  } else {
    next.tasks.comms = {name};
  }
  pages_.push_back(std::move(next));
  is_stale_ = true;
}

void Board::GoBack() {
  if (pages_.size() > 1) {
    pages_.pop_back();
  } else {
    page().filter.clear();
  }
  is_stale_ = true;
}

void Board::NextGrouping() {
  constexpr Grouping::Kind kCycle[] = {Grouping::kFunction, Grouping::kProcess,
                                       Grouping::kThread, Grouping::kModule,
                                       Grouping::kFunction};
  const Grouping::Kind kind =
      page().calls ? Grouping::kFunction
                   : *(std::ranges::find(kCycle, page().by.kind) + 1);
  page() = {.by = {kind}, .tasks = page().tasks};
  is_stale_ = true;
}

absl::Status Board::Save(const std::string& path) {
  if (path == "-") return UsageError("Name a file");
  if (path.ends_with(".txt")) return WriteOutput(path, AsText(SIZE_MAX));
  ASSIGN_OR_RETURN(const auto output, CreateProfileOutput(path));
  Profile profile = shown_.Sum();
  ApplyFilter(ViewOfPage().filter, profile);
  return PublishProfile(profile, path, [](const std::string&) {}, *output);
}

}  // namespace cairn
