// Two functions with one name. The first takes three times as long.

#include "tests/workloads/spin.h"

namespace shop {

FRAME void Work(int steps) {
  SPIN(steps);  // of an int
}

FRAME void Work(double steps) {
  SPIN(static_cast<long>(steps));  // of a double
}

}  // namespace shop

int main() {
  FOR_CPU_SECONDS(0.4, (shop::Work(300000), shop::Work(100000.0)));
  return 0;
}
