#include "userspace/elf/dwarf_names/forms.h"

#include <dwarf.h>

#include <algorithm>
#include <cstring>

namespace cairn::dwarf {

uint64_t ReadNumber(ByteReader& reader, uint8_t size) {
  const absl::string_view bytes = reader.Bytes(size);
  uint64_t number = 0;
  if (!bytes.empty()) {
    std::memcpy(&number, bytes.data(), std::min(bytes.size(), sizeof(number)));
  }
  return number;
}

std::optional<uint8_t> FixedSize(uint64_t form, Encoding encoding) {
  switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
      return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
      return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
      return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
      return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
      return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
      return 8;
    case DW_FORM_data16:
      return 16;
    case DW_FORM_addr:
      return encoding.address_size;
    case DW_FORM_ref_addr:
      return encoding.version == 2 ? encoding.address_size
                                   : encoding.offset_size;
    case DW_FORM_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_line_strp:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
      return encoding.offset_size;
    default:
      return std::nullopt;
  }
}

Value ReadValue(ByteReader& reader, uint64_t form, Encoding encoding) {
  if (form == DW_FORM_indirect) form = reader.Uleb128();
  if (const std::optional<uint8_t> size = FixedSize(form, encoding)) {
    return {form, ReadNumber(reader, *size)};
  }
  switch (form) {
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
      return {form, reader.Uleb128()};
    case DW_FORM_sdata:
      return {form, static_cast<uint64_t>(reader.Sleb128())};
    case DW_FORM_string:
      return {form, 0, reader.CString()};
    case DW_FORM_block:
    case DW_FORM_exprloc:
      reader.Skip(reader.Uleb128());
      break;
    case DW_FORM_block1:
      reader.Skip(reader.U8());
      break;
    case DW_FORM_block2:
      reader.Skip(reader.U16());
      break;
    case DW_FORM_block4:
      reader.Skip(reader.U32());
      break;
    default:
      reader.Fail();
  }
  return {form};
}

std::optional<Extent> ReadExtent(SectionReader& section, uint64_t offset) {
  ByteReader reader(section.Read(offset, 12));
  uint64_t size = reader.U32();
  const bool is_64_bit = size == UINT32_MAX;
  if (is_64_bit) size = reader.U64();
  const uint64_t begin = offset + reader.position();
  if (!reader.ok() || size == 0 || size > section.size() - begin) {
    return std::nullopt;
  }
  return Extent{begin, begin + size, static_cast<uint8_t>(is_64_bit ? 8 : 4)};
}

}  // namespace cairn::dwarf
