// embedder LIBRARY ARGUMENT...: works for a while with no interpreter, then
// loads one and runs it on the arguments.

#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

int main(int argc, char** argv) {
  while (clock() < CLOCKS_PER_SEC / 2) continue;
  void* library = argc < 2 ? NULL : dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
  if (library == NULL) {
    fprintf(stderr, "embedder: %s\n", dlerror());
    return 1;
  }
  int (*run)(int, char**) =
      (int (*)(int, char**))dlsym(library, "Py_BytesMain");
  return run(argc - 1, argv + 1);
}
