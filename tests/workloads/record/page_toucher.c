// Takes 1,000 page faults in touch_few and 3,000 in touch_many.

#include <sys/mman.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

#define TOUCH(pages)                                                \
  const long size = getpagesize();                                  \
  volatile char* memory = mmap(NULL, (pages) * size, PROT_WRITE,    \
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \
  madvise((void*)memory, (pages) * size, MADV_NOHUGEPAGE);          \
  for (long i = 0; i < (pages); ++i) memory[i * size] = 1

FRAME void touch_few(void) { TOUCH(1000); }
FRAME void touch_many(void) { TOUCH(3000); }

int main(void) {
  touch_few();
  touch_many();
  return 0;
}
