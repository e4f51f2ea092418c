#include "userspace/formats/svg_writer.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "userspace/base/text.h"
#include "userspace/formats/text_writer.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace {

// In pixels.
constexpr int kPictureWidth = 1200;
constexpr int kPictureMargin = 10;
constexpr int kHeadingHeight = 56;
constexpr int kBoxHeight = 17;
constexpr double kNarrowestBox = 0.1;
constexpr double kLetterWidth = 6.7;

struct SvgBox {
  uint32_t node;
  uint32_t depth;
  double left;
  double width;
};

struct SvgPaint {
  uint32_t color;      // 0xRRGGBB
  std::string remark;  // Ends the tooltip.
};

// U+FFFE and U+FFFF are valid UTF-8, yet no XML parser takes them.
std::string EscapeXml(absl::string_view printable) {
  return absl::StrReplaceAll(printable, {{"&", "&amp;"},
                                         {"<", "&lt;"},
                                         {">", "&gt;"},
                                         {"\uFFFE", "\uFFFD"},
                                         {"\uFFFF", "\uFFFD"}});
}

std::string FitLetters(const std::string& text, double width) {
  const auto room = static_cast<size_t>(std::max(0.0, width / kLetterWidth));
  if (text.size() <= room) return text;
  if (room < 3) return "";
  size_t end = room - 1;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
  return text.substr(0, end) + "…";
}

uint32_t Blend(uint32_t from, uint32_t to, double part) {
  uint32_t color = 0;
  for (const int shift : {0, 8, 16}) {
    const double a = from >> shift & 0xff;
    const double b = to >> shift & 0xff;
    color |= std::lround(std::lerp(a, b, part)) << shift;
  }
  return color;
}

// A name has the same shade wherever it is, and in every picture.
uint32_t ColorOfFrame(Role role, const std::string& name) {
  static constexpr uint32_t kRanges[][2] = {
      {0xf79466, 0xf9c85f}, {0x8ccbee, 0x97b2f2}, {0xa9d97c, 0x7fd6a6},
      {0xfbd2b4, 0xfce7ad}, {0xd9c9bb, 0xe0d6c3}, {0xd5d9e0, 0xdde1e6},
      {0xf4a9b4, 0xf4a9b4}, {0xb9b6dc, 0xb9b6dc}, {0x72d5cb, 0x72d5cb},
      {0xdfdb68, 0xc3df68}};
  uint32_t hash = 0;
  for (const char c : name) hash = hash * 31 + static_cast<uint8_t>(c);
  const auto& [from, to] = kRanges[static_cast<int>(role)];
  return Blend(from, to, hash % 101 / 100.0);
}

std::vector<SvgBox> LayOutBoxes(const CallTree& tree,
                                const std::vector<uint64_t>& totals) {
  std::vector<SvgBox> boxes;
  if (totals[0] == 0) return boxes;
  const double scale =
      (kPictureWidth - 2.0 * kPictureMargin) / static_cast<double>(totals[0]);
  // For each node on the way from the root: its end, and where its next child
  // goes.
  std::vector<std::pair<uint32_t, double>> open = {
      {UINT32_MAX, kPictureMargin}};
  for (uint32_t i = 0; i < tree.nodes.size();) {
    while (open.back().first <= i) open.pop_back();
    const SvgBox box = {i, static_cast<uint32_t>(open.size() - 1),
                        open.back().second,
                        static_cast<double>(totals[i]) * scale};
    open.back().second += box.width;
    if (box.width < kNarrowestBox) {
      i = tree.nodes[i].end;
      continue;
    }
    boxes.push_back(box);
    open.emplace_back(tree.nodes[i++].end, box.left);
  }
  return boxes;
}

absl::Status DrawFlameGraph(const CallTree& tree, const Measure& measure,
                            const std::vector<uint64_t>& totals,
                            const std::string& title, absl::string_view legend,
                            absl::FunctionRef<SvgPaint(uint32_t node)> paint,
                            ByteSink& sink) {
  const std::vector<SvgBox> boxes = LayOutBoxes(tree, totals);
  uint32_t rows = 0;
  for (const SvgBox& box : boxes) rows = std::max(rows, box.depth + 1);
  const int64_t floor = kHeadingHeight + int64_t{rows} * kBoxHeight;

  const std::string unit = EscapeXml(std::string(measure.unit()));
  TextWriter out(sink);
  out.Write(absl::StrFormat(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="11" fill="#1c1e22">
<style>g:hover rect{stroke:#1c1e22}</style>
<rect width="100%%" height="100%%" fill="#fcfcfb"/>
<text x="%3$d" y="24" font-size="15" font-weight="bold">%4$s</text>
<text x="%3$d" y="42" fill="#656b76">%5$s: %6$s%7$s</text>
)",
      kPictureWidth, floor + kPictureMargin, kPictureMargin,
      EscapeXml(FitLetters(title, 0.7 * kPictureWidth)),
      EscapeXml(measure.name()), EscapeXml(measure.FormatWithUnit(totals[0])),
      legend));
  for (const SvgBox& box : boxes) {
    const std::string& name = tree.text(box.node);
    const int64_t top = floor - (box.depth + int64_t{1}) * kBoxHeight;
    SvgPaint painted = paint(box.node);
    const std::string source = tree.names[tree.nodes[box.node].name].Source();
    if (!source.empty())
      absl::StrAppend(&painted.remark, "; ", EscapeXml(source));
    out.Write(absl::StrFormat(
        R"(<g><title>%s (%s %s, %.2f%%%s)</title><rect x="%.1f" y="%d" width="%.1f" height="%d" fill="#%06x"/>)",
        EscapeXml(name), WithCommas(measure.ToUnits(totals[box.node])), unit,
        Percent(totals[box.node], totals[0]), painted.remark, box.left, top,
        box.width > 2 ? box.width - 0.6 : box.width, kBoxHeight - 1,
        painted.color));
    if (const std::string label = FitLetters(name, box.width - 6);
        !label.empty()) {
      out.Write(absl::StrFormat(R"(<text x="%.1f" y="%d">%s</text>)",
                                box.left + 3, top + 12, EscapeXml(label)));
    }
    out.Write("</g>\n");
  }
  out.Write("</svg>\n");
  return out.Finish();
}

}  // namespace

absl::Status WriteSvg(const Profile& profile, const View& view,
                      ByteSink& sink) {
  const Measure measure(profile, view.metric);
  const CallTree tree = BuildCallTree({&profile}, view.WithStates(true));
  const auto paint = [&](uint32_t node) {
    return SvgPaint{ColorOfFrame(tree.nodes[node].role, tree.text(node))};
  };
  return DrawFlameGraph(tree, measure,
                        tree.Totals(tree.SelfAmounts(profile, measure)),
                        TitleOf(profile), "", paint, sink);
}

absl::Status WriteSvgComparison(const Comparison& comparison,
                                const std::string& title, ByteSink& sink) {
  const CallTree& tree = comparison.tree();
  const std::vector<uint64_t> before = tree.Totals(comparison.before().self);
  const std::vector<uint64_t> after = tree.Totals(comparison.after().self);
  const auto change_of = [&](uint32_t node) {
    return comparison.Judge(before[node], after[node]);
  };
  double largest = 0;
  for (uint32_t node = 0; node < tree.nodes.size(); ++node) {
    largest = std::max(largest, std::abs(change_of(node).difference()));
  }
  const auto paint = [&](uint32_t node) {
    constexpr uint32_t kGrey = 0xe4e5e8;
    const Change change = change_of(node);
    const double difference = change.difference();
    const std::string remark = absl::StrFormat("; %+.2f%%", 100 * difference);
    if (change.IsNoise()) return SvgPaint{kGrey, remark + ", within noise"};
    return SvgPaint{Blend(kGrey, difference > 0 ? 0xff6259 : 0x5b9bff,
                          0.25 + 0.75 * std::abs(difference) / largest),
                    remark};
  };
  std::string legend =
      absl::StrCat("; ", comparison.DescribeWhole(),
                   "; red grew, blue shrank, grey is within noise");
  if (!comparison.unlike_builds().empty()) {
    absl::StrAppend(&legend, "; ", kUnlikeBuildsLegend);
  }
  return DrawFlameGraph(tree, comparison.after().measure, after, title, legend,
                        paint, sink);
}

}  // namespace cairn
