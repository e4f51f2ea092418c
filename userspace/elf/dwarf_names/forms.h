#ifndef CAIRN_USERSPACE_ELF_DWARF_NAMES_FORMS_H_
#define CAIRN_USERSPACE_ELF_DWARF_NAMES_FORMS_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "userspace/base/byte_reader.h"
#include "userspace/elf/section_reader.h"

namespace cairn::dwarf {

struct Encoding {
  uint16_t version = 0;
  uint8_t address_size = 0;
  uint8_t offset_size = 4;

  bool operator==(const Encoding&) const = default;
};

// An attribute's value as it is stored. What it means depends on `form`.
struct Value {
  uint64_t form = 0;
  uint64_t number = 0;
  absl::string_view text;  // Of DW_FORM_string.
};

// A little-endian number of up to 8 bytes.
uint64_t ReadNumber(ByteReader& reader, uint8_t size);

// Nothing if the size depends on the value.
std::optional<uint8_t> FixedSize(uint64_t form, Encoding encoding);
// An unknown form fails the reader.
Value ReadValue(ByteReader& reader, uint64_t form, Encoding encoding);

// One of a section's length-prefixed pieces.
struct Extent {
  uint64_t begin;  // After the length.
  uint64_t end;
  uint8_t offset_size;
};

// Nothing unless it lies within the section and is not empty.
std::optional<Extent> ReadExtent(SectionReader& section, uint64_t offset);

// Whether the linker left this address for code that it dropped.
inline bool IsTombstone(uint64_t address, Encoding encoding) {
  const uint64_t highest = encoding.address_size == 8 ? UINT64_MAX : UINT32_MAX;
  return address == 0 || address >= highest - 1;
}

}  // namespace cairn::dwarf

#endif  // CAIRN_USERSPACE_ELF_DWARF_NAMES_FORMS_H_
