#include "userspace/unwind/cfi_entry.h"

#include <dwarf.h>

#include <utility>

#include "userspace/base/byte_reader.h"

namespace cairn {
namespace {

constexpr uint32_t kLargestEntry = 4 << 20;
// Most entries fit, so that one read gets the length and the rest.
constexpr size_t kUsualEntry = 256;

// With its length field. Empty at the section's end, and for the 64-bit form,
// which no compiler gives these sections.
std::string ReadEntry(const CfiSection& section, uint64_t offset) {
  std::string entry = section.read(offset, kUsualEntry);
  const uint32_t length = ByteReader(entry).U32();
  if (length == 0 || length > kLargestEntry) return "";
  const size_t size = length + sizeof(length);
  if (size > entry.size()) entry = section.read(offset, size);
  entry.resize(entry.size() < size ? 0 : size);
  return entry;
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

uint32_t CieMark(const CfiSection& section) {
  return section.is_eh_frame ? 0 : UINT32_MAX;
}

std::optional<Cie> ReadCie(const CfiSection& section, uint64_t offset) {
  const std::string bytes = ReadEntry(section, offset);
  ByteReader entry(bytes);
  entry.Skip(sizeof(uint32_t));
  if (entry.U32() != CieMark(section)) return std::nullopt;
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

std::optional<Fde> CfiReader::ReadFde(uint64_t offset, uint64_t& next) {
  const std::string bytes = ReadEntry(section_, offset);
  next = bytes.empty() ? 0 : offset + bytes.size();
  ByteReader entry(bytes);
  entry.Skip(sizeof(uint32_t));
  const uint32_t link = entry.U32();
  if (!entry.ok() || link == CieMark(section_)) return std::nullopt;

  const uint64_t cie_offset =
      section_.is_eh_frame ? offset + sizeof(uint32_t) - link : link;
  if (cie_offset != last_cie_offset_) {
    last_cie_offset_ = cie_offset;
    last_cie_ = ReadCie(section_, cie_offset);
  }
  if (!last_cie_) return std::nullopt;

  const uint8_t encoding = last_cie_->pointer_encoding;
  const uint8_t base = encoding & 0xf0;
  if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel) return std::nullopt;
  Fde fde{.cie = *last_cie_};
  if (base == DW_EH_PE_pcrel) {
    fde.start = section_.address + offset + entry.position();
  }
  fde.start = fde.start + ReadEncodedValue(entry, encoding);
  fde.end = fde.start + ReadEncodedValue(entry, encoding);
  if (fde.cie.has_augmentation_data) entry.Skip(entry.Uleb128());
  if (!entry.ok() || fde.end < fde.start) return std::nullopt;
  fde.instructions = std::string(entry.Bytes(entry.remaining()));
  return fde;
}

}  // namespace cairn
