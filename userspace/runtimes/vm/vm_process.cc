#include "userspace/runtimes/vm/vm_process.h"

#include <utility>

#include "bpf/runtimes/vm_list.h"
#include "userspace/runtimes/vm/native_vm_walk.h"

namespace cairn {

using Naming = VirtualMachine::Naming;

VmProcess::VmProcess(Host host, const SampledTask& task,
                     const LoadedRuntime& code, Refuse refuse)
    : clock_(host.clock),
      module_path_(code.runtime->module_path()),
      machine_(code.build->attach(code)),
      walk_(std::make_unique<NativeVmWalk>(
          NativeVmWalk{{}, ProcessMemory(host, task.pid)})),
      refuse_(std::move(refuse)) {
  walk_->vm.address_space = task.address_space;
  walk_->vm.runtime = code.runtime->id();
}

VmProcess::~VmProcess() = default;

const cairn_vm& VmProcess::taught() const { return walk_->vm; }

bool VmProcess::Claims(uint32_t tid, const VmPlace& place) {
  const auto is_known = [&] {
    return cairn_vm_find_range(walk_.get(), place.address.value()) != 0;
  };
  if (is_refused_) return false;
  if (is_known()) return true;
  walk_->memory.Open(tid);
  if (const absl::Status status = machine_->Claim(place, *walk_);
      !status.ok()) {
    is_refused_ = true;
    refuse_(std::string(status.message()));
  }
  return is_known();
}

bool VmProcess::Revise(const AddressSpace& memory) {
  return machine_->Revise(memory, walk_->vm);
}

void VmProcess::BeginWalk(uint32_t tid) {
  walk_->memory.Open(tid);
  cairn_begin_vm_walk(walk_.get());
}

VmProcess::Stepped VmProcess::Step(
    cairn_walk& walk, absl::FunctionRef<bool(uint64_t, uint64_t*)> read_stack) {
  const bool is_exact = walk.interrupted != 0;
  walk_->read_stack.emplace(read_stack);
  const int stop = cairn_step_vm(&walk, walk_.get());
  walk_->read_stack.reset();
  return {is_exact ? NativeFrame::At(walk_->pc) : NativeFrame(walk_->pc),
          walk_->has_frame ? std::optional(walk_->frame) : std::nullopt,
          static_cast<cairn_stop_reason>(stop)};
}

void VmProcess::DistrustIfLate(int64_t sample_ns,
                               absl::Span<const NativeFrame> native,
                               absl::Span<cairn_vm_frame> frames) {
  // Too short for a function to end, be collected, and have its place taken.
  constexpr int64_t kPromptNs = 10'000'000;
  if (clock_.Now() - sample_ns <= kPromptNs) return;
  walk_->memory.Close();
  for (cairn_vm_frame& frame : frames) {
    if (NameOne(frame, native) == Naming::kFailed) frame.check = 0;
  }
}

Naming VmProcess::NameOne(const cairn_vm_frame& frame,
                          absl::Span<const NativeFrame> native) {
  calls_.clear();
  // The native stack may have been cut short since.
  if (frame.native_frame >= native.size()) return Naming::kWhole;
  return machine_->Name(frame, native[frame.native_frame], *walk_, calls_);
}

std::optional<Counter> VmProcess::Name(uint32_t tid,
                                       absl::Span<const cairn_vm_frame> frames,
                                       NativeStack native,
                                       std::vector<RuntimeFrame>& named) {
  constexpr size_t kMostBytesKept = 16 << 20;
  if (machine_->bytes_kept() > kMostBytesKept) machine_->ForgetNames();
  walk_->memory.Open(tid);
  named.clear();
  bool has_unnamed = false;
  bool lacks_inlined = false;
  for (const cairn_vm_frame& frame : frames) {
    const Naming naming = NameOne(frame, native.frames);
    if (naming == Naming::kFailed) calls_.assign(1, {nullptr});
    lacks_inlined |= naming == Naming::kWithoutInlined;
    for (const auto& [function, line] : calls_) {
      has_unnamed |= function == nullptr;
      named.push_back(function == nullptr
                          ? RuntimeFrame{.runtime = module_path_,
                                         .function = "[unknown]",
                                         .native_frame = frame.native_frame}
                          : RuntimeFrame{module_path_, function->name,
                                         function->file, function->first_line,
                                         line, frame.native_frame,
                                         function->id});
    }
  }
  if (named.empty()) return std::nullopt;
  if (native.is_truncated) return Counter::kLanguageTruncated;
  if (!native.is_complete) return Counter::kLanguageIncomplete;
  if (has_unnamed) return Counter::kLanguageUnnamed;
  return lacks_inlined ? Counter::kLanguageMended : Counter::kLanguageWhole;
}

void VmProcess::ReadAhead(uint32_t tid, absl::Span<const cairn_vm_frame> frames,
                          absl::Span<const NativeFrame> native) {
  std::vector<RuntimeFrame> unused;
  Name(tid, frames, {native}, unused);
}

}  // namespace cairn
