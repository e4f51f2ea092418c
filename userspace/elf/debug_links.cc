#include "userspace/elf/debug_links.h"

#include <elf.h>
#include <lzma.h>
#include <sys/mman.h>
#include <zlib.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/elf/file_memo.h"
#include "userspace/elf/section_reader.h"

namespace cairn {
namespace {

constexpr uint64_t kMaxLinkBytes = 8 << 10;
constexpr uint64_t kMaxChecksummedBytes = uint64_t{16} << 30;
constexpr uint64_t kMaxMiniDebugInfoBytes = 256 << 20;

std::string ReadLinkSection(const ElfFile& file, absl::string_view name) {
  return std::string(
      SectionReader(file, file.FindSection(name)).Read(0, kMaxLinkBytes));
}

}  // namespace

const ElfSection* FindDwarfSection(const ElfFile& file,
                                   absl::string_view name) {
  const ElfSection* plain = file.FindSection(absl::StrCat(".debug_", name));
  return plain != nullptr ? plain
                          : file.FindSection(absl::StrCat(".zdebug_", name));
}

bool HasCode(const ElfFile& file) {
  return std::ranges::none_of(file.sections(), [](const ElfSection& section) {
    return section.name == ".text" && section.type == SHT_NOBITS;
  });
}

std::optional<DebugLink> ReadDebugLink(const ElfFile& file) {
  const std::string bytes = ReadLinkSection(file, ".gnu_debuglink");
  ByteReader reader(bytes);
  DebugLink link{std::string(reader.CString())};
  reader.Skip(-reader.position() % 4);
  link.checksum = reader.U32();
  if (!reader.ok()) return std::nullopt;
  return link;
}

uint32_t DebugLinkChecksum(const ElfFile& file) {
  static auto& memo = *new FileMemo<uint32_t>;
  const int fd = file.fd()->get();
  return memo.Get(fd, [&] {
    uLong checksum = 0;
    for (uint64_t done = 0; done < kMaxChecksummedBytes;) {
      const std::string block = ReadAt(fd, done, 1 << 16);
      if (block.empty()) break;
      checksum = crc32(checksum, reinterpret_cast<const Bytef*>(block.data()),
                       block.size());
      done += block.size();
    }
    return static_cast<uint32_t>(checksum);
  });
}

std::optional<AlternateLink> ReadAlternateLink(const ElfFile& file) {
  const std::string bytes = ReadLinkSection(file, ".gnu_debugaltlink");
  ByteReader reader(bytes);
  AlternateLink link{std::string(reader.CString())};
  link.build_id = {BuildIdKind::kGnu,
                   std::string(reader.Bytes(reader.remaining()))};
  if (link.build_id.empty()) return std::nullopt;
  return link;
}

absl::StatusOr<std::unique_ptr<ElfFile>> OpenMiniDebugInfo(
    const ElfFile& file) {
  const ElfSection* section = file.FindSection(".gnu_debugdata");
  if (section == nullptr) return nullptr;
  SectionReader reader(file, section);
  const absl::string_view packed = reader.Read(0, kMaxMiniDebugInfoBytes);
  lzma_stream stream{};
  const absl::Cleanup end = [&] { lzma_end(&stream); };
  lzma_ret result = lzma_stream_decoder(&stream, kMaxMiniDebugInfoBytes, 0);
  stream.next_in = reinterpret_cast<const uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  UniqueFd unpacked(memfd_create("debugdata", MFD_CLOEXEC));
  while (result == LZMA_OK && stream.total_out < kMaxMiniDebugInfoBytes) {
    char block[1 << 16];
    stream.next_out = reinterpret_cast<uint8_t*>(block);
    stream.avail_out = sizeof(block);
    result = lzma_code(&stream, LZMA_FINISH);
    RETURN_IF_ERROR(
        WriteAll(unpacked.get(), {block, sizeof(block) - stream.avail_out}));
  }
  if (result != LZMA_STREAM_END) {
    return absl::DataLossError("damaged .gnu_debugdata");
  }
  return ElfFile::Open(Share(std::move(unpacked)));
}

}  // namespace cairn
