#ifndef CAIRN_INCLUDE_CAIRN_VM_H_
#define CAIRN_INCLUDE_CAIRN_VM_H_

// What BPF and userspace share about virtual machines: runtimes that compile to
// machine code, whose frames lie on the native stack. See docs/runtimes.md.

#include "cairn/layout.h"

// A native frame that runs a function of the language.
struct cairn_vm_frame {
  uint64_t object;  // In the process; the function's names are found from it.
  // A hash of what told that object from any other when the sample was taken.
  // Names that are read later count only if it still gives this. 0 for never.
  uint32_t check;
  uint16_t position;      // The runtime's own, such as a bytecode offset.
  uint16_t native_frame;  // Counted from the leaf.
};
CAIRN_ASSERT_SIZE(cairn_vm_frame, 16);

#define CAIRN_NO_POSITION 0xffff

struct cairn_code_range {
  uint64_t start;
  uint64_t size;
};

#define CAIRN_CODE_HEAPS 3

struct cairn_hotspot {
  struct cairn_code_range heaps[CAIRN_CODE_HEAPS];
  uint64_t segment_maps[CAIRN_CODE_HEAPS];
  struct cairn_code_range interpreter;
  uint64_t call_stub_return;
  uint64_t symbol_identity_mask;  // Of its first word.
  uint16_t segment_bits;
  // Otherwise code_start and the handlers are addresses, and frame_complete has
  // 32 bits rather than 16.
  uint16_t has_compact_blobs;
  // Sizes of C++ classes.
  uint16_t block_size, nmethod_size, const_method_size, pool_size;
  // Offsets in a HeapBlock.
  uint16_t block_length, block_used;
  // In the CodeBlob or nmethod that follows it, counted from the block too.
  uint16_t blob_size, blob_name, header_size, frame_size, frame_complete;
  uint16_t code_start, compile_id, deopt_handler, deopt_mh_handler, original_pc;
  // In a Method, ConstMethod, ConstantPool and Klass.
  uint16_t const_method, pool, name_index, pool_holder, class_name;
  uint16_t padding;
};
CAIRN_ASSERT_SIZE(cairn_hotspot, 152);

struct cairn_v8 {
  // A bit for each range that holds the builtins, not compiled functions.
  uint32_t builtin_ranges;
  uint16_t shared_info;                   // In a JSFunction.
  uint16_t bytecode, script, literal_id;  // In a SharedFunctionInfo.
  uint16_t script_id;
  uint16_t bytecode_start;  // In a BytecodeArray.
};
CAIRN_ASSERT_SIZE(cairn_v8, 16);

#define CAIRN_VM_RANGES 32
#define CAIRN_VMS 512

// What userspace has taught BPF of a process's virtual machine, by PID.
struct cairn_vm {
  uint64_t address_space;  // See cairn_sample_head.
  uint32_t runtime;
  uint32_t range_count;
  struct cairn_code_range ranges[CAIRN_VM_RANGES];  // Its code.
  union {
    struct cairn_hotspot hotspot;
    struct cairn_v8 v8;
  };
};
CAIRN_ASSERT(sizeof(struct cairn_vm) == 680);

#define CAIRN_VM_WINDOW 1024
#define CAIRN_VM_OBJECT 512
// The code about an interrupted instruction.
#define CAIRN_CODE_BEFORE 32
#define CAIRN_CODE_AFTER 72
#define CAIRN_VM_RECENT_BITS 4
#define CAIRN_VM_RECENT (1 << CAIRN_VM_RECENT_BITS)
#define CAIRN_VM_HINT_BITS 9

// What a walk has read at an address. Nothing that a thread's stack leads to
// can change during one walk, so recursion costs no further reads.
struct cairn_vm_recent {
  uint64_t address;
  uint64_t values[3];
};

// What a walk knows of the blob of HotSpot's code that it is in.
struct cairn_code_blob {
  uint64_t block;
  struct cairn_code_range code;
  uint64_t deopt_handlers[2];
  uint32_t check;
  int32_t frame_size;      // In bytes.
  int32_t frame_complete;  // The code's offset after its prologue.
  int32_t original_pc;     // In the frame, once that is deoptimized.
  uint64_t name;
  uint64_t is_method;
};

// The state of a walk through a virtual machine's frames.
struct cairn_vm_walk {
  struct cairn_vm vm;
  uint32_t frame_count;
  uint8_t is_loaded;  // BPF has looked for this sample's `vm`.
  uint8_t is_in_vm;   // The walk stands in its code.
  uint8_t has_frame;
  uint8_t left_stub;  // The last frame was not a method's.
  // Of the frame that the last step left.
  uint64_t pc;
  struct cairn_vm_frame frame;

  struct cairn_code_range recent_range;
  uint32_t recent_range_bit;
  struct cairn_code_blob blob;
  struct cairn_vm_recent recent_functions[CAIRN_VM_RECENT];
  struct cairn_vm_recent recent_code[CAIRN_VM_RECENT];
  struct cairn_vm_recent recent_owner;  // A class or a script.

  uint64_t window_start;
  uint64_t window_size;
  uint64_t window[CAIRN_VM_WINDOW / 8];
  uint64_t object[CAIRN_VM_OBJECT / 8];
  uint64_t code[16];
  // These alone outlast a walk: where a blob was, by an address in it.
  uint64_t hints[1 << CAIRN_VM_HINT_BITS];
};

#endif  // CAIRN_INCLUDE_CAIRN_VM_H_
