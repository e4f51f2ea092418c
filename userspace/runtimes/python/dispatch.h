#ifndef CAIRN_USERSPACE_RUNTIMES_PYTHON_DISPATCH_H_
#define CAIRN_USERSPACE_RUNTIMES_PYTHON_DISPATCH_H_

#include "absl/strings/string_view.h"

namespace cairn::python {

// Whether a function of CPython is its loop, or part of how it makes a call.
bool IsDispatch(absl::string_view function);

}  // namespace cairn::python

#endif  // CAIRN_USERSPACE_RUNTIMES_PYTHON_DISPATCH_H_
