#ifndef CAIRN_USERSPACE_CAPTURE_SKELETON_H_
#define CAIRN_USERSPACE_CAPTURE_SKELETON_H_

// The generated skeleton, after the types of its variables.

#include "cairn/call_payload.h"
#include "cairn/heap.h"
#include "cairn/runtime.h"
#include "cairn/settings.h"
#include "cairn/wait.h"
#include "cairn_bpf.skel.h"

#endif  // CAIRN_USERSPACE_CAPTURE_SKELETON_H_
