// Spins with a frame pointer that leads nowhere. The spinning function claims,
// in its unwind information too, that the pointer is good. x86-64 only.
//
// Usage: bad_frames garbage|unaligned|cycle|not_code|guard

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/workloads/spin.h"

// Also moves to another stack if `sp` is not null.
void spin_with_frame_pointer(uintptr_t fp, uintptr_t sp);
__asm__(
    ".globl spin_with_frame_pointer\n"
    ".type spin_with_frame_pointer, @function\n"
    "spin_with_frame_pointer: .cfi_startproc\n"
    "  mov %rbp, %r8\n"
    "  mov %rsp, %r9\n"
    "  test %rsi, %rsi\n"
    "  cmovnz %rsi, %rsp\n"
    "  mov %rdi, %rbp\n"
    "  .cfi_def_cfa %rbp, 16\n"
    "  .cfi_offset %rbp, -16\n"
    "  mov $20000000, %ecx\n"
    "1: dec %ecx\n"
    "  jnz 1b\n"
    "  mov %r8, %rbp\n"
    "  .cfi_def_cfa %r9, 8\n"
    "  .cfi_restore %rbp\n"
    "  mov %r9, %rsp\n"
    "  ret\n"
    "  .cfi_endproc\n"
    ".size spin_with_frame_pointer, . - spin_with_frame_pointer\n");

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  volatile uintptr_t record[2] = {0, (uintptr_t)__builtin_return_address(0)};
  uintptr_t fp = (uintptr_t)record;
  uintptr_t sp = 0;
  if (strcmp(argv[1], "garbage") == 0) fp = 0x7ffffffff000;
  if (strcmp(argv[1], "unaligned") == 0) fp += 3;
  if (strcmp(argv[1], "cycle") == 0) record[0] = fp;
  if (strcmp(argv[1], "not_code") == 0) record[1] = (uintptr_t)argv;
  if (strcmp(argv[1], "guard") == 0) {
    char* stack = mmap(NULL, 8192, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    mprotect(stack + 4096, 4096, PROT_NONE);
    fp = (uintptr_t)stack + 4096 - 8;  // Half of the record is in the guard.
    sp = fp - 64;
  }
  FOR_CPU_SECONDS(0.15, spin_with_frame_pointer(fp, sp));
  return 0;
}
