// A JIT that runs `first` and then, at the same address, `second` for twice as
// long. The argument says how it tells a profiler: "dump", "map" or "exit".
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// Counts its argument down to zero.
#ifdef __aarch64__
static const uint32_t kCode[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#else
static const uint8_t kCode[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#endif

static FILE* Open(const char* pattern) {
  char path[64];
  snprintf(path, sizeof(path), pattern, getpid());
  FILE* file = fopen(path, "w+");
  setvbuf(file, NULL, _IONBF, 0);
  return file;
}

static FILE* StartDump(void) {
  FILE* dump = Open("/tmp/jit-%d.dump");
  const uint32_t header[10] = {0x4a695444, 1, sizeof(header), 0, 0, getpid()};
  fwrite(header, sizeof(header), 1, dump);
  const void* marker =
      mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
  return marker == MAP_FAILED ? NULL : dump;
}

static void AddToDump(FILE* dump, void* code, const char* name) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const uint64_t size = 56 + strlen(name) + 1 + sizeof(kCode);
  const uint64_t record[7] = {
      size << 32,      now.tv_sec * 1000000000ULL + now.tv_nsec,
      getpid(),        (uintptr_t)code,
      (uintptr_t)code, sizeof(kCode)};
  fwrite(record, sizeof(record), 1, dump);
  fwrite(name, strlen(name) + 1, 1, dump);
  fwrite(kCode, sizeof(kCode), 1, dump);
}

int main(int argc, char** argv) {
  const char* mode = argv[argc - 1];
  char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, kCode, sizeof(kCode));
  __builtin___clear_cache(code, code + sizeof(kCode));
  FILE* dump = strcmp(mode, "dump") == 0 ? StartDump() : NULL;
  FILE* map = strcmp(mode, "map") == 0 ? Open("/tmp/perf-%d.map") : NULL;
  for (int phase = 0; phase < 2; ++phase) {
    const char* name = phase == 0 ? "first" : "second";
    if (dump) AddToDump(dump, code, name);
    if (map) fprintf(map, "%p %zx %s\n", code, sizeof(kCode), name);
    while (clock() < CLOCKS_PER_SEC * (phase == 0 ? 0.2 : 0.6)) {
      ((void (*)(long))code)(1000000);
    }
  }
  if (strcmp(mode, "exit") == 0) {
    fprintf(Open("/tmp/perf-%d.map"), "%p %zx only\n", code, sizeof(kCode));
  }
  return 0;
}
