#include "userspace/query/tables/ranking.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/base/text.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/profile/views/function_table.h"
#include "userspace/query/frames/own_frames.h"

namespace cairn {
namespace {

using Row = Ranking::Row;

// In the order of Grouping::Kind.
constexpr absl::string_view kGroupingNames[] = {"function", "module", "process",
                                                "thread", "label:"};

// Gives each thread its own copy of the names below it, so that sums by name
// are by thread too. Returns the thread's node by name, or 0.
std::vector<uint32_t> SplitNamesByThread(CallTree& tree) {
  std::vector<uint32_t> threads(tree.names.size());
  absl::flat_hash_map<uint32_t, uint32_t> copies;
  uint32_t thread = 0;
  for (uint32_t i = 1; i < tree.nodes.size(); ++i) {
    CallTree::Node& node = tree.nodes[i];
    if (node.role == Role::kTask || i == tree.nodes[thread].end) {
      thread = node.role == Role::kTask ? i : 0;
      copies.clear();
    }
    if (thread == 0 || !IsCode(node.role)) continue;
    const auto [copy, is_new] =
        copies.try_emplace(node.name, tree.names.size());
    if (is_new) {
      tree.names.push_back(CallTree::Name(tree.names[node.name]));
      threads.push_back(thread);
    }
    node.name = copy->second;
  }
  return threads;
}

// By name of an own frame: the name of the callee that has most of its waits.
absl::flat_hash_map<uint32_t, uint32_t> FindWaitCallees(
    const CallTree& tree, const std::vector<uint64_t>& waits) {
  const std::vector<uint32_t> own = FindOwnFrames(tree);
  std::vector<uint32_t> below_own(own.size());
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> amounts;
  for (uint32_t i = 1; i < own.size(); ++i) {
    if (own[i] == i) continue;
    const uint32_t parent = tree.nodes[i].parent;
    below_own[i] = parent == own[i] ? i : below_own[parent];
    if (waits[i] == 0) continue;
    amounts[{tree.nodes[own[i]].name, tree.nodes[below_own[i]].name}] +=
        waits[i];
  }
  absl::flat_hash_map<uint32_t, uint32_t> callees;
  for (const auto& [names, amount] : amounts) {
    uint32_t& callee =
        callees.try_emplace(names.first, names.second).first->second;
    if (amount > amounts.at({names.first, callee})) callee = names.second;
  }
  return callees;
}

std::vector<Row> RowsOfCode(const Profile& profile, const View& view,
                            const Measure& measure) {
  CallTree tree = BuildCallTree({&profile}, view);
  const std::vector<uint32_t> threads =
      view.threads ? SplitNamesByThread(tree) : std::vector<uint32_t>();
  const std::vector<uint64_t> in_library =
      tree.LibraryAmounts(profile, measure);
  const std::vector<FunctionAmounts> sums =
      SumByOwnFrame(tree, tree.SelfAmounts(profile, measure), in_library);
  std::vector<std::vector<FunctionAmounts>> kinds;
  absl::flat_hash_map<uint32_t, uint32_t> wait_callees;
  if (measure.has_waits()) {
    wait_callees = FindWaitCallees(tree, in_library);
    for (const SampleKindRow& row : kSampleKinds) {
      const auto is_it = [&](SampleKind kind) { return kind == row.kind; };
      kinds.push_back(
          SumByFunction(tree, tree.SelfAmounts(profile, measure, 0, is_it)));
    }
  }

  std::vector<Row> rows;
  for (uint32_t name = 0; name < sums.size(); ++name) {
    if (sums[name].total == 0) continue;
    Row& row = rows.emplace_back(
        Row{tree.names[name].text, sums[name].self, sums[name].total});
    if (!view.modules) row.module = tree.names[name].module;
    row.file = tree.names[name].file;
    for (size_t kind = 0; kind < kinds.size(); ++kind) {
      row.kinds[kind] = kinds[kind][name].total;
    }
    if (const auto callee = wait_callees.find(name);
        callee != wait_callees.end()) {
      row.waits_in = tree.names[callee->second].text;
    }
    if (view.threads && threads[name] != 0) {
      row.thread = tree.text(threads[name]);
      const uint32_t process = tree.nodes[threads[name]].parent;
      if (process != 0) row.process = tree.text(process);
    }
  }
  return rows;
}

// Folded text has its process names as root frames.
std::string NameOfRoot(const Profile& profile, StackId stack) {
  if (stack == StackId()) return "[unknown]";
  const Frame& root = profile.frames[profile.FramesOf(stack).back()];
  if (profile.modules[root.module].kind != ModuleKind::kNamesOnly ||
      root.names.lines.empty())
    return "[unknown]";
  return NameOfFunction(profile, root.names.lines.back().function);
}

// The row that a sample belongs in, without amounts.
Row RowOfTask(const Profile& profile, const Sample& sample,
              const Grouping& by) {
  const Thread& thread = profile.threads[sample.thread];
  if (by.kind == Grouping::kLabel) {
    return {
        ToPrintable(profile.LabelOf(thread, by.label_key).value_or("[none]"))};
  }
  std::string process = IsAnonymous(thread)
                            ? NameOfRoot(profile, sample.stack)
                            : NameOfTask(profile, thread.process_name);
  if (by.kind == Grouping::kProcess) return {std::move(process)};
  return {.name = NameOfTask(profile, thread.thread_name),
          .process = std::move(process),
          .tid = thread.tid};
}

std::vector<Row> RowsOfTasks(const Profile& profile, const Grouping& by,
                             const Measure& measure) {
  struct Group {
    Row row;
    absl::flat_hash_map<uint32_t, uint64_t> by_pid;
  };
  std::map<std::tuple<std::string, std::string, uint32_t>, Group> groups;
  std::vector<Group*> of_thread(profile.threads.size());
  for (const Sample& sample : profile.samples) {
    const uint64_t amount = measure.AmountOf(sample);
    if (amount == 0) continue;
    const Thread& thread = profile.threads[sample.thread];
    Group*& group = of_thread[sample.thread.value()];
    if (group == nullptr || IsAnonymous(thread)) {
      const Row row = RowOfTask(profile, sample, by);
      group = &groups.try_emplace({row.name, row.process, row.tid}, Group{row})
                   .first->second;
    }
    group->row.self = group->row.total += amount;
    if (IsWait(sample.kind)) {
      group->row.kinds[static_cast<size_t>(sample.kind)] += amount;
    }
    if (thread.pid != 0 && by.kind != Grouping::kLabel)
      group->by_pid[thread.pid] += amount;
  }
  std::vector<Row> rows;
  for (auto& entry : groups) {
    Group& group = entry.second;
    for (const auto& [pid, amount] : group.by_pid)
      group.row.pids.push_back(pid);
    std::ranges::sort(group.row.pids, std::greater(), [&](uint32_t pid) {
      return std::pair(group.by_pid.at(pid), ~pid);
    });
    rows.push_back(std::move(group.row));
  }
  return rows;
}

}  // namespace

std::optional<Grouping> Grouping::Named(absl::string_view name) {
  if (absl::ConsumePrefix(&name, kGroupingNames[kLabel])) {
    if (name.empty()) return std::nullopt;
    return Grouping{kLabel, std::string(name)};
  }
  const auto* found = std::ranges::find(kGroupingNames, name);
  if (found == std::end(kGroupingNames)) return std::nullopt;
  return Grouping{static_cast<Kind>(found - kGroupingNames)};
}

std::string Grouping::ToString() const {
  return absl::StrCat(kGroupingNames[kind], label_key);
}

void Ranking::Sort(RankOrder order, size_t top) {
  const auto weight = [&](const Row& row) {
    return std::tuple(order == RankOrder::kBySelf ? row.self : 0, row.total,
                      row.self);
  };
  const auto text = [](const Row& row) {
    return std::tie(row.name, row.module, row.process, row.thread, row.tid);
  };
  // Rows are large, so only those that stay are moved, and only once.
  std::vector<Row*> places;
  places.reserve(rows.size());
  for (Row& row : rows) places.push_back(&row);
  top = std::min(top, rows.size());
  std::ranges::partial_sort(
      places, places.begin() + top, [&](const Row* a, const Row* b) {
        return order == RankOrder::kByName || weight(*a) == weight(*b)
                   ? text(*a) < text(*b)
                   : weight(*a) > weight(*b);
      });
  std::vector<Row> sorted(top);
  for (size_t i = 0; i < top; ++i) sorted[i] = std::move(*places[i]);
  rows = std::move(sorted);
}

Ranking Rank(const Profile& profile, const View& view, const Grouping& by) {
  Ranking ranking = {by, Measure(profile, view.metric)};
  for (const Sample& sample : profile.samples) {
    ranking.whole += ranking.measure.AmountOf(sample);
  }
  View of_code = view.WithStates(false);
  of_code.modules = by.kind == Grouping::kModule;
  ranking.rows = by.is_by_code() ? RowsOfCode(profile, of_code, ranking.measure)
                                 : RowsOfTasks(profile, by, ranking.measure);
  return ranking;
}

}  // namespace cairn
