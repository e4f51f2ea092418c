#ifndef CAIRN_USERSPACE_EVENTS_FRAMES_H_
#define CAIRN_USERSPACE_EVENTS_FRAMES_H_

// The three kinds of frame that a sample can have.

#include <cstdint>

#include "absl/strings/string_view.h"
#include "cairn/walk.h"
#include "userspace/base/strong_int.h"

namespace cairn {

// Machine code of a process. It has the size of the walker's word, so a
// record's frames are used where they lie.
class NativeFrame {
 public:
  // From a word as the walker gives it; see CAIRN_FRAME_EXACT.
  explicit NativeFrame(uint64_t word) : word_(word) {}
  // Where a thread was interrupted.
  static NativeFrame At(uint64_t address) {
    return NativeFrame(address | CAIRN_FRAME_EXACT);
  }

  RuntimeAddress address() const {
    return RuntimeAddress(word_ & ~CAIRN_FRAME_EXACT);
  }
  bool is_return_address() const { return (word_ & CAIRN_FRAME_EXACT) == 0; }
  // An address in the frame's own instruction: for a return address, the call.
  RuntimeAddress code() const { return address() - is_return_address(); }

  bool operator==(const NativeFrame&) const = default;

 private:
  uint64_t word_;
};

// An address in the kernel, as its own unwinder gives it.
using KernelFrame = StrongInt<struct KernelFrameTag, uint64_t>;

// A function that a language runtime was running. It has no address.
struct RuntimeFrame {
  absl::string_view runtime;  // Such as "[python]"; it is the module's path.
  absl::string_view function;
  absl::string_view file;
  uint32_t declaration_line = 0;
  uint32_t line = 0;
  // The native frame that was running it, such as the interpreter's loop,
  // counted from the leaf.
  uint32_t native_frame = 0;
  // If not 0, frames with this number are of one function.
  uint64_t function_id = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_EVENTS_FRAMES_H_
