#include "userspace/elf/dwarf_names/abbreviations.h"

#include <dwarf.h>

namespace cairn::dwarf {
namespace {

constexpr uint64_t kMaxAbbreviationBytes = 16 << 20;
constexpr uint32_t kMaxFieldsInEntry = 256;
constexpr uint64_t kGnuDiscriminator = 0x2136;  // Missing from dwarf.h.

Attribute ToAttribute(uint64_t code) {
  static const auto& attributes = *new absl::flat_hash_map<uint64_t, Attribute>{
      {DW_AT_name, kName},
      {DW_AT_linkage_name, kLinkageName},
      {DW_AT_MIPS_linkage_name, kLinkageName},
      {DW_AT_low_pc, kLowPc},
      {DW_AT_high_pc, kHighPc},
      {DW_AT_ranges, kRanges},
      {DW_AT_abstract_origin, kAbstractOrigin},
      {DW_AT_specification, kSpecification},
      {DW_AT_declaration, kDeclaration},
      {DW_AT_decl_file, kDeclFile},
      {DW_AT_decl_line, kDeclLine},
      {DW_AT_call_file, kCallFile},
      {DW_AT_call_line, kCallLine},
      {kGnuDiscriminator, kDiscriminator},
      {DW_AT_stmt_list, kStmtList},
      {DW_AT_comp_dir, kCompDir},
      {DW_AT_str_offsets_base, kStrOffsetsBase},
      {DW_AT_addr_base, kAddrBase},
      {DW_AT_GNU_addr_base, kAddrBase},
      {DW_AT_rnglists_base, kRnglistsBase},
      {DW_AT_GNU_ranges_base, kSplitRangesBase},
      {DW_AT_dwo_name, kDwoName},
      {DW_AT_GNU_dwo_name, kDwoName},
      {DW_AT_GNU_dwo_id, kDwoId}};
  const auto found = attributes.find(code);
  return found == attributes.end() ? kOtherAttribute : found->second;
}

}  // namespace

std::shared_ptr<const Abbreviations> Abbreviations::Read(SectionReader& section,
                                                         uint64_t offset,
                                                         Encoding encoding) {
  // A table's size is not stored, so read more and more until it parses.
  for (uint64_t size = 16 << 10; size <= kMaxAbbreviationBytes; size *= 4) {
    auto table = std::make_shared<Abbreviations>();
    table->offset_ = offset;
    table->encoding_ = encoding;
    const absl::string_view bytes = section.Read(offset, size);
    if (table->Parse(bytes)) return table;
    if (bytes.size() < size) break;
  }
  return nullptr;
}

bool Abbreviations::Parse(absl::string_view bytes) {
  ByteReader reader(bytes);
  while (const uint64_t code = reader.Uleb128()) {
    Layout layout{reader.Uleb128(), reader.U8() != 0};
    layout.first_field = fields_.size();
    while (true) {
      const uint64_t attribute = reader.Uleb128();
      const auto form = static_cast<uint32_t>(reader.Uleb128());
      if (attribute == 0 && form == 0) break;
      if (fields_.size() - layout.first_field == kMaxFieldsInEntry)
        return false;
      fields_.push_back(
          {ToAttribute(attribute), form,
           form == DW_FORM_implicit_const ? reader.Sleb128() : 0});
      layout.is_declaration |= fields_.back().attribute == kDeclaration;
      const std::optional<uint8_t> size = FixedSize(form, encoding_);
      if (!size) layout.fixed_size.reset();
      if (layout.fixed_size) *layout.fixed_size += *size;
    }
    layout.end_field = fields_.size();
    layouts_.emplace(code, layout);
  }
  return reader.ok();
}

const Abbreviations::Layout* Abbreviations::ReadLayout(
    ByteReader& reader) const {
  const uint64_t code = reader.Uleb128();
  if (code == 0) return nullptr;
  const auto found = layouts_.find(code);
  if (found != layouts_.end()) return &found->second;
  reader.Fail();
  return nullptr;
}

void Abbreviations::ReadEntry(ByteReader& reader, const Layout& layout,
                              Entry& entry) const {
  entry.tag = layout.tag;
  entry.present = 0;
  for (uint32_t i = layout.first_field; i < layout.end_field; ++i) {
    const Field& field = fields_[i];
    Value& value = entry.values[field.attribute];
    value = ReadValue(reader, field.form, encoding_);
    if (field.form == DW_FORM_implicit_const) value.number = field.constant;
    entry.present |= 1U << field.attribute;
  }
}

void Abbreviations::SkipEntry(ByteReader& reader, const Layout& layout) const {
  if (layout.fixed_size) return reader.Skip(*layout.fixed_size);
  for (uint32_t i = layout.first_field; i < layout.end_field; ++i) {
    ReadValue(reader, fields_[i].form, encoding_);
  }
}

}  // namespace cairn::dwarf
