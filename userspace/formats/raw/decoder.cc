#include "userspace/formats/raw/decoder.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/formats/limits.h"

namespace cairn::raw {
namespace {

// Repeated rows do no harm until they are many enough to exhaust memory.
constexpr uint32_t kUncheckedRows = 1 << 16;

// A bad value fails `in` and reads as zero.
uint64_t Below(ByteReader& in, uint64_t bound) {
  const uint64_t number = in.Uleb128();
  if (number < bound) return number;
  in.Fail();
  return 0;
}

template <typename Int>
Int Number(ByteReader& in) {
  return Below(in, static_cast<uint64_t>(std::numeric_limits<Int>::max()) + 1);
}

template <typename Id, typename Value>
Id IdIn(ByteReader& in, const InternTable<Id, Value>& table) {
  return Id(Below(in, table.size()));
}

// How many items follow, if each takes at least `least_bytes`.
uint64_t Count(ByteReader& in, size_t least_bytes) {
  return Below(in, in.remaining() / least_bytes + 1);
}

std::string Text(ByteReader& in) { return std::string(in.Bytes(in.Uleb128())); }

}  // namespace

std::string Decoder::Padded(ByteReader& in) {
  std::string bytes(in.Bytes(in.U64()));
  for (const char padding : in.Bytes(-bytes.size() % 8)) {
    if (padding != 0) Refuse(in, absl::DataLossError("padding is not zero"));
  }
  return bytes;
}

template <typename Id, typename Value>
[[gnu::always_inline]] inline void Decoder::Append(
    ByteReader& in, InternTable<Id, Value>& table, Value&& row) {
  if (!in.ok()) return;
  if (table.size() < kUncheckedRows) {
    table.Append(std::forward<Value>(row));
    return;
  }
  if (!table.Insert(std::forward<Value>(row)).second) {
    Refuse(in, absl::DataLossError("a row is repeated"));
  }
}

void Decoder::Refuse(ByteReader& in, absl::Status why) {
  refusal_ = std::move(why);
  in.Fail();
}

// With the row's function inlined, the reader's position stays in a register.
template <void (Decoder::*Row)(ByteReader&)>
[[gnu::flatten]] void Decoder::Rows(ByteReader& payload) {
  ByteReader in = payload;
  while (!in.empty()) (this->*Row)(in);
  payload = in;
}

absl::Status Decoder::Decode(const Chunk& chunk) {
  if (!described_ && chunk.kind != ChunkKind::kDescription) {
    return absl::DataLossError("the description is missing");
  }
  ByteReader in(chunk.payload);
  ReserveFor(chunk);
  // clang-format off
  switch (chunk.kind) {
    case ChunkKind::kDescription:   Description(in); break;
    case ChunkKind::kTotals:        Totals(in); break;
    case ChunkKind::kStrings:       Rows<&Decoder::StringRow>(in); break;
    case ChunkKind::kModules:       Rows<&Decoder::ModuleRow>(in); break;
    case ChunkKind::kModuleDetails: Rows<&Decoder::ModuleDetailsRow>(in); break;
    case ChunkKind::kFingerprints:  Rows<&Decoder::FingerprintRow>(in); break;
    case ChunkKind::kProblems:      Rows<&Decoder::ProblemsRow>(in); break;
    case ChunkKind::kFunctions:     Rows<&Decoder::FunctionRow>(in); break;
    case ChunkKind::kFrames:        Rows<&Decoder::FrameRow>(in); break;
    case ChunkKind::kFrameNames:    Rows<&Decoder::FrameNamesRow>(in); break;
    case ChunkKind::kStacks:        Rows<&Decoder::StackRow>(in); break;
    case ChunkKind::kThreads:       Rows<&Decoder::ThreadRow>(in); break;
    case ChunkKind::kSamples:       Samples(in); break;
    case ChunkKind::kWakers:        Wakers(in); break;
    case ChunkKind::kSampleTypes:   SampleTypes(in); break;
    case ChunkKind::kEnd:           break;
  }
  // clang-format on
  if (in.ok() || !refusal_.ok()) return refusal_;
  return absl::DataLossError("a length, number or id is out of range");
}

// Most files have one chunk of each kind, whose size tells about how many rows
// there are. That saves moving them as their table grows.
void Decoder::ReserveFor(const Chunk& chunk) {
  const auto reserve = [&](auto& table, size_t usual_row_bytes) {
    if (table.size() > 1) return;
    table.ReserveRows(std::min<size_t>(chunk.payload.size() / usual_row_bytes,
                                       kUncheckedRows));
  };
  if (chunk.kind == ChunkKind::kStrings) reserve(profile_.strings, 16);
  if (chunk.kind == ChunkKind::kFrames) reserve(profile_.frames, 5);
}

void Decoder::Description(ByteReader& in) {
  described_ = true;
  ProfileInfo& info = profile_.info;
  info.start_unix_ns = Number<int64_t>(in);
  info.period = in.Uleb128();
  info.event = Text(in);
  info.event_unit = Text(in);
  for (auto* pairs : {&info.properties, &info.labels}) {
    pairs->clear();
    for (uint64_t left = Count(in, 2); left > 0 && in.ok(); --left) {
      std::string key = Text(in);
      (*pairs)[std::move(key)] = Text(in);
    }
  }
  totals_.clear();
  for (auto* counts : {&info.lost, &info.counters}) {
    auto before = std::exchange(*counts, {});
    for (uint64_t left = Count(in, 1); left > 0 && in.ok(); --left) {
      const std::string name = Text(in);
      totals_.push_back(&((*counts)[name] = before[name]));
    }
  }
}

void Decoder::Totals(ByteReader& in) {
  profile_.info.duration_ns = Number<int64_t>(in);
  for (uint64_t* total : totals_) *total = in.Uleb128();
}

void Decoder::SampleTypes(ByteReader& in) {
  ImportedTypes& imported = profile_.info.imported;
  if (!imported.types.empty()) return in.Fail();
  imported = {{}, Text(in), Text(in), Text(in), in.Uleb128()};
  for (uint64_t left = Below(in, 2 * kMostImported); left > 0 && in.ok();
       --left) {
    SampleType type{Text(in), Text(in), Metric{Number<uint8_t>(in)},
                    static_cast<SampleType::Part>(Below(in, 3)),
                    Number<uint32_t>(in)};
    const bool is_own = IsImported(type.metric);
    const auto clashes = [&](const SampleType& known) {
      return is_own
                 ? known.metric == type.metric ||
                       (IsImported(known.metric) && known.part == type.part &&
                        known.SharesColumnWith(type))
                 : known.metric == type.metric && known.part == type.part;
    };
    if (std::ranges::any_of(imported.types, clashes)) {
      return Refuse(in, absl::DataLossError("a sample type is repeated"));
    }
    // A later release may have metrics that this one does not know.
    if (is_own || static_cast<size_t>(type.metric) < std::size(kMetricRows)) {
      imported.types.push_back(std::move(type));
    }
  }
}

void Decoder::StringRow(ByteReader& in) {
  Append(in, profile_.strings, {Text(in)});
}

void Decoder::ModuleRow(ByteReader& in) {
  const uint32_t kind = in.U32();
  const uint32_t id_kind = in.U32();
  if (kind > UINT8_MAX || id_kind > UINT8_MAX) return in.Fail();
  Module module{.kind = static_cast<ModuleKind>(kind),
                .build_id = {static_cast<BuildIdKind>(id_kind), Padded(in)},
                .path = Padded(in)};
  // What tells apart files with one build ID comes in later chunks.
  constexpr uint32_t kMostRepeats = 1 << 18;
  if (!in.ok() || profile_.modules.Insert(module).second) return;
  if (++repeated_modules_ > kMostRepeats) {
    return Refuse(in, absl::DataLossError("a row is repeated"));
  }
  profile_.modules.Append(std::move(module));
}

void Decoder::ModuleDetailsRow(ByteReader& in) {
  const ModuleId id = IdIn(in, profile_.modules);
  if (!in.ok()) return;
  Module& module = profile_.modules.Mutable(id);
  module.name_source = Text(in);
  module.segments.resize(Count(in, 4));
  for (Segment& segment : module.segments) {
    segment = {FileOffset(in.Uleb128()), in.Uleb128(), ElfAddress(in.Uleb128()),
               Number<bool>(in)};
  }
}

void Decoder::FingerprintRow(ByteReader& in) {
  const ModuleId id = IdIn(in, profile_.modules);
  if (!in.ok()) return;
  profile_.modules.Mutable(id).fingerprint = {
      in.Uleb128(), in.Uleb128(), in.Uleb128(), in.Uleb128(), in.Uleb128()};
}

void Decoder::ProblemsRow(ByteReader& in) {
  const ModuleId id = IdIn(in, profile_.modules);
  if (!in.ok()) return;
  Module& module = profile_.modules.Mutable(id);
  module.why_no_rules = Problem{Number<uint8_t>(in)};
  module.why_no_names = Problem{Number<uint8_t>(in)};
}

void Decoder::FunctionRow(ByteReader& in) {
  const auto& strings = profile_.strings;
  Append(in, profile_.functions,
         {IdIn(in, strings), IdIn(in, strings), IdIn(in, strings),
          Number<uint32_t>(in)});
}

void Decoder::FrameRow(ByteReader& in) {
  Append(in, profile_.frames,
         {IdIn(in, profile_.modules), FileOffset(in.Uleb128()),
          Number<bool>(in), IdIn(in, profile_.strings)});
}

void Decoder::FrameNamesRow(ByteReader& in) {
  const FrameId id = IdIn(in, profile_.frames);
  if (!in.ok()) return;
  FrameNames& names = profile_.frames.Mutable(id).names;
  names.symbol = IdIn(in, profile_.strings);
  names.offset_in_symbol = Number<uint32_t>(in);
  names.symbol_is_local = Number<bool>(in);
  names.lines.resize(Count(in, 4));
  for (SourceLine& line : names.lines) {
    line = {IdIn(in, profile_.functions), IdIn(in, profile_.strings),
            Number<uint32_t>(in), Number<uint32_t>(in)};
  }
}

void Decoder::StackRow(ByteReader& in) {
  const uint32_t id = profile_.stacks.size();
  const uint64_t back = Below(in, uint64_t{id} + 1);
  if (back == 0) return in.Fail();
  const StackId parent(id - back);
  depths_.push_back(depths_[parent.value()] + 1);
  if (depths_.back() > kMaxStackDepth) {
    return Refuse(in, absl::OutOfRangeError(
                          absl::StrCat("a stack is deeper than the limit of ",
                                       kMaxStackDepth, " frames")));
  }
  Append(in, profile_.stacks, {parent, IdIn(in, profile_.frames)});
}

void Decoder::ThreadRow(ByteReader& in) {
  const auto& strings = profile_.strings;
  Thread thread{Number<uint32_t>(in), Number<uint32_t>(in), IdIn(in, strings),
                IdIn(in, strings)};
  thread.labels.resize(Count(in, 2));
  for (auto& [key, value] : thread.labels) {
    key = IdIn(in, strings);
    value = IdIn(in, strings);
  }
  Append(in, profile_.threads, std::move(thread));
}

// Begins the samples that the next chunk of them completes.
void Decoder::Wakers(ByteReader& in) {
  constexpr size_t kColumns = 3;
  samples_.assign(Count(in, kColumns), {});
  for (Sample& s : samples_) {
    s.waker = ThreadId(Below(in, uint64_t{profile_.threads.size()} + 1) - 1);
  }
  for (Sample& s : samples_) s.waker_stack = IdIn(in, profile_.stacks);
  for (Sample& s : samples_) s.waker_stop_reason = Number<uint8_t>(in);
  for (Sample& s : samples_) {
    if (!s.has_waker()) s = {};
  }
}

[[gnu::flatten]] void Decoder::Samples(ByteReader& in) {
  constexpr size_t kColumns = 8;
  const uint64_t count = Count(in, kColumns);
  if (!samples_.empty() && samples_.size() != count) {
    return Refuse(in,
                  absl::DataLossError("its wakers are those of other samples"));
  }
  samples_.resize(count);
  for (Sample& s : samples_) s.thread = IdIn(in, profile_.threads);
  for (Sample& s : samples_) s.stack = IdIn(in, profile_.stacks);
  for (Sample& s : samples_) s.kind = SampleKind{Number<uint8_t>(in)};
  for (Sample& s : samples_) s.stop_reason = Number<uint8_t>(in);
  for (Sample& s : samples_) s.cpu = Number<uint32_t>(in) - 1;
  uint64_t time = 0;
  for (Sample& s : samples_) s.time_ns = time += UnZigZag(in.Uleb128());
  for (Sample& s : samples_) s.count = in.Uleb128();
  for (Sample& s : samples_) s.weight = in.Uleb128();
  if (!in.ok()) return;
  if (profile_.samples.empty()) {
    profile_.samples.Reserve(std::min<size_t>(samples_.size(), kUncheckedRows));
  }
  for (Sample& sample : samples_) {
    if (absl::Status fits = total_.Add(sample); !fits.ok()) {
      return Refuse(in, std::move(fits));
    }
    if (!hook_ || hook_(profile_.info, sample)) profile_.AddSample(sample);
  }
  samples_.clear();
}

}  // namespace cairn::raw
