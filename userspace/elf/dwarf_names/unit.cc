#include "userspace/elf/dwarf_names/unit.h"

#include <dwarf.h>

#include <algorithm>

namespace cairn::dwarf {
namespace {

bool IsAddressForm(uint64_t form) {
  return form == DW_FORM_addr || form == DW_FORM_addrx ||
         form == DW_FORM_GNU_addr_index ||
         (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

}  // namespace

std::unique_ptr<Unit> Unit::Read(File& file, Offsets offsets, Unit* skeleton) {
  std::unique_ptr<Unit> unit(new Unit(file, skeleton));
  if (!unit->ReadHeader(offsets) ||
      !unit->ReadEntry(unit->first_entry_, unit->top_)) {
    return nullptr;
  }
  const Entry& top = unit->top_;
  if (unit->encoding_.version < 5) unit->dwo_id_ = top.Number(kDwoId);
  if (skeleton == nullptr) {
    unit->str_offsets_base_ = top.Number(kStrOffsetsBase);
    unit->rnglists_base_ = top.Number(kRnglistsBase);
    if (const Value* low = top.Find(kLowPc)) {
      unit->base_address_ = unit->Address(*low);
    }
    return unit;
  }
  // A split unit's tables start right after their headers.
  const uint64_t length_size = unit->encoding_.offset_size == 8 ? 12 : 4;
  unit->str_offsets_base_ =
      offsets.str_offsets + (unit->encoding_.version < 5 ? 0 : length_size + 4);
  unit->rnglists_base_ = offsets.rnglists + length_size + 8;
  unit->base_address_ = skeleton->base_address_;
  return unit;
}

bool Unit::ReadHeader(Offsets offsets) {
  SectionReader& info = file_.section(File::kInfo);
  const std::optional<Extent> extent = ReadExtent(info, offsets.info);
  if (!extent) return false;
  ByteReader reader(info.Read(extent->begin, 64));
  encoding_ = {reader.U16(), 0, extent->offset_size};
  uint8_t type = DW_UT_compile;
  if (encoding_.version >= 5) {
    type = reader.U8();
    encoding_.address_size = reader.U8();
  }
  const uint64_t abbrev = ReadNumber(reader, encoding_.offset_size);
  if (encoding_.version < 5) encoding_.address_size = reader.U8();
  if (type == DW_UT_skeleton || type == DW_UT_split_compile) {
    dwo_id_ = reader.U64();
  } else if (type == DW_UT_type || type == DW_UT_split_type) {
    reader.Skip(8 + encoding_.offset_size);
  }
  start_ = offsets.info;
  first_entry_ = extent->begin + reader.position();
  end_ = extent->end;
  if (!reader.ok() || encoding_.version < 2 || encoding_.version > 5 ||
      (encoding_.address_size != 4 && encoding_.address_size != 8)) {
    return false;
  }
  abbreviations_ = file_.AbbreviationsAt(offsets.abbrev + abbrev, encoding_);
  return abbreviations_ != nullptr;
}

bool Unit::ReadEntry(uint64_t offset, Entry& entry) {
  if (offset >= first_entry_ && offset < end_) {
    // Nearly every entry fits the first try.
    for (const uint64_t size : {256, 1 << 16}) {
      ByteReader reader(file_.section(File::kInfo)
                            .Read(offset, std::min(size, end_ - offset)));
      const Abbreviations::Layout* layout = abbreviations_->ReadLayout(reader);
      if (layout == nullptr) break;
      abbreviations_->ReadEntry(reader, *layout, entry);
      if (reader.ok()) return true;
    }
  }
  file_.health().damaged = true;
  return false;
}

uint64_t Unit::OffsetAt(File::Section section, uint64_t base, uint64_t index) {
  const uint8_t size = encoding_.offset_size;
  ByteReader reader(file_.section(section).Read(base + index * size, size));
  const uint64_t offset = ReadNumber(reader, size);
  file_.health().damaged |= !reader.ok();
  return reader.ok() ? offset : UINT64_MAX / 2;
}

absl::string_view Unit::Text(const Value* value) {
  if (value == nullptr) return {};
  switch (value->form) {
    case DW_FORM_strp:
      return file_.section(File::kStr).CString(value->number);
    case DW_FORM_line_strp:
      return file_.section(File::kLineStr).CString(value->number);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
      if (file_.alternate() == nullptr) return {};
      return file_.alternate()->section(File::kStr).CString(value->number);
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
      return file_.section(File::kStr)
          .CString(
              OffsetAt(File::kStrOffsets, str_offsets_base_, value->number));
    default:
      return value->text;
  }
}

EntryPlace Unit::Target(const Value* reference) {
  if (reference == nullptr) return {};
  const uint64_t offset = reference->number;
  switch (reference->form) {
    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
    case DW_FORM_ref_udata:
      return {this, start_ + offset};
    case DW_FORM_ref_addr:
      if (skeleton_ != nullptr) return {};
      return {file_.UnitHolding(offset), offset};
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
    case DW_FORM_GNU_ref_alt:
      if (file_.alternate() == nullptr) return {};
      return {file_.alternate()->UnitHolding(offset), offset};
    default:
      return {};
  }
}

uint64_t Unit::IndexedAddress(uint64_t index) {
  const Unit& owner = skeleton_ != nullptr ? *skeleton_ : *this;
  const uint8_t size = encoding_.address_size;
  ByteReader reader(
      owner.file_.section(File::kAddr)
          .Read(owner.top_.Number(kAddrBase) + index * size, size));
  return ReadNumber(reader, size);
}

uint64_t Unit::Address(const Value& value) {
  return value.form == DW_FORM_addr ? value.number
                                    : IndexedAddress(value.number);
}

void Unit::ForEachRange(const Entry& entry, RangeVisitor visit) {
  const auto visit_live = [&](uint64_t begin, uint64_t end) {
    if (begin < end && !IsTombstone(begin, encoding_)) visit(begin, end);
  };
  const Value* low = entry.Find(kLowPc);
  const Value* high = entry.Find(kHighPc);
  const Value* list = entry.Find(kRanges);
  if (low != nullptr && high != nullptr) {
    const uint64_t begin = Address(*low);
    visit_live(begin, IsAddressForm(high->form) ? Address(*high)
                                                : begin + high->number);
  } else if (list == nullptr) {
    return;
  } else if (encoding_.version < 5) {
    ReadRangesV4(list->number, visit_live);
  } else if (list->form == DW_FORM_rnglistx) {
    ReadRangesV5(rnglists_base_ +
                     OffsetAt(File::kRnglists, rnglists_base_, list->number),
                 visit_live);
  } else {
    ReadRangesV5(list->number, visit_live);
  }
}

void Unit::ReadRangesV4(uint64_t offset, RangeVisitor visit) {
  if (skeleton_ != nullptr) offset += skeleton_->top_.Number(kSplitRangesBase);
  SectionReader& section = (skeleton_ != nullptr ? skeleton_->file_ : file_)
                               .section(File::kRangesV4);
  const uint8_t size = encoding_.address_size;
  const uint64_t selects_base = size == 8 ? UINT64_MAX : UINT32_MAX;
  for (uint64_t base = base_address_; file_.health().Spend(1);
       offset += 2 * size) {
    ByteReader reader(section.Read(offset, 2 * size));
    const uint64_t begin = ReadNumber(reader, size);
    const uint64_t end = ReadNumber(reader, size);
    file_.health().damaged |= !reader.ok();
    if (!reader.ok() || (begin == 0 && end == 0)) return;
    if (begin == selects_base) {
      base = end;
    } else if (base < selects_base - 1) {
      visit(base + begin, base + end);
    }
  }
}

void Unit::ReadRangesV5(uint64_t offset, RangeVisitor visit) {
  uint64_t base = base_address_;
  bool base_was_dropped = false;
  while (file_.health().Spend(1)) {
    ByteReader reader(file_.section(File::kRnglists).Read(offset, 32));
    const uint8_t kind = reader.U8();
    const bool is_indexed = kind <= DW_RLE_startx_length;
    const auto address = [&] {
      return is_indexed ? IndexedAddress(reader.Uleb128())
                        : ReadNumber(reader, encoding_.address_size);
    };
    uint64_t begin = 0;
    uint64_t end = 0;
    switch (kind) {
      case DW_RLE_end_of_list:
        break;
      case DW_RLE_base_addressx:
      case DW_RLE_base_address:
        base = address();
        base_was_dropped = IsTombstone(base, encoding_);
        break;
      case DW_RLE_startx_endx:
      case DW_RLE_start_end:
        begin = address();
        end = address();
        break;
      case DW_RLE_startx_length:
      case DW_RLE_start_length:
        begin = address();
        end = begin + reader.Uleb128();
        break;
      case DW_RLE_offset_pair:
        begin = base + reader.Uleb128();
        end = base + reader.Uleb128();
        if (base_was_dropped) end = begin;
        break;
      default:
        reader.Fail();
    }
    file_.health().damaged |= !reader.ok();
    if (!reader.ok() || kind == DW_RLE_end_of_list) return;
    visit(begin, end);
    offset += reader.position();
  }
}

LineTable& Unit::lines() {
  if (skeleton_ != nullptr) return skeleton_->lines();
  if (!lines_) lines_.emplace(*this);
  return *lines_;
}

}  // namespace cairn::dwarf
