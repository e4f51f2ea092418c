#ifndef CAIRN_USERSPACE_ELF_DWARF_NAMES_KNOWN_WINDOWS_H_
#define CAIRN_USERSPACE_ELF_DWARF_NAMES_KNOWN_WINDOWS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/byte_writer.h"
#include "userspace/elf/dwarf_names/line_table.h"
#include "userspace/elf/dwarf_names/scopes.h"
#include "userspace/elf/source_frame.h"
#include "userspace/profile/entities.h"
#include "userspace/profile/intern_table.h"

namespace cairn::dwarf {

// What compilation units say of every byte in some "windows" of code.
//
// To describe one address, its whole unit must be read, which takes
// milliseconds. Samples keep coming at new addresses, but mostly near to old
// ones. So a reader that stays open describes the window around an address
// while it has the unit at hand, and keeps that here in a compact form.
class KnownWindows {
 public:
  static constexpr uint64_t kWindowBytes = 16 << 10;
  static uint64_t StartOfWindow(uint64_t address) {
    return address - address % kWindowBytes;
  }

  // `bytes` has every address of some windows, in order. `scopes` and `rows`
  // were made for that list.
  void Add(uint64_t unit_offset, Unit& unit, absl::Span<const uint64_t> bytes,
           Scopes& scopes, absl::Span<const std::optional<LineRow>> rows);

  // Nothing if the window is not known. Empty if the unit has no code there.
  std::optional<InlineChain> ChainAt(uint64_t unit_offset,
                                     uint64_t address) const;

  uint64_t resident_bytes() const;

 private:
  using CallId = StrongInt<struct CallTag, uint32_t>;

  // A SourceFrame, and the call that it was inlined into.
  struct Call {
    std::optional<CallId> outer;
    FunctionId function;
    StringId file;
    uint32_t line;
    uint32_t discriminator;

    auto key() const {
      return std::tuple(outer.value_or(CallId(UINT32_MAX)), function, file,
                        line, discriminator);
    }
  };
  // Bytes with one description. They reach to the next run's start.
  struct Run {
    static Run Unpack(ByteReader& reader);
    void PackInto(ByteWriter& out) const;

    uint64_t start = 0;          // In the window.
    std::optional<CallId> call;  // The innermost, without its place.
    StringId file;
    uint32_t line = 0;
    uint32_t discriminator = 0;
  };

  StringId Intern(const std::string& text);
  std::optional<CallId> Intern(const InlineChain& chain);

  InternTable<StringId, String> strings_;
  InternTable<FunctionId, Function> functions_;
  InternTable<CallId, Call> calls_;
  // Packed runs, by the unit's offset and the window's start.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, std::string> windows_;
  uint64_t heap_bytes_ = 0;  // Of strings and runs.
};

}  // namespace cairn::dwarf

#endif  // CAIRN_USERSPACE_ELF_DWARF_NAMES_KNOWN_WINDOWS_H_
