#include "userspace/trace/print/scalar_text.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace cairn {
namespace {

struct FloatLayout {
  int fraction_bits;
  int exponent_bits;
  int explicit_one_bits = 0;
};

FloatLayout LayoutOf(const ValueType& type) {
  if (type.float_format == FloatFormat::kX87) return {63, 15, 1};
  if (type.float_format == FloatFormat::kBrain) return {7, 8};
  if (type.size == 16) return {112, 15};
  if (type.size == 8) return {52, 11};
  return type.size == 4 ? FloatLayout{23, 8} : FloatLayout{10, 5};
}

absl::uint128 LowBits(absl::uint128 bits, int count) {
  return bits & ((absl::uint128(1) << count) - 1);
}

long double DecodeFloat(FloatLayout layout, absl::uint128 bits) {
  absl::uint128 fraction = LowBits(bits, layout.fraction_bits);
  bits >>= layout.fraction_bits + layout.explicit_one_bits;
  const auto exponent = static_cast<int>(LowBits(bits, layout.exponent_bits));
  const int highest = (1 << layout.exponent_bits) - 1;
  const long double sign = (bits >> layout.exponent_bits & 1) != 0 ? -1 : 1;
  if (exponent == highest) return fraction == 0 ? sign * HUGE_VALL : NAN;
  if (exponent != 0) fraction |= absl::uint128(1) << layout.fraction_bits;
  return sign *
         std::ldexp(static_cast<long double>(fraction),
                    std::max(exponent, 1) - highest / 2 - layout.fraction_bits);
}

template <typename Float>
std::string ShortestText(Float value) {
  std::array<char, 64> text;
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

}  // namespace

absl::uint128 ExtractBits(absl::string_view bytes, uint64_t bit_offset,
                          uint64_t count, bool sign_extend) {
  const auto bit = [&](uint64_t index) {
    index += bit_offset;
    return static_cast<uint8_t>(bytes[index / 8]) >> index % 8 & 1;
  };
  absl::uint128 bits =
      sign_extend && bit(count - 1) != 0 ? absl::Uint128Max() : 0;
  for (uint64_t i = count; i-- > 0;) bits = bits << 1 | bit(i);
  return bits;
}

std::string IntegerText(absl::uint128 bits, bool is_signed) {
  return is_signed ? absl::StrFormat("%d", absl::int128(bits))
                   : absl::StrFormat("%d", bits);
}

std::optional<std::string> EnumText(const ValueType& type, absl::uint128 bits) {
  if (type.enumerators.empty()) return std::nullopt;
  auto rest = static_cast<uint64_t>(LowBits(bits, 8 * type.size));
  for (const Enumerator& enumerator : type.enumerators) {
    if (enumerator.value == rest) return enumerator.name;
  }
  std::vector<absl::string_view> flags;
  for (const Enumerator& enumerator : type.enumerators) {
    if (std::popcount(enumerator.value) > 1) return std::nullopt;
    if ((rest & enumerator.value) != 0) flags.push_back(enumerator.name);
    rest &= ~enumerator.value;
  }
  if (flags.empty() || rest != 0) return std::nullopt;
  return absl::StrJoin(flags, " | ");
}

std::string FloatText(const ValueType& type, absl::uint128 bits,
                      bool as_double) {
  const long double value = DecodeFloat(LayoutOf(type), bits);
  if (type.size > 8) return ShortestText(value);
  if (type.size == 8 || as_double) {
    return ShortestText(static_cast<double>(value));
  }
  return ShortestText(static_cast<float>(value));
}

}  // namespace cairn
