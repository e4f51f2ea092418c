#include "userspace/formats/speedscope_writer.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"
#include "userspace/formats/text_writer.h"
#include "userspace/formats/thread_timelines.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace {

std::string NameOfTimeline(const Profile& profile,
                           const ThreadTimeline& timeline) {
  if (timeline.samples.empty()) return "no samples";
  const Thread& thread = timeline.LastThread(profile);
  if (IsAnonymous(thread)) return "all";
  std::string name = NameOfTask(profile, thread.process_name);
  if (thread.thread_name != thread.process_name) {
    absl::StrAppend(&name, ": ", NameOfTask(profile, thread.thread_name));
  }
  if (thread.pid == 0) return name;
  return absl::StrCat(name, " (pid ", thread.pid, ", tid ", thread.tid, ")");
}

absl::string_view SpeedscopeUnit(const Measure& measure) {
  for (const char* unit :
       {"nanoseconds", "microseconds", "milliseconds", "seconds"}) {
    if (NanosPerUnit(unit) == NanosPerUnit(measure.unit())) return unit;
  }
  return measure.is_bytes() ? "bytes" : "none";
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
  const std::vector<uint64_t> weights =
      measure.ToUnits(AmountsOfSamples(profile, measure));
  std::vector<ThreadTimeline> timelines = SplitByThread(profile, weights);
  // Speedscope refuses a file that has no profile.
  if (timelines.empty()) timelines.emplace_back();

  TextWriter out(sink);
  out.Write(
      R"({"$schema":"https://www.speedscope.app/file-format-schema.json",)",
      R"("exporter":"cairn","activeProfileIndex":0,"name":)",
      JsonString(TitleOf(profile)), R"(,"shared":{"frames":[)");
  const char* comma = "";
  for (const CallTree::Name& name : tree.names) {
    out.Write(std::exchange(comma, ","), R"({"name":)", JsonString(name.text));
    if (!name.file.empty()) out.Write(R"(,"file":)", JsonString(name.file));
    if (name.line != 0) out.Write(R"(,"line":)", name.line);
    out.Write("}");
  }
  out.Write(R"(]},"profiles":[)");
  comma = "";
  for (const ThreadTimeline& timeline : timelines) {
    out.Write(std::exchange(comma, ","), R"({"type":"sampled","name":)",
              JsonString(NameOfTimeline(profile, timeline)), R"(,"unit":")",
              SpeedscopeUnit(measure), R"(","startValue":0,"endValue":)",
              timeline.weight, R"(,"samples":[)");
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
