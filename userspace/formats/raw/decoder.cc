#include "userspace/formats/raw/decoder.h"

#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/formats/limits.h"

namespace cairn::raw {

uint64_t Decoder::Below(uint64_t bound) {
  const uint64_t number = in_.Uleb128();
  if (number < bound) return number;
  in_.Fail();
  return 0;
}

template <typename Int>
Int Decoder::Number() {
  return Below(static_cast<uint64_t>(std::numeric_limits<Int>::max()) + 1);
}

template <typename Id, typename Value>
Id Decoder::IdIn(const InternTable<Id, Value>& table) {
  return Id(Below(table.size()));
}

uint64_t Decoder::Count(size_t least_bytes) {
  return Below(in_.remaining() / least_bytes + 1);
}

std::string Decoder::Text() { return std::string(in_.Bytes(in_.Uleb128())); }

std::string Decoder::Padded() {
  std::string bytes(in_.Bytes(in_.U64()));
  for (const char padding : in_.Bytes(-bytes.size() % 8)) {
    if (padding != 0) Refuse(absl::DataLossError("padding is not zero"));
  }
  return bytes;
}

template <typename Id, typename Value>
void Decoder::Append(InternTable<Id, Value>& table, Value row) {
  if (!in_.ok()) return;
  if constexpr (requires { table.Append(row); }) {
    // Repeats do no harm until they are many enough to exhaust memory.
    constexpr uint32_t kUncheckedRows = 1 << 16;
    if (table.size() < kUncheckedRows) {
      table.Append(std::move(row));
      return;
    }
  }
  if (!table.Insert(std::move(row)).second) {
    Refuse(absl::DataLossError("a row is repeated"));
  }
}

void Decoder::Refuse(absl::Status why) {
  refusal_ = std::move(why);
  in_.Fail();
}

absl::Status Decoder::Decode(const Chunk& chunk) {
  if (!described_ && chunk.kind != ChunkKind::kDescription) {
    return absl::DataLossError("the description is missing");
  }
  in_ = ByteReader(chunk.payload);
  const auto rows = [this](void (Decoder::*row)()) {
    while (!in_.empty()) (this->*row)();
  };
  // clang-format off
  switch (chunk.kind) {
    case ChunkKind::kDescription:   Description(); break;
    case ChunkKind::kTotals:        Totals(); break;
    case ChunkKind::kStrings:       rows(&Decoder::StringRow); break;
    case ChunkKind::kModules:       rows(&Decoder::ModuleRow); break;
    case ChunkKind::kModuleDetails: rows(&Decoder::ModuleDetailsRow); break;
    case ChunkKind::kFingerprints:  rows(&Decoder::FingerprintRow); break;
    case ChunkKind::kProblems:      rows(&Decoder::ProblemsRow); break;
    case ChunkKind::kFunctions:     rows(&Decoder::FunctionRow); break;
    case ChunkKind::kFrames:        rows(&Decoder::FrameRow); break;
    case ChunkKind::kFrameNames:    rows(&Decoder::FrameNamesRow); break;
    case ChunkKind::kStacks:        rows(&Decoder::StackRow); break;
    case ChunkKind::kThreads:       rows(&Decoder::ThreadRow); break;
    case ChunkKind::kSamples:       Samples(); break;
    case ChunkKind::kEnd:           break;
  }
  // clang-format on
  if (in_.ok() || !refusal_.ok()) return refusal_;
  return absl::DataLossError("a length, number or id is out of range");
}

void Decoder::Description() {
  described_ = true;
  ProfileInfo& info = profile_.info;
  info.start_unix_ns = Number<int64_t>();
  info.period = in_.Uleb128();
  info.event = Text();
  info.event_unit = Text();
  for (auto* pairs : {&info.properties, &info.labels}) {
    pairs->clear();
    for (uint64_t left = Count(2); left > 0 && in_.ok(); --left) {
      std::string key = Text();
      (*pairs)[std::move(key)] = Text();
    }
  }
  totals_.clear();
  for (auto* counts : {&info.lost, &info.counters}) {
    auto before = std::exchange(*counts, {});
    for (uint64_t left = Count(1); left > 0 && in_.ok(); --left) {
      const std::string name = Text();
      totals_.push_back(&((*counts)[name] = before[name]));
    }
  }
}

void Decoder::Totals() {
  profile_.info.duration_ns = Number<int64_t>();
  for (uint64_t* total : totals_) *total = in_.Uleb128();
}

void Decoder::StringRow() { Append(profile_.strings, {Text()}); }

void Decoder::ModuleRow() {
  const uint32_t kind = in_.U32();
  const uint32_t id_kind = in_.U32();
  if (kind > UINT8_MAX || id_kind > UINT8_MAX) return in_.Fail();
  Module module{.kind = static_cast<ModuleKind>(kind),
                .build_id = {static_cast<BuildIdKind>(id_kind), Padded()},
                .path = Padded()};
  // What tells apart files with one build ID comes in later chunks.
  constexpr uint32_t kMostRepeats = 1 << 18;
  if (!in_.ok() || profile_.modules.Insert(module).second) return;
  if (++repeated_modules_ > kMostRepeats) {
    return Refuse(absl::DataLossError("a row is repeated"));
  }
  profile_.modules.Append(std::move(module));
}

void Decoder::ModuleDetailsRow() {
  const ModuleId id = IdIn(profile_.modules);
  if (!in_.ok()) return;
  Module& module = profile_.modules.Mutable(id);
  module.name_source = Text();
  module.segments.resize(Count(4));
  for (Segment& segment : module.segments) {
    segment = {FileOffset(in_.Uleb128()), in_.Uleb128(),
               ElfAddress(in_.Uleb128()), Number<bool>()};
  }
}

void Decoder::FingerprintRow() {
  const ModuleId id = IdIn(profile_.modules);
  if (!in_.ok()) return;
  profile_.modules.Mutable(id).fingerprint = {in_.Uleb128(), in_.Uleb128(),
                                              in_.Uleb128(), in_.Uleb128(),
                                              in_.Uleb128()};
}

void Decoder::ProblemsRow() {
  const ModuleId id = IdIn(profile_.modules);
  if (!in_.ok()) return;
  Module& module = profile_.modules.Mutable(id);
  module.why_no_rules = Problem{Number<uint8_t>()};
  module.why_no_names = Problem{Number<uint8_t>()};
}

void Decoder::FunctionRow() {
  const auto& strings = profile_.strings;
  Append(profile_.functions,
         {IdIn(strings), IdIn(strings), IdIn(strings), Number<uint32_t>()});
}

void Decoder::FrameRow() {
  Append(profile_.frames, {IdIn(profile_.modules), FileOffset(in_.Uleb128()),
                           Number<bool>(), IdIn(profile_.strings)});
}

void Decoder::FrameNamesRow() {
  const FrameId id = IdIn(profile_.frames);
  if (!in_.ok()) return;
  FrameNames& names = profile_.frames.Mutable(id).names;
  names.symbol = IdIn(profile_.strings);
  names.offset_in_symbol = Number<uint32_t>();
  names.symbol_is_local = Number<bool>();
  names.lines.resize(Count(4));
  for (SourceLine& line : names.lines) {
    line = {IdIn(profile_.functions), IdIn(profile_.strings),
            Number<uint32_t>(), Number<uint32_t>()};
  }
}

void Decoder::StackRow() {
  const uint32_t id = profile_.stacks.size();
  const uint64_t back = Below(uint64_t{id} + 1);
  if (back == 0) return in_.Fail();
  const StackId parent(id - back);
  depths_.push_back(depths_[parent.value()] + 1);
  if (depths_.back() > kMaxStackDepth) {
    return Refuse(absl::OutOfRangeError(absl::StrCat(
        "a stack is deeper than the limit of ", kMaxStackDepth, " frames")));
  }
  Append(profile_.stacks, {parent, IdIn(profile_.frames)});
}

void Decoder::ThreadRow() {
  const auto& strings = profile_.strings;
  Thread thread{Number<uint32_t>(), Number<uint32_t>(), IdIn(strings),
                IdIn(strings)};
  thread.labels.resize(Count(2));
  for (auto& [key, value] : thread.labels) {
    key = IdIn(strings);
    value = IdIn(strings);
  }
  Append(profile_.threads, std::move(thread));
}

void Decoder::Samples() {
  constexpr size_t kColumns = 8;
  samples_.resize(Count(kColumns));
  for (Sample& s : samples_) s.thread = IdIn(profile_.threads);
  for (Sample& s : samples_) s.stack = IdIn(profile_.stacks);
  for (Sample& s : samples_) s.kind = SampleKind{Number<uint8_t>()};
  for (Sample& s : samples_) s.stop_reason = Number<uint8_t>();
  for (Sample& s : samples_) s.cpu = Number<uint32_t>() - 1;
  uint64_t time = 0;
  for (Sample& s : samples_) s.time_ns = time += UnZigZag(in_.Uleb128());
  for (Sample& s : samples_) s.count = in_.Uleb128();
  for (Sample& s : samples_) s.weight = in_.Uleb128();
  if (!in_.ok()) return;
  for (Sample& sample : samples_) {
    if (absl::Status fits = total_.Add(sample); !fits.ok()) {
      return Refuse(std::move(fits));
    }
    if (!hook_ || hook_(profile_.info, sample)) profile_.AddSample(sample);
  }
}

}  // namespace cairn::raw
