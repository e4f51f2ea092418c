#include "userspace/profile/merge/canonical.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "userspace/profile/merge/row_copier.h"

namespace cairn {
namespace {

// Does the work of Canonical. It marks the rows that samples use, and then
// copies them into a new profile in sorted order, one table at a time. It keeps
// each row's new id, since the tables that are copied later refer to those
// before.
class Canonicalizer {
 public:
  explicit Canonicalizer(const Profile& from)
      : from_(from),
        copier_(from, to_),
        threads_(from.threads.size(), kUnused),
        stacks_(from.stacks.size(), kUnused),
        frames_(from.frames.size(), kUnused),
        modules_(from.modules.size(), kUnused) {}

  Profile Run() && {
    to_.info = from_.info;
    MarkUsedRows();
    CopyModules();
    CopyFrames();
    CopyStacks();
    CopyThreads();
    CopySamples();
    return std::move(to_);
  }

 private:
  // By a row's old id: kUnused; or 0 once marked, and then its new id.
  using NewIds = std::vector<uint32_t>;
  static constexpr uint32_t kUnused = UINT32_MAX;

  template <typename Id, typename Key>
  static std::vector<Id> UsedInOrder(const NewIds& ids, Key key) {
    std::vector<Id> used;
    for (uint32_t i = 0; i < ids.size(); ++i) {
      if (ids[i] != kUnused) used.push_back(Id(i));
    }
    std::sort(used.begin(), used.end(),
              [&](Id a, Id b) { return key(a) < key(b); });
    return used;
  }

  void MarkUsedRows() {
    for (const Sample& sample : from_.samples) {
      threads_[sample.thread.value()] = stacks_[sample.stack.value()] = 0;
      stacks_[sample.waker_stack.value()] = 0;
      if (sample.has_waker()) threads_[sample.waker.value()] = 0;
    }
    for (uint32_t i = stacks_.size() - 1; i > 0; --i) {
      if (stacks_[i] == kUnused) continue;
      const Stack& stack = from_.stacks[StackId(i)];
      stacks_[stack.parent.value()] = frames_[stack.frame.value()] = 0;
      modules_[from_.frames[stack.frame].module.value()] = 0;
    }
  }

  void CopyModules() {
    const auto key = [&](ModuleId id) { return from_.modules[id].key(); };
    for (const ModuleId id : UsedInOrder<ModuleId>(modules_, key)) {
      modules_[id.value()] = to_.modules.Intern(from_.modules[id]).value();
    }
  }

  void CopyFrames() {
    const auto key = [&](FrameId id) {
      const Frame& frame = from_.frames[id];
      return std::tuple(modules_[frame.module.value()], frame.offset.value(),
                        frame.is_return_address, from_.text(frame.variant));
    };
    for (const FrameId id : UsedInOrder<FrameId>(frames_, key)) {
      const Frame& frame = from_.frames[id];
      const Frame copy{ModuleId(modules_[frame.module.value()]), frame.offset,
                       frame.is_return_address, copier_.Copy(frame.variant),
                       copier_.Copy(frame.names)};
      frames_[id.value()] = to_.frames.Intern(copy).value();
    }
  }

  // Depth first, children in the order of their frames.
  void CopyStacks() {
    struct Edge {
      uint64_t key;  // The old parent, and the new frame.
      uint32_t child;
    };
    std::vector<Edge> edges;
    for (uint32_t i = 1; i < stacks_.size(); ++i) {
      if (stacks_[i] == kUnused) continue;
      const Stack& stack = from_.stacks[StackId(i)];
      const FrameId frame(frames_[stack.frame.value()]);
      edges.push_back({Stack{stack.parent, frame}.key(), i});
    }
    std::sort(edges.begin(), edges.end(),
              [](const Edge& a, const Edge& b) { return a.key < b.key; });
    std::vector<uint32_t> next_edge(stacks_.size(), edges.size());
    for (size_t i = edges.size(); i-- > 0;) next_edge[edges[i].key >> 32] = i;

    for (uint32_t at = 0;;) {
      const uint32_t i = next_edge[at]++;
      if (i < edges.size() && edges[i].key >> 32 == at) {
        const Stack copy{StackId(stacks_[at]), FrameId(edges[i].key)};
        at = edges[i].child;
        stacks_[at] = to_.stacks.Intern(copy).value();
      } else if (at != 0) {
        at = from_.stacks[StackId(at)].parent.value();
      } else {
        return;
      }
    }
  }

  void CopyThreads() {
    const auto key = [&](ThreadId id) {
      const Thread& thread = from_.threads[id];
      std::vector<absl::string_view> texts = {from_.text(thread.process_name),
                                              from_.text(thread.thread_name)};
      for (const auto& [name, value] : thread.labels) {
        texts.insert(texts.end(), {from_.text(name), from_.text(value)});
      }
      return std::tuple(thread.pid, thread.tid, std::move(texts));
    };
    for (const ThreadId id : UsedInOrder<ThreadId>(threads_, key)) {
      threads_[id.value()] =
          to_.threads.Intern(copier_.Copy(from_.threads[id])).value();
    }
  }

  void CopySamples() {
    std::vector<Sample> samples(from_.samples.begin(), from_.samples.end());
    for (Sample& sample : samples) {
      sample.MapThreads(
          [&](ThreadId id) { return ThreadId(threads_[id.value()]); });
      sample.MapStacks(
          [&](StackId id) { return StackId(stacks_[id.value()]); });
    }
    std::sort(samples.begin(), samples.end(), [](auto& a, auto& b) {
      return a.time_ns != b.time_ns ? a.time_ns < b.time_ns : a.key() < b.key();
    });
    for (const Sample& sample : samples) to_.AddSample(sample);
  }

  const Profile& from_;
  Profile to_;
  RowCopier copier_;
  NewIds threads_;
  NewIds stacks_;
  NewIds frames_;
  NewIds modules_;
};

}  // namespace

Profile Canonical(const Profile& profile) {
  return Canonicalizer(profile).Run();
}

}  // namespace cairn
