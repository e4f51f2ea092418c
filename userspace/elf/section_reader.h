#ifndef CAIRN_USERSPACE_ELF_SECTION_READER_H_
#define CAIRN_USERSPACE_ELF_SECTION_READER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/base/unique_fd.h"
#include "userspace/elf/elf_file.h"

namespace cairn {

class Inflater;

// How many more bytes some SectionReaders may keep between them.
struct MemoryAllowance {
  uint64_t bytes_left = UINT64_MAX;
  bool has_refused = false;
};

// Random access to a section, or another part, of an untrusted file. It
// reserves address space for the whole part, and reads or inflates blocks into
// it only where they are asked for.
//
// The views that it returns hold until Forget. What lies outside the part, or
// cannot be read, comes back empty. It may outlive its ElfFile.
class SectionReader {
 public:
  SectionReader();
  SectionReader(SharedFd fd, FileOffset offset, uint64_t size);
  // Empty if `section` is null.
  // A read that `allowance` refuses comes back empty too, and is not damage.
  SectionReader(const ElfFile& file, const ElfSection* section,
                MemoryAllowance* allowance = nullptr);
  SectionReader(SectionReader&&) noexcept;
  SectionReader& operator=(SectionReader&&) noexcept;
  ~SectionReader();

  uint64_t size() const { return size_; }
  uint64_t resident_bytes() const;
  bool is_compressed() const { return inflater_ != nullptr; }
  // Whether bytes that should be there could not be read or inflated.
  bool damaged() const { return damaged_; }

  // Fewer than `size` bytes where the part ends.
  absl::string_view Read(uint64_t offset, uint64_t size);
  absl::string_view CString(uint64_t offset);
  // Like Read, but keeps no block that is cheap to read again.
  std::string Copy(uint64_t offset, uint64_t size);
  std::string CopyCString(uint64_t offset);

  // Gives back the memory of what is cheap to read again. That leaves out a
  // compressed section that is small, has no checkpoints (see Inflater), or has
  // been inflated three times over since the last Rest.
  void Forget();
  // The same, after the last of a run of reads.
  void Rest();

 private:
  struct Unmap {
    uint64_t size;
    void operator()(char* memory) const;
  };

  void ReadCompressionHeader(const ElfFile& file, const ElfSection& section);
  bool Reserve();
  bool Load(uint64_t begin, uint64_t end);
  bool LoadBlocks(uint64_t first, uint64_t end);
  bool KeepsAll() const;

  SharedFd fd_;
  FileOffset offset_;
  uint64_t size_ = 0;
  uint64_t loaded_bytes_ = 0;
  uint64_t decoded_at_rest_ = 0;
  MemoryAllowance* allowance_ = nullptr;
  bool damaged_ = false;
  std::unique_ptr<char, Unmap> memory_;  // Untouched pages cost nothing.
  std::vector<bool> block_is_loaded_;
  std::unique_ptr<Inflater> inflater_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_SECTION_READER_H_
