#include "userspace/unwind/tables/cfi_entry.h"

#include <dwarf.h>

#include <utility>

namespace cairn {
namespace {

constexpr uint32_t kLargestEntry = 4 << 20;
// Most entries fit, so that one read gets the length and the rest.
constexpr size_t kUsualEntry = 256;

// In place of a length, this marks the 64-bit form.
constexpr uint32_t kLongForm = UINT32_MAX;

// With its length field. Empty at the section's end.
std::string ReadEntry(const CfiSection& section, uint64_t offset) {
  std::string entry = section.read(offset, kUsualEntry);
  ByteReader head(entry);
  uint64_t length = head.U32();
  if (length == kLongForm) length = head.U64();
  if (length == 0 || length > kLargestEntry) return "";
  const size_t size = length + head.position();
  if (size > entry.size()) entry = section.read(offset, size);
  entry.resize(entry.size() < size ? 0 : size);
  return entry;
}

// Reads the start of the entry at `offset`. The result is the offset of its
// CIE, or nothing if it is one itself.
std::optional<uint64_t> ReadCieLink(const CfiSection& section, uint64_t offset,
                                    ByteReader& entry) {
  const bool is_long = entry.U32() == kLongForm;
  if (is_long) entry.Skip(sizeof(uint64_t));
  const uint64_t place = offset + entry.position();
  const uint64_t link = is_long ? entry.U64() : entry.U32();
  if (section.is_eh_frame) {
    return link == 0 ? std::nullopt : std::optional(place - link);
  }
  return link == (is_long ? UINT64_MAX : UINT32_MAX) ? std::nullopt
                                                     : std::optional(link);
}

uint64_t ReadEncodedValue(ByteReader& reader, uint8_t encoding) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return reader.U64();
    case DW_EH_PE_uleb128:
      return reader.Uleb128();
    case DW_EH_PE_sleb128:
      return reader.Sleb128();
    case DW_EH_PE_udata2:
      return reader.U16();
    case DW_EH_PE_sdata2:
      return reader.Read<int16_t>();
    case DW_EH_PE_udata4:
      return reader.U32();
    case DW_EH_PE_sdata4:
      return reader.Read<int32_t>();
    default:
      reader.Fail();
      return 0;
  }
}

bool ReadAugmentation(absl::string_view letters, ByteReader& entry, Cie& cie) {
  if (letters.empty()) return true;
  if (letters[0] != 'z') return false;
  cie.has_augmentation_data = true;
  ByteReader data(entry.Bytes(entry.Uleb128()));
  for (const char letter : letters.substr(1)) {
    if (letter == 'R') cie.pointer_encoding = data.U8();
    if (letter == 'L') data.Skip(1);
    if (letter == 'P') ReadEncodedValue(data, data.U8());
    if (letter == 'S') cie.is_signal_frame = true;
  }
  return data.ok();
}

std::optional<Cie> ReadCie(const CfiSection& section, uint64_t offset) {
  const std::string bytes = ReadEntry(section, offset);
  ByteReader entry(bytes);
  if (ReadCieLink(section, offset, entry)) return std::nullopt;
  const uint8_t version = entry.U8();
  if (version != 1 && version != 3 && version != 4) return std::nullopt;
  const absl::string_view augmentation = entry.CString();
  if (version == 4) entry.Skip(2);  // The sizes of addresses and segments.
  Cie cie;
  cie.code_alignment = entry.Uleb128();
  cie.data_alignment = entry.Sleb128();
  cie.return_register = version == 1 ? entry.U8() : entry.Uleb128();
  if (!ReadAugmentation(augmentation, entry, cie) || !entry.ok()) {
    return std::nullopt;
  }
  cie.instructions = std::string(entry.Bytes(entry.remaining()));
  return cie;
}

}  // namespace

ElfAddress ReadCodeAddress(ByteReader& reader, uint8_t encoding,
                           ElfAddress origin) {
  const uint8_t base = encoding & 0xf0;
  if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel) reader.Fail();
  const ElfAddress from =
      base == DW_EH_PE_pcrel ? origin + reader.position() : ElfAddress(0);
  return from + ReadEncodedValue(reader, encoding);
}

std::optional<Fde> CfiReader::ReadFde(uint64_t offset, uint64_t& next) {
  const std::string bytes = ReadEntry(section_, offset);
  next = bytes.empty() ? 0 : offset + bytes.size();
  ByteReader entry(bytes);
  const std::optional<uint64_t> cie_offset =
      ReadCieLink(section_, offset, entry);
  if (!entry.ok() || !cie_offset) return std::nullopt;
  if (cie_offset != last_cie_offset_) {
    last_cie_offset_ = cie_offset;
    last_cie_ = ReadCie(section_, *cie_offset);
  }
  if (!last_cie_) return std::nullopt;

  const uint8_t encoding = last_cie_->pointer_encoding;
  const ElfAddress origin = section_.address + offset;
  Fde fde{.start = ReadCodeAddress(entry, encoding, origin), .cie = *last_cie_};
  fde.end = fde.start + ReadEncodedValue(entry, encoding);
  if (fde.cie.has_augmentation_data) entry.Skip(entry.Uleb128());
  if (!entry.ok() || fde.end < fde.start) return std::nullopt;
  fde.instructions_address = origin + entry.position();
  fde.instructions = std::string(entry.Bytes(entry.remaining()));
  return fde;
}

}  // namespace cairn
