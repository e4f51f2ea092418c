#include "userspace/formats/llvm/profraw_writer.h"

#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/byte_writer.h"
#include "userspace/base/text.h"
#include "userspace/formats/md5.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {
namespace {

constexpr uint64_t kProfrawMagic = 0xff6c70726f667281;
// Any hash that no real function has. With 0, which some have, clang would take
// the samples for calls.
constexpr uint64_t kSampledFunctionHash = 0x0063'6169'726e'2e31;

using CountsByName = std::map<std::string, uint64_t>;

void PutNameHash(ByteWriter& out, const std::string& name) {
  out.Bytes(Md5Of(name).substr(0, 8));
}

ByteWriter BinaryIdsSection(const BuildId& id) {
  ByteWriter section;
  if (id.kind == BuildIdKind::kGnu && !id.empty()) {
    section.U64(id.bytes.size());
    section.Bytes(id.bytes);
    section.PadTo8();
  }
  return section;
}

ByteWriter NamesSection(const CountsByName& counts) {
  const std::string joined = absl::StrJoin(
      counts, "\1", [](std::string* out, auto& row) { *out += row.first; });
  ByteWriter section;
  section.Uleb128(joined.size());
  section.Uleb128(0);  // Not compressed.
  section.Bytes(joined);
  return section;
}

ByteWriter DataSection(const CountsByName& counts, bool has_bitmaps) {
  const uint64_t size = counts.size() * (has_bitmaps ? 64 : 48);
  ByteWriter section;
  uint64_t counter = size;  // The counters follow this section.
  for (const auto& [name, count] : counts) {
    const uint64_t record = section.size();
    PutNameHash(section, name);
    section.U64(kSampledFunctionHash);
    section.U64(counter - record);
    if (has_bitmaps) section.U64(0);  // Bitmap.
    section.U64(0);                   // Function address.
    section.U64(0);                   // Values.
    section.U32(1);                   // Counters.
    section.U32(0);                   // Value sites of two kinds.
    if (has_bitmaps) section.U64(0);  // Bitmap bytes; in 10, a third kind too.
    counter += sizeof(count);
  }
  return section;
}

CountsByName CountByFunction(const BinarySamples& samples,
                             const WarningSink& warn) {
  CountsByName counts;
  uint64_t unnamed = 0;
  for (const auto& [frame, count] : samples.leaves) {
    const SourceLines& lines = frame->names.lines;
    std::string name =
        lines.empty() ? ""
                      : CompilerNameOf(samples.profile, lines.back().function);
    if (name.empty()) {
      name = NameOfUnnamedFrame(samples.profile, *frame);
      unnamed += count;
    }
    counts[name] += count;
  }
  if (unnamed > 0) {
    warn(absl::StrCat(WithCommas(unnamed), " of ", WithCommas(samples.total),
                      " samples in ", samples.name,
                      " have no symbol and are named by offset; give its debug "
                      "information with --debug-dir"));
  }
  return counts;
}

}  // namespace

absl::Status WriteProfraw(const BinarySamples& samples, ProfrawVersion version,
                          const WarningSink& warn, ByteSink& sink) {
  const bool has_bitmaps = version >= ProfrawVersion::k9;
  const bool has_vtables = version >= ProfrawVersion::k10;
  const CountsByName counts = CountByFunction(samples, warn);
  const ByteWriter ids =
      BinaryIdsSection(samples.profile.modules[samples.module].build_id);
  const ByteWriter data = DataSection(counts, has_bitmaps);
  const ByteWriter names = NamesSection(counts);

  ByteWriter out;
  const auto zeros_if = [&](bool has_them, int words) {
    while (has_them && words-- > 0) out.U64(0);
  };
  out.U64(kProfrawMagic);
  out.Write(version);
  out.U64(ids.size());
  out.U64(counts.size());    // Data records.
  out.U64(0);                // Padding before the counters.
  out.U64(counts.size());    // Counters.
  out.U64(0);                // Padding after them.
  zeros_if(has_bitmaps, 2);  // Bitmap bytes, and padding after them.
  out.U64(names.size());
  out.U64(data.size());          // From the data to the counters.
  zeros_if(has_bitmaps, 1);      // From the data to the bitmap.
  out.U64(0);                    // The names' address.
  zeros_if(has_vtables, 2);      // Virtual tables, and the size of their names.
  out.U64(has_vtables ? 2 : 1);  // The last kind of value.

  out.Bytes(ids.bytes());
  out.Bytes(data.bytes());
  for (const auto& [name, count] : counts) out.U64(count);
  out.Bytes(names.bytes());
  out.PadTo8();
  return sink.Write(out.bytes());
}

}  // namespace cairn
