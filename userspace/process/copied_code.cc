#include "userspace/process/copied_code.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>
#include <utility>

#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/modules/proc_stat.h"
#include "userspace/process/proc_maps.h"

namespace cairn {
namespace {

constexpr uint64_t kComparedPageBytes = 4096;
// Of more code, each compared page stands for those up to the next.
constexpr uint64_t kMostComparedPages = 256;
constexpr size_t kMostNeighbors = 256;

// Breakpoints and patched calls change a few bytes. Zeros are no evidence,
// since fresh memory is full of them.
bool IsCopyOf(absl::string_view original, absl::string_view memory) {
  constexpr size_t kBytesPerChange = 32;
  if (original.empty() || memory.size() != original.size()) return false;
  size_t changed = 0;
  for (size_t i = 0; i < original.size(); ++i) {
    changed += original[i] != memory[i];
  }
  const size_t evidence = original.size() - std::ranges::count(original, '\0');
  return changed * kBytesPerChange <= evidence;
}

// One search of one live process. It lists the code that no file accounts for,
// guesses where each nearby file would have its code, and compares the bytes
// there with the file's. What matches becomes a mapping of that file.
class CopySearch {
 public:
  CopySearch(ProcSnapshot snapshot, const AddressSpace& known,
             BinaryStore& binaries)
      : snapshot_(std::move(snapshot)),
        known_(known),
        binaries_(binaries),
        memory_(OpenRegularFile(ProcPath("mem")).value_or(UniqueFd())) {}

  std::vector<Mapping> Run() && {
    if (!memory_.valid()) return {};
    const std::set<const MappingReport*> neighbors = FindFilelessCode();
    if (fileless_.by_end().empty()) return {};
    for (const MappingReport* neighbor : neighbors) TryNeighbor(*neighbor);
    TryProgram();
    // A process that has ended meanwhile fails every comparison.
    const RuntimeAddress start = fileless_.by_end().begin()->second.start;
    if (ReadAt(memory_.get(), start.value(), 1).empty()) return {};
    return std::move(changes_);
  }

 private:
  std::string ProcPath(const char* name) const {
    return binaries_.host().proc.PathOf(snapshot_.tid, name);
  }

  Mapping Resolved(const MappingReport& report) {
    const Clock& clock = binaries_.host().clock;
    Mapping mapping = MappingOf(report, clock.Now(), clock);
    if (mapping.file) binaries_.Resolve(*mapping.file, snapshot_.tid);
    return mapping;
  }

  // Returns the nearest data from files on each side of such code, since a
  // file's other segments stay where they were.
  std::set<const MappingReport*> FindFilelessCode() {
    std::set<const MappingReport*> neighbors;
    const MappingReport* last_data = nullptr;
    bool wants_next_data = false;
    for (const MappingReport& report : snapshot_.mappings) {
      if (report.is_executable) {
        const Mapping mapping = Resolved(report);
        if (!MayHoldCopiedCode(mapping)) continue;
        AddFilelessCode(mapping);
        wants_next_data = true;
      } else if (report.inode != 0) {
        last_data = &report;
      } else {
        continue;
      }
      if (wants_next_data && last_data != nullptr &&
          neighbors.size() < kMostNeighbors) {
        neighbors.insert(last_data);
      }
      wants_next_data &= report.is_executable;
    }
    return neighbors;
  }

  void AddFilelessCode(const Mapping& mapping) {
    fileless_.Add(mapping);
    for (const Mapping& old : known_.Within(mapping.start, mapping.end)) {
      if (!HoldsFileCode(old)) continue;
      if (old.file->is_copied) {
        fileless_.Remove(old.start, old.end);
      } else {
        changes_.push_back(
            {old.start, old.end, mapping.OffsetOf(old.start), mapping.file});
      }
    }
  }

  // Segments can share a page of the file, so the mapping's offset does not say
  // which of them it is.
  void TryNeighbor(const MappingReport& report) {
    const Mapping data = Resolved(report);
    if (data.file == nullptr) return;
    std::set<uint64_t> biases;
    for (const Segment& segment : data.file->binary->module.segments) {
      biases.insert(data.start.value() - data.offset.value() -
                    (segment.address.value() - segment.offset.value()));
    }
    for (const uint64_t bias : biases) TryFile(data.file, bias);
  }

  // The program may have copied its data too, and so have no mapping left.
  void TryProgram() {
    const std::string link = ProcPath("exe");
    std::error_code error;
    struct stat status{};
    if (stat(link.c_str(), &status) != 0) return;
    const Mapping program =
        Resolved({.path = std::filesystem::read_symlink(link, error),
                  .inode = status.st_ino,
                  .device = status.st_dev});
    if (program.file == nullptr) return;
    const std::vector<Segment>& segments =
        program.file->binary->module.segments;
    const auto code = std::ranges::find(segments, true, &Segment::executable);
    if (code == segments.end()) return;
    TryFile(program.file,
            ReadProcStat(binaries_.host(), snapshot_.tid).code_start.value() -
                code->address.value());
  }

  // `bias` is what the loader may have added to the file's addresses.
  void TryFile(const std::shared_ptr<MappedFile>& file, uint64_t bias) {
    file->is_copied = true;
    for (const Segment& segment : file->binary->module.segments) {
      if (!segment.executable) continue;
      const RuntimeAddress start(segment.address.value() + bias);
      const Mapping code{start, start + segment.size, segment.offset, file};
      for (const Mapping& part : fileless_.Within(code.start, code.end)) {
        if (part.file != nullptr && part.file->binary == file->binary) continue;
        KeepWhatMatches(
            {part.start, part.end, code.OffsetOf(part.start), file});
      }
    }
  }

  void KeepWhatMatches(const Mapping& code) {
    const SharedFd content = binaries_.Content(*code.file, snapshot_.tid);
    if (content == nullptr) return;
    const uint64_t step =
        kComparedPageBytes *
        ((code.end - code.start) / kComparedPageBytes / kMostComparedPages + 1);
    bool last_matched = false;
    for (RuntimeAddress from = code.start, to; from < code.end; from = to) {
      to = std::min(code.end, RuntimeAddress((from.value() / step + 1) * step));
      const uint64_t size = std::min(to - from, kComparedPageBytes);
      const bool matches =
          IsCopyOf(ReadAt(content->get(), code.OffsetOf(from).value(), size),
                   ReadAt(memory_.get(), from.value(), size));
      if (matches && !last_matched) {
        changes_.push_back({from, to, code.OffsetOf(from), code.file});
      }
      if (matches) {
        changes_.back().end = to;
        fileless_.Remove(from, to);
      }
      last_matched = matches;
    }
  }

  ProcSnapshot snapshot_;
  const AddressSpace& known_;
  BinaryStore& binaries_;
  UniqueFd memory_;
  AddressSpace fileless_;  // Code that no file accounts for so far.
  std::vector<Mapping> changes_;
};

}  // namespace

bool HoldsFileCode(const Mapping& mapping) {
  return mapping.file != nullptr && mapping.file->binary != nullptr &&
         (mapping.file->binary->has_sections || mapping.file->is_copied);
}

// A copy in a file may begin with the ELF header, but it has no sections.
bool MayHoldCopiedCode(const Mapping& mapping) {
  if (mapping.file == nullptr) return true;
  const Binary* binary = mapping.file->binary.get();
  return binary != nullptr && !binary->has_sections &&
         (binary->module.kind == ModuleKind::kJit ||
          binary->module.kind == ModuleKind::kFile);
}

std::vector<Mapping> FindCopiedCode(uint32_t pid, const AddressSpace& known,
                                    BinaryStore& binaries) {
  ProcSnapshot snapshot =
      TakeProcSnapshot(binaries.host().proc, pid, WhichMappings::kAll);
  if (snapshot.mappings.empty()) return {};
  return CopySearch(std::move(snapshot), known, binaries).Run();
}

}  // namespace cairn
