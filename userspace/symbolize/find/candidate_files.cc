#include "userspace/symbolize/find/candidate_files.h"

#include <elf.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/elf/debug_links.h"
#include "userspace/elf/file_fingerprint.h"

namespace cairn {
namespace {

constexpr size_t kMostCandidates = 16;  // Each holds a descriptor.
constexpr uint64_t kMostRoutinelyChecksummed = 64 << 20;

// dwz and compression are often applied after a link's checksum was taken.
bool MayHaveBeenRewritten(const ElfFile& debug) {
  const ElfSection* info = FindDwarfSection(debug, "info");
  return info != nullptr &&
         ((info->flags & SHF_COMPRESSED) != 0 || info->name.starts_with(".z") ||
          ReadAlternateLink(debug).has_value());
}

}  // namespace

CandidateFiles::CandidateFiles(const Module& module)
    : module_(module), known_(module.fingerprint) {}

bool CandidateFiles::Add(FoundFile file) {
  Candidate candidate{std::move(file)};
  const bool is_known =
      std::ranges::any_of(candidates_, [&](const Candidate& other) {
        return other.file.path == candidate.file.path &&
               other.file.root == candidate.file.root;
      });
  if (is_known || candidates_.size() == kMostCandidates) return true;
  if (module_.may_share_id()) {
    candidate.fingerprint = TakeFingerprint(*candidate.file.elf);
    if (!Fits(candidate)) {
      misfit_ = candidate.file.path;
      return false;
    }
  }
  candidates_.push_back(std::move(candidate));
  return true;
}

bool CandidateFiles::AddOwn(FoundFile file) {
  if (!Add(std::move(file))) return false;
  known_.Learn(candidates_.back().fingerprint);
  return true;
}

bool CandidateFiles::Fits(const Candidate& candidate) const {
  if (!known_.AgreesWith(candidate.fingerprint)) return false;
  const ElfFile& elf = *candidate.file.elf;
  if (HasCode(elf)) {
    // Without a fingerprint, as in an older profile, the segments are all there
    // is to compare.
    return (known_.layout != 0 && candidate.fingerprint.layout != 0) ||
           module_.segments.empty() ||
           LastCodeOf(module_.segments).end == LastCodeOf(elf.segments()).end;
  }
  return known_.debug_link == 0 || known_.symbol_count != 0 ||
         MayHaveBeenRewritten(elf) ||
         elf.file_size() > kMostRoutinelyChecksummed ||
         IsLinkedDebugFile(candidate);
}

bool CandidateFiles::IsLinkedDebugFile(const Candidate& candidate) const {
  return known_.debug_link != 0 &&
         DebugLinkChecksum(*candidate.file.elf) == known_.debug_link;
}

ModuleFiles CandidateFiles::Choose() const {
  ModuleFiles files{.fingerprint = known_};
  if (!misfit_.empty()) {
    files.rejection = misfit_ + " has the same build ID but is another build";
  }
  const auto rival_of = [&](const Candidate& candidate) {
    return std::ranges::find_if(candidates_, [&](const Candidate& other) {
      return !candidate.fingerprint.AgreesWith(other.fingerprint);
    });
  };
  for (const Candidate& candidate : candidates_) {
    const FoundFile& file = candidate.file;
    if (const auto rival = rival_of(candidate);
        rival != candidates_.end() && !IsLinkedDebugFile(candidate)) {
      files.rejection =
          absl::StrCat(rival->file.path, " and ", file.path,
                       " are different builds, and either may be this one");
      continue;
    }
    files.fingerprint.Learn(candidate.fingerprint);
    if (!files.binary && HasCode(*file.elf)) files.binary = file;
    // A file with symbols alone will do, unless one with DWARF turns up.
    if (files.debug && HasDwarf(*files.debug.elf)) continue;
    const bool is_binary = file.elf == files.binary.elf;
    if (HasDwarf(*file.elf) || (!files.debug && !is_binary &&
                                file.elf->FindSection(".symtab") != nullptr)) {
      files.debug = file;
    }
  }
  return files;
}

}  // namespace cairn
