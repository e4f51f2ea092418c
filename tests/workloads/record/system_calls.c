// Calls getppid 100 times from ask_seldom, and 300 times from ask_often.

#include <unistd.h>

#include "tests/workloads/spin.h"

FRAME void ask_seldom(void) {
  for (int i = 0; i < 100; ++i) getppid();
}

FRAME void ask_often(void) {
  for (int i = 0; i < 300; ++i) getppid();
}

int main(void) {
  ask_seldom();
  ask_often();
  return 0;
}
