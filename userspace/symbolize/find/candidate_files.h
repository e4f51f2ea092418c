#ifndef CAIRN_USERSPACE_SYMBOLIZE_FIND_CANDIDATE_FILES_H_
#define CAIRN_USERSPACE_SYMBOLIZE_FIND_CANDIDATE_FILES_H_

#include <string>
#include <vector>

#include "userspace/profile/module.h"
#include "userspace/symbolize/find/module_files.h"

namespace cairn {

// Chooses a module's binary and debug file among files that have its build ID.
// It keeps each file that fits open until the choice is made.
//
// An ID proves little, so each file's fingerprint (hashes of its layout, code
// and symbols) must agree with the module's. A stripped module says nothing of
// its symbols, though. If two files then fit it and contradict each other,
// neither is used, unless the module's .gnu_debuglink picks one.
class CandidateFiles {
 public:
  explicit CandidateFiles(const Module& module);

  // False if the file is of another build. Earlier files are preferred.
  bool Add(FoundFile file);
  // The same for the file at the module's own path, which others must fit.
  bool AddOwn(FoundFile file);

  // The best of those added, without the alternate file.
  ModuleFiles Choose() const;

 private:
  struct Candidate {
    FoundFile file;
    Fingerprint fingerprint;
  };

  bool Fits(const Candidate& candidate) const;
  bool IsLinkedDebugFile(const Candidate& candidate) const;

  const Module& module_;
  Fingerprint known_;
  std::vector<Candidate> candidates_;
  std::string misfit_;  // The path of the last file that was refused.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_FIND_CANDIDATE_FILES_H_
