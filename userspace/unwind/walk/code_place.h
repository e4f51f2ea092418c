#ifndef CAIRN_USERSPACE_UNWIND_WALK_CODE_PLACE_H_
#define CAIRN_USERSPACE_UNWIND_WALK_CODE_PLACE_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "userspace/events/frames.h"
#include "userspace/process/process_tracker.h"

namespace cairn {

// Where a frame's code is. It holds until its process's mappings change.
struct CodePlace {
  const Mapping& mapping;
  const std::shared_ptr<Binary>& binary;
  RuntimeAddress address;
  bool is_call;  // `address` is the byte before a return address.
  uint32_t tid;  // A thread of the process.

  bool is_generated() const { return binary->module.kind == ModuleKind::kJit; }
  FileOffset offset() const { return mapping.OffsetOf(address); }
};

// Nothing if the frame lies outside the code.
inline std::optional<CodePlace> LocateFrame(ProcessTracker& processes,
                                            Process& process, uint32_t tid,
                                            NativeFrame frame) {
  const RuntimeAddress address = frame.code();
  const Mapping* mapping = process.memory.Find(address);
  if (mapping == nullptr) return std::nullopt;
  return CodePlace{*mapping, processes.BinaryOf(process, tid, *mapping),
                   address, frame.is_return_address(), tid};
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_WALK_CODE_PLACE_H_
