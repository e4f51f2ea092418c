#ifndef CAIRN_USERSPACE_ELF_ELF_FILE_H_
#define CAIRN_USERSPACE_ELF_ELF_FILE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/unique_fd.h"
#include "userspace/profile/module.h"

struct Elf;

namespace cairn {

struct ElfSection {
  std::string name;
  size_t index = 0;
  uint32_t type = 0;
  uint64_t flags = 0;
  ElfAddress address;
  FileOffset offset;
  uint64_t size = 0;
  uint32_t link = 0;
};

// An untrusted ELF file, opened through libelf. Opening reads the headers
// alone. It keeps the lists of segments and sections, and the descriptor from
// which contents are read on demand. The file is read, never mapped, so that
// one that shrinks cannot crash us. Not thread-safe, even through const
// methods, since libelf caches what it reads.
class ElfFile {
 public:
  static absl::StatusOr<std::unique_ptr<ElfFile>> Open(SharedFd fd);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  const SharedFd& fd() const { return fd_; }
  uint64_t file_size() const { return file_size_; }
  uint16_t machine() const { return machine_; }
  bool is_64_bit() const { return is_64_bit_; }
  bool is_relocatable() const { return is_relocatable_; }
  ElfAddress entry() const { return entry_; }
  const std::vector<Segment>& segments() const { return segments_; }
  const std::optional<Segment>& eh_frame_hdr() const { return eh_frame_hdr_; }
  const std::vector<ElfSection>& sections() const { return sections_; }

  // The GNU build ID, else Go's, else a hash of the content.
  BuildId Identify() const;
  // The same without the hash, which reads the whole file; may be empty.
  BuildId NotedBuildId() const;

  // Null if there is none, or if it has no bytes in this file.
  const ElfSection* FindSection(absl::string_view name) const;
  // The section that sh_link names, or null.
  const ElfSection* LinkedSection(const ElfSection& section) const;
  // Decompressed, and kept until the file is closed. Empty on failure.
  absl::string_view SectionData(const ElfSection& section) const;
  // Up to `size` bytes, ending where the segment that holds `address` does.
  std::string ReadLoaded(ElfAddress address, size_t size) const;

  // For this folder's other readers.
  Elf* handle() const { return elf_; }

 private:
  ElfFile(SharedFd fd, Elf* elf, uint64_t file_size);
  absl::Status ReadHeaders();
  void ReadSections();
  std::string FindNote(absl::string_view owner, uint32_t type) const;

  struct NoteArea {
    FileOffset offset;
    uint64_t size;
    uint64_t alignment;
  };

  SharedFd fd_;
  Elf* elf_;
  uint64_t file_size_;
  uint16_t machine_ = 0;
  bool is_64_bit_ = false;
  bool is_relocatable_ = false;
  ElfAddress entry_;
  std::vector<Segment> segments_;
  std::optional<Segment> eh_frame_hdr_;
  std::vector<ElfSection> sections_;
  std::vector<NoteArea> notes_;
};

// The ID of a file of `size` bytes that has no build ID. An unchanged file is
// read only once.
BuildId HashContent(int fd, uint64_t size);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_ELF_FILE_H_
