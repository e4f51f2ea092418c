#include "userspace/formats/html/page_lines.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "userspace/base/text.h"
#include "userspace/formats/html/page_rows.h"
#include "userspace/profile/views/name_table.h"

namespace cairn {
namespace {

bool HasSourceLine(const Frame& frame) {
  return std::ranges::any_of(frame.names.lines, [](const SourceLine& source) {
    return source.line != 0;
  });
}

// What tells the names of a tree apart, in their order there.
std::pair<absl::string_view, absl::string_view> IdentityOf(
    const CallTree::Name& name) {
  return {name.text, name.file.empty() ? absl::string_view() : name.module};
}

// Sums a profile's stacks by source line, one kind of sample at a time. It
// visits each stack once, before those that extend it, so it can tell when a
// line has already been counted further out.
class LineSummer {
 public:
  LineSummer(const Profile& profile, const View& view)
      : profile_(profile),
        names_(view, Spelling::kExact),
        frame_places_(profile.frames.size()) {
    OrderStacks();
  }

  void Add(SampleKind kind, const Measure& cpu) {
    std::vector<uint64_t> self(order_.size());
    for (const Sample& sample : profile_.samples) {
      if (sample.kind != kind) continue;
      self[sample.stack.value()] += PageAmount(sample, cpu);
    }
    std::vector<uint64_t> total = self;
    for (uint32_t id = total.size() - 1; id > 0; --id) {
      total[ParentOf(id)] += total[id];
    }
    for (uint32_t turn = 1; turn < order_.size(); ++turn) {
      const uint32_t id = order_[turn];
      if (total[id] == 0) continue;
      const Places& places = PlacesOf(profile_.stacks[StackId(id)].frame);
      places_[places.back()].sum.self += self[id];
      for (const uint32_t index : places) {
        Place& place = places_[index];
        if (turn < place.counted_until) continue;
        place.sum.total += total[id];
        place.counted_until = turn + sizes_[id];
      }
    }
    for (Place& place : places_) {
      place.sum.series = static_cast<uint32_t>(kind);
      if (place.sum.line != 0 && place.sum.total != 0) {
        result_.lines.push_back(place.sum);
      }
      place.sum.self = place.sum.total = place.counted_until = 0;
    }
  }

  PageLines Finish(const CallTree& tree) && {
    std::vector<CallTree::Name> sorted;
    const std::vector<uint32_t> ranks = std::move(names_).Sort(sorted);
    for (PageLine& line : result_.lines) {
      line.name = std::ranges::lower_bound(tree.names,
                                           IdentityOf(sorted[ranks[line.name]]),
                                           {}, IdentityOf) -
                  tree.names.begin();
    }
    std::ranges::sort(result_.lines, {}, [](const PageLine& line) {
      return std::tuple(line.name, line.file, line.line, line.series);
    });
    return std::move(result_);
  }

 private:
  // A line of a function. Line 0 stands for code whose line is not known.
  struct Place {
    PageLine sum;
    uint32_t counted_until = 0;  // A turn in `order_`.
  };
  using Places = absl::InlinedVector<uint32_t, 4>;

  uint32_t ParentOf(uint32_t stack) const {
    return profile_.stacks[StackId(stack)].parent.value();
  }

  void OrderStacks() {
    const uint32_t count = profile_.stacks.size();
    sizes_.assign(count, 1);
    for (uint32_t id = count - 1; id > 0; --id) {
      sizes_[ParentOf(id)] += sizes_[id];
    }
    order_.resize(count);
    std::vector<uint32_t> next_turns(count, 1);
    for (uint32_t id = 1; id < count; ++id) {
      const uint32_t turn = next_turns[ParentOf(id)];
      order_[turn] = id;
      next_turns[ParentOf(id)] += sizes_[id];
      next_turns[id] = turn + 1;
    }
  }

  // One for each function in the frame, outermost first. Never empty.
  const Places& PlacesOf(FrameId id) {
    Places& places = frame_places_[id.value()];
    if (!places.empty()) return places;
    const Frame& frame = profile_.frames[id];
    if (!HasSourceLine(frame)) return places = {Intern(0, {})};
    auto source = frame.names.lines.rbegin();
    for (const TreeStep step : names_.AddFrame(profile_, frame)) {
      places.push_back(Intern(step.name, *source++));
    }
    return places;
  }

  uint32_t Intern(uint32_t name, const SourceLine& source) {
    const auto [file, is_new_file] =
        file_numbers_.try_emplace(source.file.value(), result_.files.size());
    if (is_new_file) {
      result_.files.push_back(ToPrintable(profile_.text(source.file)));
    }
    const auto [place, is_new_place] = place_numbers_.try_emplace(
        std::tuple(name, file->second, source.line), places_.size());
    if (is_new_place) places_.push_back({{name, file->second, source.line}});
    return place->second;
  }

  const Profile& profile_;
  NameTable names_;
  std::vector<uint32_t> order_;  // Stacks, depth first.
  std::vector<uint32_t> sizes_;  // By stack: it and those that extend it.
  std::vector<Place> places_;
  std::vector<Places> frame_places_;
  absl::flat_hash_map<uint32_t, uint32_t> file_numbers_;
  absl::flat_hash_map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t>
      place_numbers_;
  PageLines result_;
};

}  // namespace

PageLines MakePageLines(const Profile& profile, const View& view,
                        const CallTree& tree, const Measure& cpu) {
  if (std::ranges::none_of(profile.frames, HasSourceLine)) return {};
  LineSummer summer(profile, view);
  for (const SampleKindRow& row : kSampleKinds) summer.Add(row.kind, cpu);
  for (const SampleType& type : profile.info.imported.types) {
    if (!IsImported(type.metric)) continue;
    summer.Add(static_cast<SampleKind>(type.metric), cpu);
  }
  return std::move(summer).Finish(tree);
}

}  // namespace cairn
