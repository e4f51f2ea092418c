// Says who runs it, and then works for as many seconds as its argument gives.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) void job_work(double seconds) {
  while ((double)clock() / CLOCKS_PER_SEC < seconds) {
    for (volatile int i = 0; i < 100000; ++i) {
    }
  }
}

int main(int argc, char** argv) {
  gid_t groups[64];
  const int count = getgroups(64, groups);
  printf("uid=%u gid=%u groups=", getuid(), getgid());
  for (int i = 0; i < count; ++i) printf("%u,", groups[i]);
  printf(" home=%s\n", getenv("HOME"));
  fflush(stdout);
  job_work(argc > 1 ? strtod(argv[1], NULL) : 0);
  return 0;
}
