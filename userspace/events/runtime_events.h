#ifndef CAIRN_USERSPACE_EVENTS_RUNTIME_EVENTS_H_
#define CAIRN_USERSPACE_EVENTS_RUNTIME_EVENTS_H_

// What the walker of language runtimes reports. Sizes have been checked, but
// all contents come from a process, which may have forged them.

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "cairn/runtime.h"
#include "cairn/vm.h"

namespace cairn {

// A runtime's frames before they have names.
struct RuntimeStack {
  cairn_runtime_stack head{};  // All zeros if the thread was not searched.
  absl::Span<const cairn_runtime_frame> frames;  // Leaf first.
  // With frames, the low half of each native frame's stack pointer.
  absl::Span<const uint32_t> stack_pointers;
  // In place of those two, for a virtual machine. Leaf first.
  absl::Span<const cairn_vm_frame> vm_frames;
};

// What the key of a frame stands for, in the runtime's own encodings.
struct Definition {
  struct Part {
    absl::string_view bytes;
    uint8_t character_size = 1;  // 1, 2 or 4.
    bool is_cut = false;
  };

  uint32_t pid = 0;
  uint64_t address_space = 0;  // See SampledTask.
  uint8_t runtime = 0;
  uint8_t variant = 0;
  uint8_t traits = 0;
  uint64_t key = 0;
  int32_t first_line = 0;
  // See cairn_source.
  Part owner;
  Part name;
  Part file;
  Part lines;
  uint64_t absent_name = 0;  // All that counts if there is no key.
};

// Both point into the bytes, which are 8-byte aligned. There is no result if
// those are anything else.
std::optional<Definition> DecodeDefinition(absl::string_view record);
std::optional<RuntimeStack> DecodeRuntimeStack(absl::string_view bytes,
                                               size_t native_frames);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_EVENTS_RUNTIME_EVENTS_H_
