// Calls through a chain of libraries, and there writes its own registers, stack
// and mappings to standard output: a fixture for the replay tests.
//
// Usage: snapshot CHAIN...
// A chain is paths with commas between. Libraries stay loaded, except that the
// word "unload" in place of a chain closes them all.

#include "tests/workloads/replay/snapshot.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#define PAGE 4096
#define MOST_LIBRARIES 32768  // Each use of one counts.

static uint64_t stack_end;
static char stack[256 << 10];
static char maps[1 << 20];

static void take_snapshot(const struct step* next) {
  (void)next;
  ucontext_t context;
  getcontext(&context);
  const mcontext_t* saved = &context.uc_mcontext;
#ifdef __x86_64__
  struct snapshot_head head = {.pc = saved->gregs[REG_RIP],
                               .sp = saved->gregs[REG_RSP],
                               .fp = saved->gregs[REG_RBP]};
#else
  struct snapshot_head head = {
      .pc = saved->pc, .sp = saved->sp, .fp = saved->regs[29]};
#endif
  head.stack_start = head.sp / PAGE * PAGE;
  head.stack_size = stack_end - head.stack_start;
  if (head.stack_size > sizeof(stack)) errx(1, "the stack is too deep");
  memcpy(stack, (const void*)head.stack_start, head.stack_size);
  FILE* file = fopen("/proc/self/maps", "r");
  if (!file) err(1, "/proc/self/maps");
  head.maps_size = fread(maps, 1, sizeof(maps), file);
  fclose(file);
  fwrite(&head, sizeof(head), 1, stdout);
  fwrite(stack, 1, head.stack_size, stdout);
  fwrite(maps, 1, head.maps_size, stdout);
}

int main(int argc, char** argv) {
  static void* libraries[MOST_LIBRARIES];
  static struct step steps[MOST_LIBRARIES + 1];
  int loaded = 0;
  stack_end = ((uint64_t)argv / PAGE + 1) * PAGE;
  for (int i = 1; i < argc; ++i) {
    if (strcmp(argv[i], "unload") == 0) {
      while (loaded > 0) dlclose(libraries[--loaded]);
      continue;
    }
    struct step* step = steps;
    for (char* path = strtok(argv[i], ","); path; path = strtok(NULL, ",")) {
      if (loaded == MOST_LIBRARIES) errx(1, "too many libraries");
      void* library = libraries[loaded++] = dlopen(path, RTLD_NOW);
      if (!library) errx(1, "%s", dlerror());
      *(void**)&step++->call = dlsym(library, "hop");
    }
    step->call = take_snapshot;
    steps[0].call(steps + 1);
  }
  return 0;
}
