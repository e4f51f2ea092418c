// Runs a copy of PROGRAM that is in no file system.
//
// Usage: memfd_exec PROGRAM ARGUMENT...

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const int copy = memfd_create("copy", MFD_CLOEXEC);
  sendfile(copy, open(argv[1], O_RDONLY), NULL, 1 << 30);
  fexecve(copy, argv + 1, environ);
  return 1;
}
