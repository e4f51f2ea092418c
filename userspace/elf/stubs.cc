#include "userspace/elf/stubs.h"

#include <elf.h>

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "userspace/base/byte_reader.h"
#include "userspace/elf/relocations.h"
#include "userspace/elf/section_reader.h"

namespace cairn {
namespace {

constexpr uint64_t kMaxPltBytes = 16 << 20;
constexpr absl::string_view kEndbr64 = "\xf3\x0f\x1e\xfa";
constexpr uint32_t kBtiC = 0xd503245f;

// An entry, by the slot that it jumps through.
using PltEntries = absl::flat_hash_map<ElfAddress, Stub>;

bool IsPltSection(const ElfSection& section) {
  return absl::StartsWith(section.name, ".plt") || section.name == ".iplt";
}

void DecodeX86Plt(absl::string_view code, ElfAddress start,
                  PltEntries& entries) {
  for (uint64_t at = 0; at + 6 <= code.size(); at += 8) {
    absl::string_view rest = code.substr(at);
    const bool has_landing_pad = absl::ConsumePrefix(&rest, kEndbr64);
    absl::ConsumePrefix(&rest, "\xf2");                     // bnd
    if (!absl::ConsumePrefix(&rest, "\xff\x25")) continue;  // jmp *slot(%rip)
    ByteReader reader(rest);
    const int64_t distance = reader.Read<int32_t>();
    const ElfAddress next = start + (code.size() - reader.remaining());
    const bool binds_lazily = reader.U8() == 0x68;  // push
    entries[next + distance] = {start + at,
                                has_landing_pad || binds_lazily ? 16U : 8U};
  }
}

void DecodeArm64Plt(absl::string_view code, ElfAddress start,
                    PltEntries& entries) {
  constexpr uint32_t kBrX17 = 0xd61f0220;
  for (uint64_t at = 0; at + 16 <= code.size(); at += 4) {
    ByteReader reader(code.substr(at, 24));
    uint32_t adrp = reader.U32();
    if (adrp == kBtiC) adrp = reader.U32();
    const ElfAddress page((start.value() + at + reader.position() - 4) &
                          ~0xfffULL);
    const uint32_t ldr = reader.U32();
    // adrp x16, page; ldr x17, [x16, offset]; ...; br x17
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) {
      continue;
    }
    const uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    const int64_t distance = int64_t{static_cast<int32_t>(pages << 11)} * 2;
    while (!reader.empty() && reader.U32() != kBrX17) {
    }
    entries[page + distance + (ldr >> 10 & 0xfff) * 8] = {start + at,
                                                          reader.position()};
    at += reader.position() - 4;
  }
}

}  // namespace

std::vector<ElfAddress> UnwindTableStarts(const ElfFile& file) {
  if (!file.eh_frame_hdr()) return {};
  const Segment& header = *file.eh_frame_hdr();
  const std::string bytes = file.ReadLoaded(header.address, header.size);
  ByteReader reader(bytes);
  // Version 1, and the 4-byte encodings that every linker chooses.
  if (reader.Bytes(4) != "\x01\x1b\x03\x3b") return {};
  reader.Skip(8);
  std::vector<ElfAddress> starts;
  while (reader.remaining() >= 8) {
    starts.push_back(header.address + reader.Read<int32_t>());
    reader.Skip(4);
  }
  return starts;
}

bool IsInPlt(const ElfFile& file, ElfAddress address) {
  return std::ranges::any_of(file.sections(), [&](const ElfSection& section) {
    return address - section.address < section.size && IsPltSection(section);
  });
}

std::vector<Stub> ReadPltStubs(
    const ElfFile& file, absl::FunctionRef<std::string(ElfAddress)> symbol_at) {
  PltEntries entries;
  uint64_t bytes_left = kMaxPltBytes;
  for (const ElfSection& section : file.sections()) {
    if (!IsPltSection(section)) continue;
    const std::string code =
        file.ReadLoaded(section.address, std::min(section.size, bytes_left));
    bytes_left -= code.size();
    if (file.machine() == EM_X86_64) {
      DecodeX86Plt(code, section.address, entries);
    } else if (file.machine() == EM_AARCH64) {
      DecodeArm64Plt(code, section.address, entries);
    }
  }
  const ElfSection* dynsym = file.FindSection(".dynsym");
  SectionReader symbols(file, dynsym);
  SectionReader names(
      file, dynsym == nullptr ? nullptr : file.LinkedSection(*dynsym));
  std::vector<Stub> stubs;
  ForEachRelocation(file, [&](const Relocation& relocation) {
    const auto entry = entries.extract(relocation.place);
    if (!entry) return;
    ByteReader symbol(symbols.Read(relocation.symbol * sizeof(Elf64_Sym), 4));
    const std::string name = relocation.symbol == 0
                                 ? symbol_at(ElfAddress(relocation.addend))
                                 : std::string(names.CString(symbol.U32()));
    if (name.empty()) return;
    stubs.push_back({entry.mapped().start, entry.mapped().size, name + "@plt"});
  });
  std::ranges::sort(stubs, {}, &Stub::start);
  return stubs;
}

std::optional<ElfAddress> LoneJumpTarget(const ElfFile& file,
                                         const Symbol& function) {
  if (function.size > kLongestLoneJump) return std::nullopt;
  const std::string bytes = file.ReadLoaded(function.start, function.size);
  const ElfAddress end = function.start + function.size;
  if (file.machine() == EM_X86_64) {
    ByteReader code(absl::StripPrefix(bytes, kEndbr64));
    const uint8_t opcode = code.U8();
    if (opcode == 0xe9 && code.remaining() == 4) {
      return end + code.Read<int32_t>();
    }
    if (opcode == 0xeb && code.remaining() == 1) {
      return end + code.Read<int8_t>();
    }
  } else if (file.machine() == EM_AARCH64) {
    ByteReader code(bytes);
    uint32_t branch = code.U32();
    if (branch == kBtiC) branch = code.U32();
    if (branch >> 26 == 5 && code.empty()) {
      return end - 4 + (static_cast<int32_t>(branch << 6) >> 4);
    }
  }
  return std::nullopt;
}

std::vector<Stub> ReadVdsoBodies(const ElfFile& file) {
  absl::StatusOr<SymbolTable> symbols = SymbolTable::Read(file);
  if (file.machine() != EM_X86_64 || !symbols.ok()) return {};
  const std::vector<ElfAddress> starts = UnwindTableStarts(file);
  std::vector<Stub> bodies;
  symbols->ForEach([&](const Symbol& symbol) {
    if (!absl::StartsWith(symbol.name, "__vdso_")) return;
    const std::optional<ElfAddress> body = LoneJumpTarget(file, symbol);
    if (!body) return;
    const auto start = std::ranges::find(starts, *body);
    if (starts.end() - start < 2) return;
    bodies.push_back({*body, start[1] - *body, std::string(symbol.name)});
  });
  std::ranges::sort(bodies, {}, &Stub::start);
  return bodies;
}

}  // namespace cairn
