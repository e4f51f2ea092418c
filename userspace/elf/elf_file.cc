#include "userspace/elf/elf_file.h"

#include <gelf.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "absl/strings/str_cat.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/elf/file_memo.h"

namespace cairn {
namespace {

constexpr uint32_t kGoBuildIdNote = 4;
constexpr uint64_t kMaxNoteArea = 1 << 16;
constexpr uint64_t kMaxHashedBytes = uint64_t{256} << 20;

absl::Status LibelfError() {
  return absl::DataLossError(absl::StrCat("bad ELF file: ", elf_errmsg(-1)));
}

// Not only the code counts: two programs may differ only in their symbols'
// names.
BuildId ReadAndHash(int fd, uint64_t size) {
  constexpr size_t kBlock = 1 << 16;
  XXH3_state_t state{};
  XXH3_128bits_reset_withSeed(&state, size);
  // A huge file's middle is skipped: its code comes first and its symbols last.
  const uint64_t skipped = size - std::min(size, kMaxHashedBytes);
  for (uint64_t done = 0; done < size - skipped; done += kBlock) {
    const std::string block =
        ReadAt(fd, done < kMaxHashedBytes / 2 ? done : done + skipped, kBlock);
    XXH3_128bits_update(&state, block.data(), block.size());
  }
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(&state));
  return {BuildIdKind::kContentHash,
          {std::begin(hash.digest), std::end(hash.digest)}};
}

}  // namespace

absl::StatusOr<std::unique_ptr<ElfFile>> ElfFile::Open(SharedFd fd) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  struct stat status{};
  if (fstat(fd->get(), &status) != 0) return ErrnoError("fstat");
  Elf* elf = elf_begin(fd->get(), ELF_C_READ, nullptr);
  if (elf == nullptr) return LibelfError();
  std::unique_ptr<ElfFile> file(
      new ElfFile(std::move(fd), elf, status.st_size));
  RETURN_IF_ERROR(file->ReadHeaders());
  file->ReadSections();
  return file;
}

ElfFile::ElfFile(SharedFd fd, Elf* elf, uint64_t file_size)
    : fd_(std::move(fd)), elf_(elf), file_size_(file_size) {}

ElfFile::~ElfFile() { elf_end(elf_); }

absl::Status ElfFile::ReadHeaders() {
  if (elf_kind(elf_) != ELF_K_ELF) {
    return absl::InvalidArgumentError("not an ELF file");
  }
  GElf_Ehdr header;
  size_t count = 0;
  if (gelf_getehdr(elf_, &header) == nullptr ||
      elf_getphdrnum(elf_, &count) != 0) {
    return LibelfError();
  }
  machine_ = header.e_machine;
  is_64_bit_ = header.e_ident[EI_CLASS] == ELFCLASS64;
  is_relocatable_ = header.e_type == ET_REL;
  entry_ = ElfAddress(header.e_entry);
  for (size_t i = 0; i < count; ++i) {
    GElf_Phdr entry;
    if (gelf_getphdr(elf_, i, &entry) == nullptr) return LibelfError();
    const Segment segment{FileOffset(entry.p_offset), entry.p_filesz,
                          ElfAddress(entry.p_vaddr),
                          (entry.p_flags & PF_X) != 0};
    if (entry.p_type == PT_LOAD) segments_.push_back(segment);
    if (entry.p_type == PT_GNU_EH_FRAME) eh_frame_hdr_ = segment;
    if (entry.p_type == PT_NOTE) {
      notes_.push_back({segment.offset, segment.size, entry.p_align});
    }
  }
  return absl::OkStatus();
}

// A program runs without section headers, so bad ones are not an error.
void ElfFile::ReadSections() {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) return;
  for (Elf_Scn* section = elf_nextscn(elf_, nullptr); section != nullptr;
       section = elf_nextscn(elf_, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) return;
    const char* name = elf_strptr(elf_, names, header.sh_name);
    sections_.push_back(
        {name == nullptr ? "" : name, elf_ndxscn(section), header.sh_type,
         header.sh_flags, ElfAddress(header.sh_addr),
         FileOffset(header.sh_offset), header.sh_size, header.sh_link});
    if (header.sh_type == SHT_NOTE) {
      notes_.push_back(
          {FileOffset(header.sh_offset), header.sh_size, header.sh_addralign});
    }
  }
}

BuildId ElfFile::Identify() const {
  BuildId id = NotedBuildId();
  return id.empty() ? HashContent(fd_->get(), file_size_) : id;
}

BuildId ElfFile::NotedBuildId() const {
  if (std::string id = FindNote("GNU", NT_GNU_BUILD_ID); !id.empty()) {
    return {BuildIdKind::kGnu, std::move(id)};
  }
  if (std::string id = FindNote("Go", kGoBuildIdNote); !id.empty()) {
    return {BuildIdKind::kGo, std::move(id)};
  }
  return {};
}

std::string ElfFile::FindNote(absl::string_view owner, uint32_t type) const {
  for (const NoteArea& area : notes_) {
    Elf_Data* data = elf_getdata_rawchunk(
        elf_, area.offset.value(), std::min(area.size, kMaxNoteArea),
        area.alignment == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
    if (data == nullptr) continue;
    const char* bytes = static_cast<const char*>(data->d_buf);
    GElf_Nhdr note;
    size_t name = 0;
    size_t value = 0;
    for (size_t next = 0;
         (next = gelf_getnote(data, next, &note, &name, &value)) != 0;) {
      const absl::string_view found(bytes + name,
                                    strnlen(bytes + name, note.n_namesz));
      if (note.n_type == type && found == owner) {
        return {bytes + value, note.n_descsz};
      }
    }
  }
  return "";
}

BuildId HashContent(int fd, uint64_t size) {
  static auto& memo = *new FileMemo<BuildId>;
  return memo.Get(fd, [&] { return ReadAndHash(fd, size); });
}

const ElfSection* ElfFile::FindSection(absl::string_view name) const {
  const auto found = std::ranges::find_if(sections_, [&](const ElfSection& s) {
    return s.name == name && s.type != SHT_NOBITS;
  });
  return found == sections_.end() ? nullptr : &*found;
}

const ElfSection* ElfFile::LinkedSection(const ElfSection& section) const {
  const size_t place = size_t{section.link} - 1;  // Section 0 is not kept.
  return place < sections_.size() ? &sections_[place] : nullptr;
}

absl::string_view ElfFile::SectionData(const ElfSection& section) const {
  Elf_Scn* handle = elf_getscn(elf_, section.index);
  GElf_Shdr header;
  if (gelf_getshdr(handle, &header) == nullptr ||
      ((header.sh_flags & SHF_COMPRESSED) != 0 &&
       elf_compress(handle, 0, 0) < 0)) {
    return {};
  }
  const Elf_Data* data = elf_getdata(handle, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::string ElfFile::ReadLoaded(ElfAddress address, size_t size) const {
  for (const Segment& segment : segments_) {
    const uint64_t skipped = address - segment.address;
    if (address >= segment.address && skipped < segment.size) {
      return ReadAt(fd_->get(), segment.offset.value() + skipped,
                    std::min({size, segment.size - skipped, file_size_}));
    }
  }
  return "";
}

}  // namespace cairn
