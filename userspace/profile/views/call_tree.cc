#include "userspace/profile/views/call_tree.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/profile/views/name_table.h"

namespace cairn {
namespace {

constexpr uint32_t kNoNode = UINT32_MAX;

// Builds a CallTree from the samples of one or more profiles. It adds nodes in
// the order that samples come, remembers the node of each stack so that none is
// followed twice, and sorts the tree at the end.
class TreeBuilder {
 public:
  TreeBuilder(const View& view, Spelling spelling)
      : view_(view), spelling_(spelling), names_(view, spelling) {
    drafts_.push_back({.name = names_.Add("all"), .role = Role::kTask});
  }

  void Add(const Profile& profile) {
    frame_steps_.assign(profile.frames.size(), {});
    placed_stacks_.assign(profile.stacks.size(), {});
    drafts_.reserve(drafts_.size() + profile.stacks.size() +
                    2 * profile.threads.size());

    // A stack hangs below each process that has it. Taking samples base by
    // base lets one remembered place per stack serve.
    std::vector<uint32_t>& leaves = leaves_.emplace_back(BasesOf(profile));
    std::vector<uint32_t> order(leaves.size());
    std::iota(order.begin(), order.end(), 0);
    if (!std::ranges::is_sorted(leaves)) {
      std::ranges::sort(order, {},
                        [&](uint32_t i) { return std::pair(leaves[i], i); });
    }
    for (const uint32_t i : order) {
      const Sample& sample = profile.samples[SampleId(i)];
      leaves[i] =
          LeafOf(profile, sample, Place(profile, sample.stack, leaves[i]));
    }
  }

  CallTree Finish() && {
    later_children_ = {};
    placed_stacks_ = {};
    CallTree tree;
    const std::vector<uint32_t> name_places =
        std::move(names_).Sort(tree.names);
    tree.nodes.reserve(drafts_.size());
    for (Draft& draft : drafts_) draft.name = name_places[draft.name];

    std::vector<uint32_t> pending = {0};
    while (!pending.empty()) {
      Draft& draft = drafts_[pending.back()];
      pending.pop_back();
      const size_t first = pending.size();
      for (uint32_t child = draft.first_child; child != kNoNode;
           child = drafts_[child].next_sibling) {
        pending.push_back(child);
      }
      if (pending.size() - first > 1) {
        std::ranges::sort(pending.begin() + first, pending.end(),
                          std::greater(),
                          [&](uint32_t child) { return drafts_[child].name; });
      }
      draft.place = tree.nodes.size();
      tree.nodes.push_back({drafts_[draft.parent].place, draft.place + 1,
                            draft.name, draft.role});
    }
    for (size_t i = tree.nodes.size() - 1; i > 0; --i) {
      uint32_t& end = tree.nodes[tree.nodes[i].parent].end;
      end = std::max(end, tree.nodes[i].end);
    }
    tree.leaves = std::move(leaves_);
    for (std::vector<uint32_t>& leaves : tree.leaves) {
      for (uint32_t& leaf : leaves) leaf = drafts_[leaf].place;
    }
    return tree;
  }

 private:
  struct Draft {
    uint32_t parent = 0;
    union {
      uint32_t first_child = kNoNode;
      uint32_t place;  // In the finished tree, once its children are queued.
    };
    uint32_t next_sibling = kNoNode;
    uint32_t name;
    Role role;
  };
  struct PlacedStack {
    uint32_t base = kNoNode;
    uint32_t node = kNoNode;
  };

  // Most nodes have one child, which is found without hashing.
  uint32_t Child(uint32_t parent, TreeStep step) {
    const uint32_t fresh = drafts_.size();
    uint32_t child = drafts_[parent].first_child;
    uint32_t next_sibling = kNoNode;
    if (child == kNoNode) {
      child = drafts_[parent].first_child = fresh;
    } else if (drafts_[child].name != step.name) {
      uint32_t& second = drafts_[child].next_sibling;
      const uint64_t key = uint64_t{parent} << 32 | step.name;
      child = later_children_.try_emplace(key, fresh).first->second;
      if (child == fresh) next_sibling = std::exchange(second, fresh);
    }
    if (child == fresh) {
      drafts_.push_back(
          {parent, {kNoNode}, next_sibling, step.name, step.role});
    }
    drafts_[child].role = std::min(drafts_[child].role, step.role);
    return child;
  }

  uint32_t Child(uint32_t parent, absl::string_view text, Role role) {
    return Child(parent, {names_.Add(std::string(text)), role});
  }

  uint32_t NodeOfThread(const Profile& profile, const Thread& thread) {
    uint32_t node = 0;
    if (!IsAnonymous(thread)) {
      node = Child(node, NameOfTask(profile, thread.process_name), Role::kTask);
    }
    if (view_.threads && (node != 0 || thread.thread_name != StringId())) {
      node = Child(node, NameOfTask(profile, thread.thread_name), Role::kTask);
    }
    return node;
  }

  // For each sample, the node that its frames hang below.
  std::vector<uint32_t> BasesOf(const Profile& profile) {
    std::vector<uint32_t> thread_nodes(profile.threads.size(), kNoNode);
    std::vector<uint32_t> bases;
    bases.reserve(profile.samples.size());
    for (const Sample& sample : profile.samples) {
      uint32_t& thread = thread_nodes[sample.thread.value()];
      if (thread == kNoNode) {
        thread = NodeOfThread(profile, profile.threads[sample.thread]);
      }
      const absl::string_view marker = StopMarker(sample.stop_reason);
      bases.push_back(
          marker.empty() ? thread : Child(thread, marker, Role::kStopMarker));
    }
    return bases;
  }

  uint32_t Place(const Profile& profile, StackId stack, uint32_t base) {
    for (; stack != StackId() && placed_stacks_[stack.value()].base != base;
         stack = profile.stacks[stack].parent) {
      unplaced_.push_back(stack);
    }
    uint32_t node =
        stack == StackId() ? base : placed_stacks_[stack.value()].node;
    for (; !unplaced_.empty(); unplaced_.pop_back()) {
      const FrameId frame = profile.stacks[unplaced_.back()].frame;
      NameTable::Steps& steps = frame_steps_[frame.value()];
      if (steps.empty())
        steps = names_.AddFrame(profile, profile.frames[frame]);
      for (const TreeStep step : steps) node = Child(node, step);
      placed_stacks_[unplaced_.back().value()] = {base, node};
    }
    return node;
  }

  uint32_t LeafOf(const Profile& profile, const Sample& sample, uint32_t node) {
    if (node == 0) node = Child(node, "[unknown]", Role::kUnnamed);
    if (view_.states && IsWait(sample.kind)) {
      return Child(node, absl::StrCat("[", RowOf(sample.kind).name, "]"),
                   sample.kind == SampleKind::kRunnable ? Role::kRunnable
                                                        : Role::kBlocked);
    }
    // An imported stack stays as it was written.
    const bool is_own = !IsAnonymous(profile.threads[sample.thread]);
    return spelling_ == Spelling::kFolded && is_own ? UnlikeACount(node) : node;
  }

  // flamegraph.pl would read "worker 2 5" as two counts of "worker".
  uint32_t UnlikeACount(uint32_t leaf) {
    const Draft draft = drafts_[leaf];
    const std::string& text = names_.text(draft.name);
    const size_t space = text.find_last_not_of("0123456789.");
    if (space == std::string::npos || text[space] != ' ' ||
        !absl::ascii_isdigit(text[space + 1])) {
      return leaf;
    }
    return Child(draft.parent, std::string(text).replace(space, 1, "_"),
                 draft.role);
  }

  const View& view_;
  Spelling spelling_;
  NameTable names_;
  std::vector<Draft> drafts_;
  absl::flat_hash_map<uint64_t, uint32_t> later_children_;
  std::vector<std::vector<uint32_t>> leaves_;
  // Of the profile being added.
  std::vector<NameTable::Steps> frame_steps_;
  std::vector<PlacedStack> placed_stacks_;
  std::vector<StackId> unplaced_;
};

}  // namespace

std::string CallTree::Name::Source() const {
  return line == 0 ? file : absl::StrCat(file, ":", line);
}

std::string CallTree::DistinctText(uint32_t name) const {
  const Name& own = names[name];
  const bool is_shared =
      (name > 0 && names[name - 1].text == own.text) ||
      (name + 1 < names.size() && names[name + 1].text == own.text);
  return is_shared && !own.module.empty()
             ? absl::StrCat(own.text, " (", own.module, ")")
             : own.text;
}

std::vector<uint64_t> CallTree::SelfAmounts(
    const Profile& profile, const Measure& measure, size_t input,
    absl::FunctionRef<bool(SampleKind)> counts) const {
  std::vector<uint64_t> amounts(nodes.size());
  auto leaf = leaves[input].begin();
  for (const Sample& sample : profile.samples) {
    amounts[*leaf++] += counts(sample.kind) ? measure.AmountOf(sample) : 0;
  }
  return amounts;
}

std::vector<uint64_t> CallTree::LibraryAmounts(const Profile& profile,
                                               const Measure& measure,
                                               size_t input) const {
  return SelfAmounts(profile, measure, input, [&](SampleKind kind) {
    return EndsInLibrary(profile.info, kind);
  });
}

std::vector<uint64_t> CallTree::Totals(std::vector<uint64_t> amounts) const {
  for (size_t i = nodes.size() - 1; i > 0; --i) {
    amounts[nodes[i].parent] += amounts[i];
  }
  return amounts;
}

CallTree BuildCallTree(absl::Span<const Profile* const> profiles,
                       const View& view, Spelling spelling) {
  TreeBuilder builder(view, spelling);
  for (const Profile* profile : profiles) builder.Add(*profile);
  return std::move(builder).Finish();
}

}  // namespace cairn
