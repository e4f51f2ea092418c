#ifndef CAIRN_USERSPACE_BASE_LAZY_LIBRARY_H_
#define CAIRN_USERSPACE_BASE_LAZY_LIBRARY_H_

// Libraries that would slow every command's start are loaded on first use. The
// package lists them by hand, in scripts/cmake/packaging.cmake.

#include <dlfcn.h>

// The function `name` of `library`, a handle from dlopen, with its declared
// type.
#define FUNCTION_IN(library, name) \
  reinterpret_cast<decltype(&(name))>(dlsym((library), #name))

#endif  // CAIRN_USERSPACE_BASE_LAZY_LIBRARY_H_
