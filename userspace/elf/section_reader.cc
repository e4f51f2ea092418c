#include "userspace/elf/section_reader.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/file.h"
#include "userspace/elf/inflater.h"

namespace cairn {
namespace {

constexpr uint64_t kSectionBlock = 8 << 10;
constexpr uint64_t kInflateStep = 64 << 10;
constexpr uint64_t kMaxSectionBytes = uint64_t{16} << 30;
constexpr uint64_t kMaxInflatedBytes = uint64_t{2} << 30;
constexpr uint64_t kLongestSectionString = 1 << 16;
constexpr uint32_t kElfCompressZstd = 2;

}  // namespace

SectionReader::SectionReader() = default;
SectionReader::SectionReader(SectionReader&&) noexcept = default;
SectionReader& SectionReader::operator=(SectionReader&&) noexcept = default;
SectionReader::~SectionReader() = default;

SectionReader::SectionReader(SharedFd fd, FileOffset offset, uint64_t size)
    : fd_(std::move(fd)),
      offset_(offset),
      size_(std::min(size, kMaxSectionBytes)) {}

SectionReader::SectionReader(const ElfFile& file, const ElfSection* section) {
  if (section == nullptr) return;
  if (section->offset.value() > file.file_size() ||
      section->size > file.file_size() - section->offset.value()) {
    damaged_ = true;
    return;
  }
  *this = SectionReader(file.fd(), section->offset, section->size);
  if ((section->flags & SHF_COMPRESSED) != 0 ||
      absl::StartsWith(section->name, ".zdebug")) {
    ReadCompressionHeader(file, *section);
  }
}

void SectionReader::ReadCompressionHeader(const ElfFile& file,
                                          const ElfSection& section) {
  const std::string bytes =
      ReadAt(fd_->get(), offset_.value(), std::min(size_, sizeof(Elf64_Chdr)));
  ByteReader header(bytes);
  uint32_t type = ELFCOMPRESS_ZLIB;
  if ((section.flags & SHF_COMPRESSED) == 0) {
    header.Skip(4);  // "ZLIB", then a big-endian size.
    size_ = __builtin_bswap64(header.U64());
  } else if (file.is_64_bit()) {
    const auto fields = header.Read<Elf64_Chdr>();
    type = fields.ch_type;
    size_ = fields.ch_size;
  } else {
    const auto fields = header.Read<Elf32_Chdr>();
    type = fields.ch_type;
    size_ = fields.ch_size;
  }
  if (!header.ok() || size_ > kMaxInflatedBytes) {
    size_ = 0;
    damaged_ = true;
    return;
  }
  inflater_ = std::make_unique<Inflater>(
      type == kElfCompressZstd ? Inflater::Format::kZstd
                               : Inflater::Format::kZlib,
      fd_->get(), offset_ + header.position(),
      section.size - header.position());
}

void SectionReader::Unmap::operator()(char* memory) const {
  munmap(memory, size);
}

absl::string_view SectionReader::Read(uint64_t offset, uint64_t size) {
  if (offset >= size_) return {};
  const uint64_t end = offset + std::min(size, size_ - offset);
  if (!Reserve() || !(inflater_ ? Inflate(end) : Load(offset, end))) {
    damaged_ = true;
    return {};
  }
  return {memory_.get() + offset, end - offset};
}

absl::string_view SectionReader::CString(uint64_t offset) {
  for (uint64_t size = 256; size <= kLongestSectionString; size *= 4) {
    const absl::string_view bytes = Read(offset, size);
    const size_t end = bytes.find('\0');
    if (end != absl::string_view::npos) return bytes.substr(0, end);
  }
  return {};
}

void SectionReader::Forget() {
  if (inflater_) return;
  memory_.reset();
  resident_bytes_ = 0;
}

bool SectionReader::Reserve() {
  if (memory_) return true;
  void* memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return false;
  madvise(memory, size_, MADV_NOHUGEPAGE);
  memory_ = {static_cast<char*>(memory), Unmap{size_}};
  block_is_loaded_.assign(size_ / kSectionBlock + 1, false);
  return true;
}

bool SectionReader::Load(uint64_t begin, uint64_t end) {
  for (uint64_t at = begin - begin % kSectionBlock; at < end;
       at += kSectionBlock) {
    if (block_is_loaded_[at / kSectionBlock]) continue;
    const auto size = static_cast<ssize_t>(std::min(kSectionBlock, size_ - at));
    if (TEMP_FAILURE_RETRY(pread(fd_->get(), memory_.get() + at, size,
                                 offset_.value() + at)) != size) {
      return false;
    }
    block_is_loaded_[at / kSectionBlock] = true;
    resident_bytes_ += size;
  }
  return true;
}

bool SectionReader::Inflate(uint64_t end) {
  while (resident_bytes_ < end) {
    const uint64_t size = std::min(kInflateStep, size_ - resident_bytes_);
    if (damaged_ || !inflater_->Fill({memory_.get() + resident_bytes_, size})) {
      return false;
    }
    resident_bytes_ += size;
  }
  return true;
}

}  // namespace cairn
