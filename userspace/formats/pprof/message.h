#ifndef CAIRN_USERSPACE_FORMATS_PPROF_MESSAGE_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_MESSAGE_H_

// Reading profile.proto's messages. Damage throws protozero::exception.

#include <array>
#include <cstdint>
#include <protozero/pbf_reader.hpp>

#include "absl/strings/string_view.h"

namespace cairn::pprof {

// Calls `on_number(field, uint64_t)` or `on_bytes(field, absl::string_view)`
// for each field of `message`.
template <typename OnNumber, typename OnBytes>
void ForEachField(absl::string_view message, OnNumber on_number,
                  OnBytes on_bytes) {
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next()) {
    const uint32_t field = reader.tag();
    if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      on_number(field, reader.get_uint64());
    } else if (reader.wire_type() ==
               protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view bytes = reader.get_view();
      on_bytes(field, absl::string_view(bytes.data(), bytes.size()));
    } else {
      reader.skip();
    }
  }
}

// A message's numbers by field; 0 for those that it lacks.
using Numbers = std::array<uint64_t, 16>;

template <typename OnBytes>
Numbers NumbersOf(absl::string_view message, OnBytes on_bytes) {
  Numbers numbers{};
  ForEachField(
      message,
      [&](uint32_t field, uint64_t number) {
        if (field < numbers.size()) numbers[field] = number;
      },
      on_bytes);
  return numbers;
}

inline Numbers NumbersOf(absl::string_view message) {
  return NumbersOf(message, [](uint32_t, absl::string_view) {});
}

}  // namespace cairn::pprof

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_MESSAGE_H_
