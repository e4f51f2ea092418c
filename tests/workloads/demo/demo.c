// A program whose time divides in known shares:
//
//   main
//     parse            20%
//     compute          50%
//       multiply       30%
//       add            20%
//     render           30%
//       draw           30%
//
// Usage: demo [CPU_SECONDS]

#include <stdlib.h>

#include "tests/workloads/spin.h"

FRAME void parse(long tenth) { SPIN(2 * tenth); }
FRAME void multiply(long tenth) { SPIN(3 * tenth); }
FRAME void add(long tenth) { SPIN(2 * tenth); }
FRAME void draw(long tenth) { SPIN(3 * tenth); }

FRAME void compute(long tenth) {
  multiply(tenth);
  add(tenth);
}

FRAME void render(long tenth) { draw(tenth); }

int main(int argc, char** argv) {
  FOR_CPU_SECONDS(argc > 1 ? atof(argv[1]) : 3, {
    // Rounds of varied length cannot fall in step with the sampling.
    const long tenth = 400000 + rand() % 400000;
    parse(tenth);
    compute(tenth);
    render(tenth);
  });
  return 0;
}
