// The input is all of a virtual machine's memory. Stacks in it are walked as
// BPF would, and their frames are named.

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "bpf/runtimes/vm_list.h"
#include "userspace/runtimes/hotspot/compiled_code.h"
#include "userspace/runtimes/hotspot/methods.h"
#include "userspace/runtimes/v8/engine.h"
#include "userspace/runtimes/v8/maglev.h"

namespace {

constexpr uint64_t kImageStart = 1 << 20;
constexpr uint64_t kImageWords = 1024;
constexpr uint64_t kMapCount = 16;

class VmImage : public cairn::ProcView {
 public:
  // It begins with one of V8's maps for each small type and for those past 127.
  explicit VmImage(FuzzedDataProvider& input) : ProcView("") {
    for (uint64_t i = 0; i < kMapCount; ++i) {
      words_.insert(words_.end(),
                    {kImageStart + 1, (i < 6 ? i : 122 + i) << 32});
    }
    while (words_.size() < kImageWords) {
      const uint64_t value = input.ConsumeIntegral<uint8_t>();
      const uint64_t choices[] = {value,
                                  value << 32,
                                  kImageStart + 32 * value,
                                  kImageStart + 32 * value + 1,
                                  kImageStart + 16 * (value % kMapCount) + 1,
                                  value * 0x0101010101010101};
      words_.push_back(input.PickValueInArray(choices));
    }
  }

  std::optional<size_t> ReadMemory(uint32_t /*tid*/, uint64_t address, void* to,
                                   size_t size) const override {
    const uint64_t offset = address - kImageStart;
    if (offset >= 8 * kImageWords) return 0;
    size = std::min(size, 8 * kImageWords - offset);
    std::memcpy(to, reinterpret_cast<const char*>(words_.data()) + offset,
                size);
    return size;
  }

 private:
  std::vector<uint64_t> words_;
};

std::vector<std::pair<cairn_vm_frame, cairn::NativeFrame>> WalkImage(
    cairn_walk walk, cairn::NativeVmWalk& vm) {
  const auto read = [&](uint64_t address, uint64_t* word) {
    return vm.memory.Read(address, word, sizeof(*word));
  };
  vm.read_stack.emplace(read);
  cairn_begin_vm_walk(&vm);
  std::vector<std::pair<cairn_vm_frame, cairn::NativeFrame>> frames;
  for (uint64_t steps = 0;; ++steps) {
    // Each step must go up the stack.
    if (steps > kImageWords + 1) abort();
    const int stop = cairn_step_vm(&walk, &vm);
    if (vm.has_frame) frames.emplace_back(vm.frame, cairn::NativeFrame(vm.pc));
    if (stop != CAIRN_VM_STEPPED) break;
  }
  vm.read_stack.reset();
  return frames;
}

void ReadAsV8(const cairn_walk& walk, cairn::NativeVmWalk& vm) {
  const auto layout = std::make_shared<cairn::v8::Layout>(
      cairn::v8::Layout{{0, 8, 8, 16, 28, 32, 16},
                        {128, 129, 130, 131, 132, 133, 134, 134, 135, 135, 135},
                        24,
                        24,
                        32,
                        8,
                        16,
                        24,
                        0,
                        1,
                        2,
                        32,
                        std::string(48, 2)});
  vm.vm.runtime = CAIRN_RUNTIME_V8;
  vm.vm.v8 = layout->walked;
  cairn::v8::Engine engine(layout, nullptr);
  std::vector<cairn::VmCall> calls;
  for (const auto& [frame, native] : WalkImage(walk, vm)) {
    engine.Name(frame, native, vm, calls);
  }
}

void ReadAsHotSpot(const cairn_walk& walk, cairn::NativeVmWalk& vm) {
  const cairn::hotspot::Layout layout{
      .walked = {.heaps = {{kImageStart, 4096}},
                 .segment_maps = {kImageStart + 256},
                 .interpreter = {kImageStart + 4096, 4096},
                 .segment_bits = 5,
                 .has_compact_blobs = walk.interrupted,
                 .block_size = 16,
                 .nmethod_size = 96,
                 .const_method_size = 32,
                 .block_used = 8,
                 .blob_size = 16,
                 .header_size = 24,
                 .frame_size = 32,
                 .code_start = 40,
                 .const_method = 8,
                 .pool = 8,
                 .name_index = 16},
      .excluded_bytes = walk.interrupted,
      .method = 48,
      .pcs_offset = 56,
      .pcs_end_offset = 64,
      .scopes_start = 72,
      .immutable_data = 72,
      .method_words = 16,
      .method_flags = 24,
      .symbol_text = 8};
  vm.vm.runtime = CAIRN_RUNTIME_HOTSPOT;
  vm.vm.hotspot = layout.walked;
  WalkImage(walk, vm);
  cairn::hotspot::ReadMethod(layout, vm.memory, walk.fp);
  hotspot_read_blob(&vm, walk.sp);
  std::vector<cairn::hotspot::Scope> scopes;
  const cairn::hotspot::CompiledCode code(layout, vm);
  code.ScopesAt(layout, code.EntryAhead(walk.pc, vm.memory).value_or(walk.pc),
                scopes);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  cairn::v8::DecodePositions(bytes);
  cairn::v8::DecodeTranslation(bytes, size / 2);
  cairn::v8::BytecodeOffsetOf(size, bytes, bytes, bytes);

  FuzzedDataProvider input(data, size);
  const auto inside = [&] {
    return kImageStart + 32ULL * input.ConsumeIntegral<uint8_t>();
  };
  const cairn_walk walk{.pc = inside(),
                        .sp = inside(),
                        .fp = inside(),
                        .interrupted = input.ConsumeBool()};
  const VmImage image(input);
  const auto vm = std::make_unique<cairn::NativeVmWalk>(
      cairn::NativeVmWalk{{}, cairn::ProcessMemory({.proc = image}, 1)});
  vm->memory.Open(1);
  vm->vm.ranges[vm->vm.range_count++] = {kImageStart, 8 * kImageWords};
  ReadAsV8(walk, *vm);
  ReadAsHotSpot(walk, *vm);
  return 0;
}
