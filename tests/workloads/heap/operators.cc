// Uses each form of new and delete, and leaves operator new by an exception and
// by longjmp. It prints "survived" at the end.

#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "tests/workloads/spin.h"

// Each by_ function asks for this many blocks of this size, and leaves every
// fourth.
constexpr int kBlocks = 200;
constexpr size_t kSize = 4096;
constexpr std::align_val_t kAligned{64};

static void* volatile last_block;
static const volatile size_t kTooMuch = PTRDIFF_MAX / 2;
static std::jmp_buf way_out;

#define BY(name, make, release)         \
  extern "C" FRAME void by_##name() {   \
    for (int i = 0; i < kBlocks; ++i) { \
      void* block = (make);             \
      last_block = block;               \
      if (i % 4 != 0) (release);        \
    }                                   \
  }

BY(new, operator new(kSize), operator delete(block))
BY(sized, operator new(kSize), operator delete(block, kSize))
BY(array, operator new[](kSize), operator delete[](block))
BY(nothrow, operator new(kSize, std::nothrow),
            operator delete(block, std::nothrow))
BY(aligned, operator new(kSize, kAligned),
            operator delete(block, kSize, kAligned))

// Far larger than an allocator's fast path serves.
extern "C" FRAME void leak_huge() { last_block = operator new(kSize << 12); }

extern "C" FRAME void fail_by_throwing() {
  for (int i = 0; i < 20; ++i) {
    try {
      last_block = i % 2 == 0 ? operator new(kTooMuch)
                              : operator new[](kTooMuch, kAligned);
      abort();
    } catch (const std::bad_alloc&) {
      if (operator new(kTooMuch, std::nothrow) != nullptr) abort();
    }
  }
}

extern "C" FRAME void fail_by_jumping() {
  std::set_new_handler([] { std::longjmp(way_out, 1); });
  for (volatile int i = 0; i < 20; i = i + 1) {
    if (setjmp(way_out) != 0) continue;
    last_block = i % 2 == 0 ? operator new(kTooMuch)
                            : operator new(kTooMuch, std::nothrow);
    abort();
  }
  std::set_new_handler(nullptr);
}

// Deeper in the stack than the calls that never returned.
extern "C" FRAME void afterwards() {
  volatile char room[4096];
  room[0] = 0;
  by_new();
  by_sized();
  by_array();
  by_nothrow();
  by_aligned();
  leak_huge();
}

int main() {
  fail_by_throwing();
  fail_by_jumping();
  afterwards();
  puts("survived");
}
