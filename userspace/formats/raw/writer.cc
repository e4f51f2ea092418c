#include "userspace/formats/raw/writer.h"

#include <algorithm>
#include <utility>

#include "absl/types/span.h"
#include "userspace/base/byte_writer.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

using raw::ChunkKind;

constexpr size_t kFullPayloadBytes = 1 << 20;
constexpr size_t kSamplesPerChunk = 1 << 15;

void PutText(ByteWriter& out, absl::string_view text) {
  out.Uleb128(text.size());
  out.Bytes(text);
}

void PutPadded(ByteWriter& out, absl::string_view bytes) {
  out.U64(bytes.size());
  out.Bytes(bytes);
  out.PadTo8();
}

template <typename... Numbers>
void PutNumbers(ByteWriter& out, Numbers... numbers) {
  (out.Uleb128(static_cast<uint64_t>(numbers)), ...);
}

// Adds chunks in which `put(out, row, number)` has written the rows from
// `first` on, and returns the number after the last.
template <typename Table, typename Put>
uint32_t PutRows(raw::ChunkWriter& chunks, ChunkKind kind, const Table& table,
                 uint32_t first, Put put) {
  ByteWriter payload;
  for (uint32_t i = first; i < table.size(); ++i) {
    put(payload, table.begin()[i], i);
    const bool is_last = i + 1 == table.size();
    if (payload.size() >= (is_last ? 1 : kFullPayloadBytes)) {
      chunks.Add(kind, payload.bytes());
      payload.Clear();
    }
  }
  return table.size();
}

void PutSampleTypes(ByteWriter& out, const ImportedTypes& imported) {
  PutText(out, imported.default_name);
  PutText(out, imported.period_name);
  PutText(out, imported.period_unit);
  PutNumbers(out, imported.period, imported.types.size());
  for (const SampleType& type : imported.types) {
    PutText(out, type.name);
    PutText(out, type.unit);
    PutNumbers(out, type.metric, type.part, type.place);
  }
}

void PutString(ByteWriter& out, const String& string, uint32_t /*id*/) {
  PutText(out, string.bytes);
}

void PutModule(ByteWriter& out, const Module& module, uint32_t /*id*/) {
  out.U32(static_cast<uint32_t>(module.kind));
  out.U32(static_cast<uint32_t>(module.build_id.kind));
  PutPadded(out, module.build_id.bytes);
  PutPadded(out, module.path);
}

void PutModuleDetails(ByteWriter& out, const Module& module, uint32_t id) {
  out.Uleb128(id);
  PutText(out, module.name_source);
  out.Uleb128(module.segments.size());
  for (const Segment& segment : module.segments) {
    PutNumbers(out, segment.offset.value(), segment.size,
               segment.address.value(), segment.executable);
  }
}

void PutFingerprint(ByteWriter& out, const Module& module, uint32_t id) {
  const Fingerprint& print = module.fingerprint;
  if (print == Fingerprint()) return;
  PutNumbers(out, id, print.layout, print.code, print.symbol_count,
             print.symbols, print.debug_link);
}

void PutProblems(ByteWriter& out, const Module& module, uint32_t id) {
  if (module.why_no_rules == Problem::kNone &&
      module.why_no_names == Problem::kNone) {
    return;
  }
  PutNumbers(out, id, module.why_no_rules, module.why_no_names);
}

void PutFunction(ByteWriter& out, const Function& function, uint32_t /*id*/) {
  PutNumbers(out, function.name.value(), function.linkage_name.value(),
             function.file.value(), function.declaration_line);
}

void PutFrame(ByteWriter& out, const Frame& frame, uint32_t /*id*/) {
  PutNumbers(out, frame.module.value(), frame.offset.value(),
             frame.is_return_address, frame.variant.value());
}

void PutFrameNames(ByteWriter& out, const Frame& frame, uint32_t id) {
  const FrameNames& names = frame.names;
  if (names == FrameNames()) return;
  PutNumbers(out, id, names.symbol.value(), names.offset_in_symbol,
             names.symbol_is_local, names.lines.size());
  for (const SourceLine& line : names.lines) {
    PutNumbers(out, line.function.value(), line.file.value(), line.line,
               line.discriminator);
  }
}

void PutStack(ByteWriter& out, const Stack& stack, uint32_t id) {
  PutNumbers(out, id - stack.parent.value(), stack.frame.value());
}

void PutThread(ByteWriter& out, const Thread& thread, uint32_t /*id*/) {
  PutNumbers(out, thread.pid, thread.tid, thread.process_name.value(),
             thread.thread_name.value(), thread.labels.size());
  for (const auto& [key, value] : thread.labels) {
    PutNumbers(out, key.value(), value.value());
  }
}

// A column at a time, since most columns then compress to nothing.
void PutSamples(ByteWriter& out, absl::Span<const Sample> samples) {
  out.Uleb128(samples.size());
  for (const Sample& s : samples) PutNumbers(out, s.thread.value());
  for (const Sample& s : samples) PutNumbers(out, s.stack.value());
  for (const Sample& s : samples) PutNumbers(out, s.kind);
  for (const Sample& s : samples) PutNumbers(out, s.stop_reason);
  for (const Sample& s : samples) PutNumbers(out, s.cpu + 1);
  uint64_t time = 0;
  for (const Sample& s : samples) {
    const uint64_t before = std::exchange(time, s.time_ns);
    PutNumbers(out, raw::ZigZag(time - before));
  }
  for (const Sample& s : samples) PutNumbers(out, s.count);
  for (const Sample& s : samples) PutNumbers(out, s.weight);
}

void PutWakers(ByteWriter& out, absl::Span<const Sample> samples) {
  out.Uleb128(samples.size());
  for (const Sample& s : samples) PutNumbers(out, s.waker.value() + 1);
  for (const Sample& s : samples) PutNumbers(out, s.waker_stack.value());
  for (const Sample& s : samples) PutNumbers(out, s.waker_stop_reason);
}

}  // namespace

absl::Status RawWriter::Flush(const Profile& profile) {
  AddInfo(profile.info);
  AddModuleDetails(profile, AddNewRows(profile));
  AddSamples();
  return WriteOut();
}

absl::Status RawWriter::Finish(const Profile& profile) {
  AddInfo(profile.info);
  AddNewRows(profile);
  AddModuleDetails(profile, 0);
  AddSamples();
  PutRows(chunks_, ChunkKind::kFrameNames, profile.frames, 0, PutFrameNames);
  ByteWriter end;
  end.U64(profile.info.duration_ns);
  chunks_.Add(ChunkKind::kEnd, end.bytes());
  return WriteOut();
}

// Names go in the description, which seldom changes, and numbers in the totals.
void RawWriter::AddInfo(const ProfileInfo& info) {
  ByteWriter description;
  ByteWriter totals;
  PutNumbers(description, info.start_unix_ns, info.period);
  PutText(description, info.event);
  PutText(description, info.event_unit);
  for (const auto* pairs : {&info.properties, &info.labels}) {
    description.Uleb128(pairs->size());
    for (const auto& [key, value] : *pairs) {
      PutText(description, key);
      PutText(description, value);
    }
  }
  totals.Uleb128(info.duration_ns);
  for (const auto* counts : {&info.lost, &info.counters}) {
    description.Uleb128(counts->size());
    for (const auto& [name, count] : *counts) {
      PutText(description, name);
      totals.Uleb128(count);
    }
  }
  if (description.bytes() != description_) {
    const bool is_first = description_.empty();
    description_ = description.bytes();
    chunks_.Add(ChunkKind::kDescription, description_);
    if (is_first && info.imported != ImportedTypes()) {
      ByteWriter types;
      PutSampleTypes(types, info.imported);
      chunks_.Add(ChunkKind::kSampleTypes, types.bytes());
    }
  }
  chunks_.Add(ChunkKind::kTotals, totals.bytes());
}

uint32_t RawWriter::AddNewRows(const Profile& profile) {
  const uint32_t first_new_module = modules_;
  const auto add = [&](ChunkKind kind, const auto& table, uint32_t& written,
                       auto put) {
    written = PutRows(chunks_, kind, table, written, put);
  };
  add(ChunkKind::kStrings, profile.strings, strings_, PutString);
  add(ChunkKind::kModules, profile.modules, modules_, PutModule);
  add(ChunkKind::kFunctions, profile.functions, functions_, PutFunction);
  add(ChunkKind::kFrames, profile.frames, frames_, PutFrame);
  add(ChunkKind::kStacks, profile.stacks, stacks_, PutStack);
  add(ChunkKind::kThreads, profile.threads, threads_, PutThread);
  return first_new_module;
}

void RawWriter::AddModuleDetails(const Profile& profile, uint32_t first) {
  PutRows(chunks_, ChunkKind::kModuleDetails, profile.modules, first,
          PutModuleDetails);
  PutRows(chunks_, ChunkKind::kFingerprints, profile.modules, first,
          PutFingerprint);
  PutRows(chunks_, ChunkKind::kProblems, profile.modules, first, PutProblems);
}

void RawWriter::AddSamples() {
  for (size_t i = 0; i < samples_.size(); i += kSamplesPerChunk) {
    const auto some = absl::MakeSpan(samples_).subspan(i, kSamplesPerChunk);
    ByteWriter payload;
    if (std::ranges::any_of(some, &Sample::has_waker)) {
      PutWakers(payload, some);
      chunks_.Add(ChunkKind::kWakers, payload.bytes());
      payload.Clear();
    }
    PutSamples(payload, some);
    chunks_.Add(ChunkKind::kSamples, payload.bytes());
  }
  samples_.clear();
}

absl::Status RawWriter::WriteOut() {
  ASSIGN_OR_RETURN(const std::string bytes, chunks_.Take());
  if (status_.ok()) status_ = sink_.Write(bytes);
  return status_;
}

absl::Status WriteRawProfile(const Profile& profile, ByteSink& sink) {
  RawWriter writer(sink);
  size_t added = 0;
  for (const Sample& sample : profile.samples) {
    writer.AddSample(sample);
    if (++added % kSamplesPerChunk == 0) RETURN_IF_ERROR(writer.Flush(profile));
  }
  return writer.Finish(profile);
}

}  // namespace cairn
