// Has one child, which forks every millisecond until FILE exists. Then they all
// end, and it prints how many processes there were.
//
// Usage: brood FILE

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kMostGrandchildren = 2000 };

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  if (fork() != 0) return wait(NULL) < 0;
  int gate[2];
  if (pipe(gate) != 0) return 1;
  puts("ready");
  fflush(stdout);
  int grandchildren = 0;
  for (; access(argv[1], F_OK) != 0; usleep(1000)) {
    if (grandchildren == kMostGrandchildren) continue;
    const pid_t pid = fork();
    if (pid == 0) {
      char byte = 0;
      close(gate[1]);
      _exit(read(gate[0], &byte, 1) != 0);
    }
    grandchildren += pid > 0;
  }
  close(gate[1]);
  while (wait(NULL) > 0) {
  }
  printf("%d\n", grandchildren + 2);
  return 0;
}
