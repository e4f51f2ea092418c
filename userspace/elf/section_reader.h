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

// Random access to a section, or another part, of an untrusted file. It
// reserves address space for the whole part, and reads blocks into it only
// where they are asked for. A compressed section is inflated from its start,
// only as far as is needed, and Forget keeps it, since that is costly to do
// again.
//
// The views that it returns hold until Forget. What lies outside the part, or
// cannot be read, comes back empty. It may outlive its ElfFile.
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
