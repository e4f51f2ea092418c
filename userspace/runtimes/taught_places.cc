#include "userspace/runtimes/taught_places.h"

#include <algorithm>
#include <vector>

#include "cairn/rule_tables.h"

namespace cairn {
namespace {

const LoadedRuntime* ToTeach(const LoadedRuntimes& loaded) {
  const auto found =
      std::ranges::find_if(loaded.mappings, [](const LoadedRuntime& code) {
        return (code.build->globals || code.build->hints) &&
               code.build->variants.any();
      });
  return found == loaded.mappings.end() ? nullptr : &*found;
}

// `shift` is added to the addresses that the file gives.
cairn_taught_place PlaceOf(const LoadedRuntime& code, uint64_t shift) {
  const RuntimeBuild& build = *code.build;
  cairn_taught_place place{.runtime = static_cast<uint8_t>(code.runtime->id()),
                           .has_globals = build.globals.has_value()};
  if (build.globals) {
    std::ranges::transform(
        *build.globals, place.numbers,
        [&](ElfAddress global) { return global.value() + shift; });
  } else if (build.hints) {
    std::ranges::copy(*build.hints, place.numbers);
  }
  while (!build.variants[place.variant]) ++place.variant;
  return place;
}

const std::vector<Segment>& SegmentsOf(const LoadedRuntime& code) {
  return code.file->binary->module.segments;
}

void Write(cairn_taught_place place, uint64_t whose, cairn_taught_place& to) {
  place.seal = cairn_seal_place(&place, whose);
  // Every CPU may be reading it, so leave it in their caches if it is there.
  if (to.seal != place.seal) to = place;
}

}  // namespace

std::optional<cairn_taught_place> PlaceInProcess(const LoadedRuntimes& loaded) {
  const LoadedRuntime* code = ToTeach(loaded);
  if (code == nullptr) return std::nullopt;
  return PlaceOf(*code, code->start.value() - code->offset.value() -
                            LastCodeOf(SegmentsOf(*code)).shift);
}

void TeachPrograms(const LoadedRuntimes& loaded, cairn_runtime_tables& tables) {
  const LoadedRuntime* code = ToTeach(loaded);
  if (code == nullptr || !code->build->globals) return;
  // As the kernel works them out when it starts a program.
  uint64_t code_start = UINT64_MAX;
  uint64_t code_end = 0;
  uint64_t data_end = 0;
  for (const Segment& segment : SegmentsOf(*code)) {
    const uint64_t start = segment.address.value();
    data_end = std::max(data_end, start + segment.size);
    if (!segment.executable) continue;
    code_start = std::min(code_start, start);
    code_end = std::max(code_end, start + segment.size);
  }
  const uint64_t shape =
      cairn_program_shape(code_end - code_start, data_end - code_start);
  Write(PlaceOf(*code, -code_start), shape,
        tables.programs[cairn_program_slot(shape)]);
}

void TeachProcess(const LoadedRuntimes& loaded, const SampledTask& task,
                  cairn_runtime_tables& tables) {
  if (const std::optional<cairn_taught_place> place = PlaceInProcess(loaded)) {
    Write(*place, cairn_process_hash(task.pid, task.address_space),
          tables.processes[task.pid % CAIRN_TAUGHT_PROCESSES]);
  }
}

}  // namespace cairn
