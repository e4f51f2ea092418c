#ifndef CAIRN_USERSPACE_ELF_SECTION_READER_H_
#define CAIRN_USERSPACE_ELF_SECTION_READER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/base/unique_fd.h"
#include "userspace/elf/elf_file.h"

namespace cairn {

class Inflater;

// A part of an untrusted file that is read only where it is asked for, or, if
// compressed, inflated only as far. It outlives its ElfFile. Views hold until
// Forget. What lies outside the part, or cannot be read, comes back empty.
class SectionReader {
 public:
  SectionReader();
  SectionReader(SharedFd fd, FileOffset offset, uint64_t size);
  // Empty if `section` is null.
  SectionReader(const ElfFile& file, const ElfSection* section);
  SectionReader(SectionReader&&) noexcept;
  SectionReader& operator=(SectionReader&&) noexcept;
  ~SectionReader();

  uint64_t size() const { return size_; }
  uint64_t resident_bytes() const { return resident_bytes_; }
  // Whether bytes that should be there could not be read or inflated.
  bool damaged() const { return damaged_; }

  // Fewer than `size` bytes where the part ends.
  absl::string_view Read(uint64_t offset, uint64_t size);
  absl::string_view CString(uint64_t offset);

  // Gives back the memory of what is cheap to read again.
  void Forget();

 private:
  struct Unmap {
    uint64_t size;
    void operator()(char* memory) const;
  };

  void ReadCompressionHeader(const ElfFile& file, const ElfSection& section);
  bool Reserve();
  bool Load(uint64_t begin, uint64_t end);
  bool Inflate(uint64_t end);

  SharedFd fd_;
  FileOffset offset_;
  uint64_t size_ = 0;
  uint64_t resident_bytes_ = 0;
  bool damaged_ = false;
  std::unique_ptr<char, Unmap> memory_;  // Untouched pages cost nothing.
  std::vector<bool> block_is_loaded_;
  std::unique_ptr<Inflater> inflater_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_SECTION_READER_H_
