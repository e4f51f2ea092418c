#include "userspace/formats/speedscope_writer.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "userspace/formats/text_writer.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace {

struct ThreadTimeline {
  std::vector<uint32_t> samples;
  uint64_t weight = 0;
};

// A thread that was renamed, or went through an exec, stays one thread.
std::vector<ThreadTimeline> SplitByThread(
    const Profile& profile, const std::vector<uint64_t>& weights) {
  std::map<std::tuple<uint32_t, uint32_t, ThreadId>, ThreadTimeline> by_thread;
  for (uint32_t i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0) continue;
    const ThreadId id = profile.samples[SampleId(i)].thread;
    const Thread& thread = profile.threads[id];
    ThreadTimeline& timeline =
        by_thread[{thread.pid, thread.tid, thread.tid == 0 ? id : ThreadId()}];
    timeline.samples.push_back(i);
    timeline.weight += weights[i];
  }
  std::vector<ThreadTimeline> timelines;
  for (auto& [key, timeline] : by_thread) {
    std::ranges::sort(timeline.samples, {}, [&](uint32_t i) {
      return std::pair(profile.samples[SampleId(i)].time_ns, i);
    });
    timelines.push_back(std::move(timeline));
  }
  std::ranges::sort(timelines, {}, [](const ThreadTimeline& timeline) {
    return std::pair(~timeline.weight, timeline.samples[0]);
  });
  // Speedscope refuses a file that has no profile.
  if (timelines.empty()) timelines.emplace_back();
  return timelines;
}

std::string NameOfTimeline(const Profile& profile,
                           const ThreadTimeline& timeline) {
  if (timeline.samples.empty()) return "no samples";
  const Thread& thread =
      profile
          .threads[profile.samples[SampleId(timeline.samples.back())].thread];
  if (IsAnonymous(thread)) return "all";
  std::string name = NameOfTask(profile, thread.process_name);
  if (thread.thread_name != thread.process_name) {
    absl::StrAppend(&name, ": ", NameOfTask(profile, thread.thread_name));
  }
  if (thread.pid == 0) return name;
  return absl::StrCat(name, " (pid ", thread.pid, ", tid ", thread.tid, ")");
}

std::string AsJsonString(const std::string& text) {
  return nlohmann::json(text).dump();
}

void WriteTimelineStacks(const CallTree& tree, const ThreadTimeline& timeline,
                         TextWriter& out) {
  std::vector<uint32_t> names;
  const char* opening = "[";
  for (const uint32_t sample : timeline.samples) {
    for (uint32_t node = tree.leaves[0][sample]; node != 0;
         node = tree.nodes[node].parent) {
      names.push_back(tree.nodes[node].name);
    }
    out.Write(std::exchange(opening, ",["));
    for (; !names.empty(); names.pop_back()) {
      out.Write(names.back(), names.size() == 1 ? "]" : ",");
    }
  }
}

}  // namespace

absl::Status WriteSpeedscope(const Profile& profile, const View& view,
                             ByteSink& sink) {
  const Measure measure(profile, view.metric);
  const CallTree tree = BuildCallTree({&profile}, view);
  std::vector<uint64_t> weights;
  for (const Sample& sample : profile.samples) {
    weights.push_back(measure.AmountOf(sample));
  }
  weights = measure.ToUnits(std::move(weights));

  TextWriter out(sink);
  out.Write(
      R"({"$schema":"https://www.speedscope.app/file-format-schema.json",)",
      R"("exporter":"cairn","activeProfileIndex":0,"name":)",
      AsJsonString(TitleOf(profile)), R"(,"shared":{"frames":[)");
  const char* comma = "";
  for (const CallTree::Name& name : tree.names) {
    out.Write(std::exchange(comma, ","), R"({"name":)",
              AsJsonString(name.text));
    if (!name.file.empty()) out.Write(R"(,"file":)", AsJsonString(name.file));
    if (name.line != 0) out.Write(R"(,"line":)", name.line);
    out.Write("}");
  }
  out.Write(R"(]},"profiles":[)");
  comma = "";
  for (const ThreadTimeline& timeline : SplitByThread(profile, weights)) {
    out.Write(std::exchange(comma, ","), R"({"type":"sampled","name":)",
              AsJsonString(NameOfTimeline(profile, timeline)), R"(,"unit":")",
              measure.is_time() || measure.is_bytes() ? measure.unit() : "none",
              R"(","startValue":0,"endValue":)", timeline.weight,
              R"(,"samples":[)");
    WriteTimelineStacks(tree, timeline, out);
    out.Write(R"(],"weights":[)");
    const char* separator = "";
    for (const uint32_t sample : timeline.samples) {
      out.Write(std::exchange(separator, ","), weights[sample]);
    }
    out.Write("]}");
  }
  out.Write("]}\n");
  return out.Finish();
}

}  // namespace cairn
