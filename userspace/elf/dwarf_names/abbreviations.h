#ifndef CAIRN_USERSPACE_ELF_DWARF_NAMES_ABBREVIATIONS_H_
#define CAIRN_USERSPACE_ELF_DWARF_NAMES_ABBREVIATIONS_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/elf/dwarf_names/forms.h"

namespace cairn::dwarf {

// The attributes that naming needs; a vendor's spelling counts as the standard.
enum Attribute : uint8_t {
  kName,
  kLinkageName,
  kLowPc,
  kHighPc,
  kRanges,
  kAbstractOrigin,
  kSpecification,
  kDeclaration,
  kDeclFile,
  kDeclLine,
  kCallFile,
  kCallLine,
  kDiscriminator,
  kStmtList,
  kCompDir,
  kStrOffsetsBase,
  kAddrBase,
  kRnglistsBase,
  kSplitRangesBase,
  kDwoName,
  kDwoId,
  kOtherAttribute,
};

// A debugging information entry. Its strings are valid until File::Forget.
struct Entry {
  uint64_t tag = 0;
  uint32_t present = 0;  // A bit for each Attribute.
  std::array<Value, kOtherAttribute + 1> values;

  const Value* Find(Attribute attribute) const {
    return (present >> attribute & 1) != 0 ? &values[attribute] : nullptr;
  }
  // 0 if absent.
  uint64_t Number(Attribute attribute) const {
    return Find(attribute) != nullptr ? values[attribute].number : 0;
  }
};

// One parsed table from .debug_abbrev. Each entry in a compilation unit begins
// with a code, and this table gives the code's layout: the tag, the attributes
// and how each is stored. Where a layout has a fixed size that is kept too, so
// that an entry of no interest is skipped in one step. A table does not change
// once it is read, so units can share it.
class Abbreviations {
 public:
  struct Layout {
    uint64_t tag = 0;
    bool has_children = false;
    bool is_declaration = false;
    std::optional<uint32_t> fixed_size = 0;
    uint32_t first_field = 0;
    uint32_t end_field = 0;
  };

  // Null if the table is damaged.
  static std::shared_ptr<const Abbreviations> Read(SectionReader& section,
                                                   uint64_t offset,
                                                   Encoding encoding);

  bool IsAt(uint64_t offset, Encoding encoding) const {
    return offset == offset_ && encoding == encoding_;
  }
  uint64_t size() const { return layouts_.size() + fields_.size(); }

  // Reads an entry's code. Null for the end of a list of children, and for an
  // unknown code, which fails the reader.
  const Layout* ReadLayout(ByteReader& reader) const;
  void ReadEntry(ByteReader& reader, const Layout& layout, Entry& entry) const;
  void SkipEntry(ByteReader& reader, const Layout& layout) const;

 private:
  struct Field {
    Attribute attribute;
    uint32_t form;
    int64_t constant;
  };

  bool Parse(absl::string_view bytes);

  uint64_t offset_ = 0;
  Encoding encoding_;
  absl::flat_hash_map<uint64_t, Layout> layouts_;
  std::vector<Field> fields_;
};

}  // namespace cairn::dwarf

#endif  // CAIRN_USERSPACE_ELF_DWARF_NAMES_ABBREVIATIONS_H_
