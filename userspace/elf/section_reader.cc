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
// With plenty of memory, a section like the C library's is inflated only once.
constexpr uint64_t kPlentyOfMemory = 1 << 30;
constexpr uint64_t kLargestKeptWithPlenty = 8 << 20;
constexpr uint64_t kLargestKeptInflated = 1 << 20;
constexpr uint64_t kMaxSectionBytes = uint64_t{16} << 30;
constexpr uint64_t kMaxInflatedBytes = uint64_t{2} << 30;
constexpr uint64_t kLongestSectionString = 1 << 16;
constexpr uint32_t kElfCompressZstd = 2;

// `read(size)` gives that many bytes from the string's start.
template <typename Reader>
auto ReadCString(Reader read) -> decltype(read(0)) {
  for (uint64_t size = 256; size <= kLongestSectionString; size *= 4) {
    const auto bytes = read(size);
    const size_t end = bytes.find('\0');
    if (end != bytes.npos) return bytes.substr(0, end);
  }
  return {};
}

}  // namespace

SectionReader::SectionReader() = default;
SectionReader::SectionReader(SectionReader&&) noexcept = default;
SectionReader& SectionReader::operator=(SectionReader&&) noexcept = default;
SectionReader::~SectionReader() = default;

SectionReader::SectionReader(SharedFd fd, FileOffset offset, uint64_t size)
    : fd_(std::move(fd)),
      offset_(offset),
      size_(std::min(size, kMaxSectionBytes)) {}

SectionReader::SectionReader(const ElfFile& file, const ElfSection* section,
                             MemoryAllowance* allowance) {
  if (section == nullptr) return;
  if (section->offset.value() > file.file_size() ||
      section->size > file.file_size() - section->offset.value()) {
    damaged_ = true;
    return;
  }
  *this = SectionReader(file.fd(), section->offset, section->size);
  allowance_ = allowance;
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
      fd_->get(), offset_ + header.position(), section.size - header.position(),
      size_);
}

void SectionReader::Unmap::operator()(char* memory) const {
  munmap(memory, size);
}

absl::string_view SectionReader::Read(uint64_t offset, uint64_t size) {
  if (offset >= size_) return {};
  const uint64_t end = offset + std::min(size, size_ - offset);
  if (!Reserve() || !Load(offset, end)) {
    damaged_ |= allowance_ == nullptr || !allowance_->has_refused;
    return {};
  }
  return {memory_.get() + offset, end - offset};
}

absl::string_view SectionReader::CString(uint64_t offset) {
  return ReadCString([&](uint64_t size) { return Read(offset, size); });
}

std::string SectionReader::Copy(uint64_t offset, uint64_t size) {
  if (inflater_ || offset >= size_) return std::string(Read(offset, size));
  return ReadAt(fd_->get(), offset_.value() + offset,
                std::min(size, size_ - offset));
}

std::string SectionReader::CopyCString(uint64_t offset) {
  return ReadCString([&](uint64_t size) { return Copy(offset, size); });
}

uint64_t SectionReader::resident_bytes() const {
  return loaded_bytes_ + (inflater_ ? inflater_->resident_bytes() : 0);
}

bool SectionReader::KeepsAll() const {
  if (!inflater_) return false;
  const bool has_plenty =
      allowance_ == nullptr || allowance_->bytes_left > kPlentyOfMemory;
  // Entries that refer all over a section, as after link-time optimization,
  // would have it inflated hundreds of times.
  const bool is_thrashing =
      inflater_->decoded_bytes() - decoded_at_rest_ > 3 * size_;
  return size_ <=
             (has_plenty ? kLargestKeptWithPlenty : kLargestKeptInflated) ||
         !inflater_->has_checkpoints() || is_thrashing;
}

void SectionReader::Forget() {
  if (KeepsAll()) return;
  memory_.reset();
  loaded_bytes_ = 0;
}

void SectionReader::Rest() {
  if (inflater_) decoded_at_rest_ = inflater_->decoded_bytes();
  Forget();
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
  const uint64_t end_block = (end + kSectionBlock - 1) / kSectionBlock;
  uint64_t block = begin / kSectionBlock;
  while (block < end_block && block_is_loaded_[block]) ++block;
  if (block == end_block) return true;
  // What is inflated on the way there is then worth keeping as well.
  if (KeepsAll()) {
    while (block > 0 && !block_is_loaded_[block - 1]) --block;
  }
  while (block < end_block) {
    const uint64_t first = block;
    while (block < end_block && !block_is_loaded_[block]) ++block;
    if (block == first) {
      ++block;
    } else if (!LoadBlocks(first, block)) {
      return false;
    }
  }
  return true;
}

bool SectionReader::LoadBlocks(uint64_t first, uint64_t end) {
  // In steps, so that what comes before any damage can still be read.
  constexpr uint64_t kBlocksPerRead = 8;
  const uint64_t end_byte = std::min(end * kSectionBlock, size_);
  if (allowance_ != nullptr) {
    const uint64_t needed = end_byte - first * kSectionBlock;
    allowance_->has_refused |= needed > allowance_->bytes_left;
    if (allowance_->has_refused) return false;
    allowance_->bytes_left -= needed;
  }
  for (; first < end; first += kBlocksPerRead) {
    const uint64_t at = first * kSectionBlock;
    const absl::Span<char> bytes(
        memory_.get() + at,
        std::min(kBlocksPerRead * kSectionBlock, end_byte - at));
    const bool is_read = inflater_
                             ? !damaged_ && inflater_->Read(at, bytes)
                             : TEMP_FAILURE_RETRY(pread(
                                   fd_->get(), bytes.data(), bytes.size(),
                                   offset_.value() + at)) == std::ssize(bytes);
    if (!is_read) return false;
    std::fill_n(block_is_loaded_.begin() + first,
                std::min(kBlocksPerRead, end - first), true);
    loaded_bytes_ += bytes.size();
  }
  return true;
}

}  // namespace cairn
