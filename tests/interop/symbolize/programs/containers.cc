// Deep inlining, templates, lambdas, private names and cold paths.
#include <algorithm>
#include <map>
#include <vector>

namespace shop {
namespace {

struct Basket {
  __attribute__((always_inline)) int Total() const {
    int total = 0;
    for (const auto& [item, price] : prices) total += item * price;
    return total;
  }
  std::map<int, int> prices;
};

}  // namespace

__attribute__((noinline)) int Checkout(std::vector<int> items) {
  std::sort(items.begin(), items.end(), [](int a, int b) { return a > b; });
  Basket basket;
  for (const int item : items) basket.prices[item] += items.at(item);
  return basket.Total();
}

// The linker drops this, and leaves its DWARF at address 0.
int Unused(std::vector<int>& items) {
  std::sort(items.begin(), items.end());
  return Checkout(items);
}

}  // namespace shop

int main(int argc, char**) { return shop::Checkout(std::vector<int>(argc)); }
