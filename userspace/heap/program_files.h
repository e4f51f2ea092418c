#ifndef CAIRN_USERSPACE_HEAP_PROGRAM_FILES_H_
#define CAIRN_USERSPACE_HEAP_PROGRAM_FILES_H_

// The files that running a program involves, found before it runs.

#include <cstdint>
#include <string>

#include "userspace/base/unique_fd.h"

namespace cairn {

// As execvp finds it. Empty if there is none.
std::string FindCommand(const std::string& name);

// By that thread's root and working folder. Null on failure.
SharedFd OpenAsThread(uint32_t tid, const std::string& path);

// What the kernel runs for a script, or to load a dynamic program. Empty for a
// static one.
std::string InterpreterOf(const SharedFd& file);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_HEAP_PROGRAM_FILES_H_
