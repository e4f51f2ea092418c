#include "userspace/formats/firefox_writer.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "userspace/base/clock.h"
#include "userspace/base/text.h"
#include "userspace/formats/text_writer.h"
#include "userspace/formats/thread_timelines.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace {

// The viewer upgrades old versions, and Perfetto reads this one.
constexpr int kGeckoVersion = 24;

// By Role, in the viewer's colours that are nearest to the flame graph's.
constexpr std::pair<const char*, const char*> kGeckoCategories[] = {
    {"User", "orange"},    {"Kernel", "blue"},    {"JIT", "green"},
    {"Inlined", "brown"},  {"Unnamed", "grey"},   {"Other", "grey"},
    {"Cut short", "red"},  {"Blocked", "purple"}, {"Runnable", "lightblue"},
    {"Language", "yellow"}};

// What one of the file's samples stands for.
struct GeckoStep {
  uint64_t amount = 1;
  uint64_t interval_ns = kNanosPerMilli;
  bool has_cpu_time = false;  // Whether a CPU sample's interval is a real one.
};

GeckoStep ChooseGeckoStep(const Profile& profile, const Measure& measure,
                          const std::vector<uint64_t>& amounts) {
  uint64_t total = 0;
  uint64_t divisor = 0;
  for (const uint64_t amount : amounts) {
    total += amount;
    divisor = std::gcd(divisor, amount);
  }
  const ProfileInfo& info = profile.info;
  const uint64_t period = info.event_is_time() ? info.period : 0;
  const bool is_wall = measure.metric() == Metric::kWall;
  const bool is_cpu = measure.name() == RowOf(Metric::kCpu).name;
  GeckoStep step{.amount = measure.amount_per_unit()};
  // Real samples stay one each. Any other amount is cut finely enough for the
  // shares to be right to five digits.
  uint64_t most = std::max<uint64_t>(1'000'000, 2 * amounts.size());
  if (period != 0 &&
      (is_wall || (measure.is_time() && divisor % period == 0))) {
    step.amount = period;
  } else if (!is_cpu || measure.is_time()) {
    most = 100'000;
  }
  while (total / step.amount > most) step.amount *= 10;
  if (measure.is_time()) {
    step.interval_ns = step.amount;
  } else if (is_cpu && period != 0) {
    step.interval_ns = period * (step.amount / measure.amount_per_unit());
  }
  step.has_cpu_time = (is_cpu || is_wall) && (measure.is_time() || period != 0);
  return step;
}

std::string GeckoMillis(uint64_t nanoseconds) {
  return absl::StrCat(nanoseconds / kNanosPerMilli, ".",
                      absl::Dec(nanoseconds % kNanosPerMilli, absl::kZeroPad6));
}

// The viewer takes "name (in file)" for native code, and "name (file:line)" for
// a script's, which it can show alone.
std::string GeckoLocation(const CallTree::Name& name) {
  if (!name.file.empty()) {
    return absl::StrCat(name.function(), " (",
                        absl::StrReplaceAll(name.file, {{" (", "_("}}), ":",
                        name.line, ")");
  }
  if (name.module.empty() || name.module == kSeveralModules) return name.text;
  return absl::StrCat(name.text, " (in ",
                      absl::StrReplaceAll(name.module, {{")", "_"}}), ")");
}

// The tables of one thread, which hold only what its samples use. It numbers
// the tree's nodes and names as they are met. A frame's string has the frame's
// own number.
class GeckoTables {
 public:
  explicit GeckoTables(const CallTree& tree) : tree_(tree) {}

  // A track says whose a stack is, so the nodes of tasks are left out. Only a
  // sample without frames ends at one.
  uint32_t StackOf(uint32_t leaf) {
    std::vector<uint32_t> unseen;
    uint32_t node = leaf;
    for (; !stack_of_node_.contains(node) &&
           (node == leaf || tree_.nodes[node].role != Role::kTask);
         node = tree_.nodes[node].parent) {
      unseen.push_back(node);
    }
    const bool is_root = node != leaf && tree_.nodes[node].role == Role::kTask;
    int64_t stack = is_root ? int64_t{-1} : stack_of_node_.at(node);
    for (const uint32_t callee : std::views::reverse(unseen)) {
      stacks_.emplace_back(stack, FrameOf(tree_.nodes[callee]));
      stack = stack_of_node_[callee] = stacks_.size() - 1;
    }
    return stack;
  }

  void Write(TextWriter& out) const {
    out.Write(R"("stackTable":{"schema":{"prefix":0,"frame":1},"data":[)");
    const char* opening = "[";
    for (const auto& [prefix, frame] : stacks_) {
      out.Write(std::exchange(opening, ",["),
                prefix < 0 ? "null" : absl::StrCat(prefix), ",", frame, "]");
    }
    out.Write(R"(]},"frameTable":{"schema":{"location":0,"relevantForJS":1,)",
              R"("innerWindowID":2,"implementation":3,"optimizations":4,)",
              R"("line":5,"column":6,"category":7,"subcategory":8},"data":[)");
    for (size_t i = 0; i < frames_.size(); ++i) {
      out.Write(i == 0 ? "[" : ",[", i, ",false,0,null,null,null,null,",
                static_cast<int>(frames_[i].second), ",0]");
    }
    out.Write(R"(]},"stringTable":[)");
    const char* comma = "";
    for (const auto& [name, role] : frames_) {
      out.Write(
          std::exchange(comma, ","),
          JsonString(role == Role::kTask ? "[unknown]"
                                         : GeckoLocation(tree_.names[name])));
    }
    out.Write("]");
  }

 private:
  using NameAndRole = std::pair<uint32_t, Role>;

  uint32_t FrameOf(const CallTree::Node& node) {
    const auto [known, is_new] =
        frame_numbers_.try_emplace({node.name, node.role}, frames_.size());
    if (is_new) frames_.push_back(known->first);
    return known->second;
  }

  const CallTree& tree_;
  absl::flat_hash_map<uint32_t, uint32_t> stack_of_node_;
  absl::flat_hash_map<NameAndRole, uint32_t> frame_numbers_;
  std::vector<std::pair<int64_t, uint32_t>>
      stacks_;  // Caller or -1, and frame.
  std::vector<NameAndRole> frames_;
};

// Writes the threads one after another. What is left of an amount, short of a
// step, goes to the next sample, so that the total is right.
class GeckoThreadWriter {
 public:
  GeckoThreadWriter(const Profile& profile, const CallTree& tree,
                    const std::vector<uint64_t>& amounts, GeckoStep step)
      : profile_(profile),
        tree_(tree),
        amounts_(amounts),
        step_(step),
        remainder_(step.amount / 2) {}

  void Write(const ThreadTimeline& timeline, TextWriter& out) {
    WriteIdentity(
        timeline.samples.empty() ? Thread() : timeline.LastThread(profile_),
        out);
    out.Write(R"("markers":{"schema":{"name":0,"startTime":1,"endTime":2,)",
              R"("phase":3,"category":4,"data":5},"data":[]},)",
              R"("samples":{"schema":{"stack":0,"time":1,"responsiveness":2)",
              step_.has_cpu_time ? R"(,"threadCPUDelta":3)" : "",
              R"(},"data":[)");
    GeckoTables tables(tree_);
    const char* opening = "[";
    for (const Row& row : RowsOf(timeline)) {
      out.Write(std::exchange(opening, ",["), tables.StackOf(row.leaf), ",",
                GeckoMillis(row.time_ns), ",0");
      if (step_.has_cpu_time)
        out.Write(",", row.is_wait ? 0 : step_.interval_ns);
      out.Write("]");
    }
    out.Write("]},");
    tables.Write(out);
    out.Write("}");
  }

 private:
  struct Row {
    uint64_t time_ns;
    uint32_t leaf;
    bool is_wait;
  };

  // The viewers tell tracks apart by their ids, so those that a merged or
  // imported profile lacks are made up, beyond any that Linux gives.
  static constexpr uint32_t kFirstMadeUpId = 10'000'000;

  void WriteIdentity(const Thread& thread, TextWriter& out) {
    const std::string process =
        IsAnonymous(thread) ? "all" : NameOfTask(profile_, thread.process_name);
    uint32_t& made_up_pid = made_up_pids_[process];
    if (thread.pid == 0 && made_up_pid == 0) made_up_pid = next_id_++;
    out.Write(R"({"name":)",
              JsonString(thread.thread_name == StringId()
                             ? process
                             : NameOfTask(profile_, thread.thread_name)),
              R"(,"processName":)", JsonString(process),
              R"(,"processType":"default","pid":)",
              thread.pid == 0 ? made_up_pid : thread.pid, R"(,"tid":)",
              thread.tid == 0 ? next_id_++ : thread.tid,
              R"(,"registerTime":0,"unregisterTime":null,)");
  }

  // A wait is spread over its length. Samples without a time follow one
  // another.
  std::vector<Row> RowsOf(const ThreadTimeline& timeline) {
    std::vector<Row> rows;
    for (const uint32_t i : timeline.samples) {
      const Sample& sample = profile_.samples[SampleId(i)];
      remainder_ += amounts_[i];
      for (uint64_t k = 0; remainder_ >= step_.amount;
           ++k, remainder_ -= step_.amount) {
        const uint64_t time =
            sample.time_ns < 0
                ? rows.size() * step_.interval_ns
                : sample.time_ns + (IsWait(sample.kind) ? k * step_.amount : 0);
        rows.push_back({time, tree_.leaves[0][i], IsWait(sample.kind)});
      }
    }
    std::ranges::sort(rows, {}, [](const Row& row) {
      return std::pair(row.time_ns, row.leaf);
    });
    return rows;
  }

  const Profile& profile_;
  const CallTree& tree_;
  const std::vector<uint64_t>& amounts_;
  const GeckoStep step_;
  uint64_t remainder_;
  std::map<std::string, uint32_t> made_up_pids_;
  uint32_t next_id_ = kFirstMadeUpId;
};

nlohmann::json GeckoMeta(const Profile& profile, const std::string& title,
                         GeckoStep step) {
  nlohmann::json categories;
  for (const auto& [name, color] : kGeckoCategories) {
    categories.push_back(
        {{"name", name}, {"color", color}, {"subcategories", {"Other"}}});
  }
  return {{"version", kGeckoVersion},
          {"product", title},
          {"interval", static_cast<double>(step.interval_ns) / kNanosPerMilli},
          {"startTime",
           static_cast<double>(profile.info.start_unix_ns) / kNanosPerMilli},
          {"shutdownTime", nullptr},
          {"processType", 0},
          {"stackwalk", 1},
          // Or the viewer would ask Mozilla's symbol server.
          {"presymbolicated", true},
          {"sampleUnits",
           {{"time", "ms"}, {"eventDelay", "ms"}, {"threadCPUDelta", "ns"}}},
          {"categories", categories},
          {"markerSchema", nlohmann::json::array()}};
}

}  // namespace

absl::Status WriteFirefox(const Profile& profile, const View& view,
                          const WarningSink& warn, ByteSink& sink) {
  const Measure measure(profile, view.metric);
  const CallTree tree = BuildCallTree({&profile}, view.WithStates(true));
  const std::vector<uint64_t> amounts = AmountsOfSamples(profile, measure);
  std::vector<ThreadTimeline> timelines = SplitByThread(profile, amounts);
  // The viewer refuses a file that has no thread.
  if (timelines.empty()) timelines.emplace_back();
  const GeckoStep step = ChooseGeckoStep(profile, measure, amounts);

  std::string title = TitleOf(profile);
  if (measure.is_time() || step.amount != measure.amount_per_unit()) {
    const std::string scale = absl::StrCat("each sample stands for ",
                                           measure.FormatWithUnit(step.amount),
                                           " of ", measure.name());
    warn("the Firefox format has no weights, so " + scale);
    absl::StrAppend(&title, " (", scale, ")");
  }

  TextWriter out(sink);
  // Perfetto knows the format by this first key.
  out.Write(R"({"meta":)", GeckoMeta(profile, title, step).dump(),
            R"(,"libs":[],"processes":[],"pausedRanges":[],"threads":[)");
  GeckoThreadWriter threads(profile, tree, amounts, step);
  const char* comma = "";
  for (const ThreadTimeline& timeline : timelines) {
    out.Write(std::exchange(comma, ","));
    threads.Write(timeline, out);
  }
  out.Write("]}\n");
  return out.Finish();
}

}  // namespace cairn
