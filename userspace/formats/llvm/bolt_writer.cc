#include "userspace/formats/llvm/bolt_writer.h"

#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"

namespace cairn {
namespace {

std::string BoltWord(absl::string_view text) {
  return absl::StrReplaceAll(ToPrintable(text), {{"\\", "\\\\"}, {" ", "\\ "}});
}

// The local symbols that stand for more than one function.
std::set<StringId> RepeatedSymbols(const BinarySamples& samples) {
  std::map<StringId, FileOffset> starts;
  std::set<StringId> repeated;
  for (const Frame& frame : samples.profile.frames) {
    const FrameNames& names = frame.names;
    if (frame.module != samples.module || !names.symbol_is_local) continue;
    const FileOffset start = frame.lookup_offset() - names.offset_in_symbol;
    if (starts.try_emplace(names.symbol, start).first->second != start) {
      repeated.insert(names.symbol);
    }
  }
  return repeated;
}

// BOLT numbers the local symbols of one name, overall and within each source
// file. Empty if there is no telling which this is.
std::string BoltNameOf(const Profile& profile, const FrameNames& names,
                       bool is_repeated) {
  std::string name = BoltWord(profile.text(names.symbol));
  if (name.empty() || !names.symbol_is_local) return name;
  if (!is_repeated) return name + "/1";
  if (names.lines.empty()) return "";
  const absl::string_view file =
      profile.text(profile.functions[names.lines.back().function].file);
  if (file.empty()) return "";
  return absl::StrCat(name, "/", BoltWord(file.substr(file.rfind('/') + 1)),
                      "/1");
}

}  // namespace

absl::Status WriteBolt(const BinarySamples& samples, const WarningSink& warn,
                       ByteSink& sink) {
  const std::set<StringId> repeated = RepeatedSymbols(samples);
  std::map<std::pair<std::string, uint32_t>, uint64_t> counts;
  uint64_t left_out = 0;
  for (const auto& [frame, count] : samples.leaves) {
    const FrameNames& names = frame->names;
    const std::string name =
        BoltNameOf(samples.profile, names, repeated.contains(names.symbol));
    (name.empty() ? left_out : counts[{name, names.offset_in_symbol}]) += count;
  }
  RETURN_IF_ERROR(
      samples.ReportLeftOut(left_out, "has no ELF symbol of its own", warn));

  std::string out =
      absl::StrCat("no_lbr ", BoltWord(samples.profile.info.event), ":\n");
  for (const auto& [place, count] : counts) {
    absl::StrAppend(&out, "1 ", place.first, " ", absl::Hex(place.second), " ",
                    count, "\n");
  }
  return sink.Write(out);
}

}  // namespace cairn
