// C++ functions whose arguments take more than their types' layout to find.

#include <cstdio>
#include <memory>
#include <string>

#define KEPT __attribute__((noinline))
#define USE(value) asm volatile("" : : "g"(value) : "memory")

namespace geo {

struct Shape {
  KEPT explicit Shape(int count) : sides(count) { USE(this); }
  KEPT virtual ~Shape() { USE(this); }
  int sides;
};

struct Solid : virtual Shape {
  KEPT Solid(int count, int height) : Shape(count) { USE(height); }
};

struct Pinned {
  Pinned(const Pinned&) = delete;
  explicit Pinned(int number) : id(number) {}
  int id;
};

struct MoveOnly {
  MoveOnly(MoveOnly&&) = default;
  explicit MoveOnly(int number) : id(number) {}
  int id;
};

KEPT void area(int n) { USE(n); }
KEPT void area(long n, long m) { USE(n * m); }

// NOLINTBEGIN(performance-unnecessary-value-param): that is what is tested.
KEPT std::string label(Shape shape, Pinned pinned, MoveOnly moved,
                       std::unique_ptr<int> owner, const int& seen, int last) {
  USE(&shape);
  USE(pinned.id + moved.id + *owner + seen + last);
  return "label";
}
// NOLINTEND(performance-unnecessary-value-param)

template <typename... Rest>
KEPT void several(int, Rest... rest) {
  USE((rest + ...));
}

}  // namespace geo

int main(int argc, char**) {
  geo::area(argc);
  geo::area(argc + 1L, 3L);
  const geo::Solid solid(argc + 5, 9);
  USE(&solid);
  puts(geo::label(geo::Shape(3), geo::Pinned(4), geo::MoveOnly(5),
                  std::make_unique<int>(6), argc, 8)
           .c_str());
  geo::several(0, argc + 1, argc + 2L);
}
