#include "userspace/runtimes/hotspot/jvm.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "bpf/runtimes/hotspot/code_heap.h"
#include "bpf/runtimes/hotspot/method.h"
#include "userspace/base/status_macros.h"
#include "userspace/runtimes/hotspot/methods.h"

namespace cairn::hotspot {

absl::Status Jvm::Claim(const VmPlace& place, NativeVmWalk& walk) {
  if (!place.is_generated || walk.vm.range_count != 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::optional<Layout> layout,
                   ReadLayout(exports_, bias_, walk.memory));
  if (!layout) return absl::OkStatus();
  layout_ = *layout;
  walk.vm.hotspot = layout->walked;
  walk.vm.ranges[walk.vm.range_count++] = layout->code;
  return absl::OkStatus();
}

VirtualMachine::Naming Jvm::Name(const cairn_vm_frame& frame,
                                 NativeFrame native, NativeVmWalk& walk,
                                 std::vector<VmCall>& calls) {
  const bool has_position = frame.position != CAIRN_NO_POSITION;
  if (cairn_range_has(&layout_.walked.interpreter, native.address().value())) {
    const VmFunction* method =
        frame.object == 0 ? &between_methods_ : Interpreted(frame, walk);
    if (method == nullptr) return Naming::kFailed;
    calls.push_back(
        {method, has_position ? method->LineAt(frame.position) : 0});
    return Naming::kWhole;
  }
  Blob* blob = BlobOf(frame, walk);
  if (blob == nullptr) return Naming::kFailed;
  scopes_.clear();
  if (blob->code && has_position) {
    blob->code->ScopesAt(layout_, PlaceOf(*blob, frame, native, walk), scopes_);
  }
  if (scopes_.empty()) calls.push_back({InBlob(*blob, 0, frame, walk)});
  for (const auto& [index, position] : scopes_) {
    const VmFunction* method = InBlob(*blob, index, frame, walk);
    calls.push_back({method, method == nullptr ? 0 : method->LineAt(position)});
  }
  return Naming::kWhole;
}

const VmFunction* Jvm::Interpreted(const cairn_vm_frame& frame,
                                   NativeVmWalk& walk) {
  const Key key(frame.object, frame.check);
  if (const auto known = methods_.find(key); known != methods_.end()) {
    return &known->second;
  }
  const auto is_still_there = [&] {
    cairn_begin_vm_walk(&walk);
    return hotspot_read_method(&walk, frame.object) &&
           cairn_vm_recent_function(&walk, frame.object)
                   ->values[HOTSPOT_CHECK] == frame.check;
  };
  std::optional<VmFunction> method =
      ReadMethod(layout_, walk.memory, frame.object);
  if (!method || !is_still_there()) return nullptr;
  bytes_ += method->bytes();
  return &(methods_[key] = *std::move(method));
}

// HotSpot takes away a blob's method before it frees any class that the blob
// refers to.
bool Jvm::IsStillThere(const cairn_vm_frame& frame, NativeVmWalk& walk) const {
  return hotspot_read_blob(&walk, frame.object) &&
         walk.blob.check == frame.check &&
         (!walk.blob.is_method || cairn_vm_field(&walk, layout_.method) != 0);
}

Jvm::Blob* Jvm::BlobOf(const cairn_vm_frame& frame, NativeVmWalk& walk) {
  const Key key(frame.object, frame.check);
  if (const auto known = blobs_.find(key); known != blobs_.end()) {
    return &known->second;
  }
  if (!IsStillThere(frame, walk)) return nullptr;
  Blob blob;
  if (walk.blob.is_method) {
    blob.code.emplace(layout_, walk);
  } else {
    blob.functions[0].name =
        absl::StrCat("[", walk.memory.CString(walk.blob.name), "]");
  }
  if (!IsStillThere(frame, walk)) return nullptr;
  bytes_ += sizeof(blob) + (blob.code ? blob.code->bytes() : 0);
  return &(blobs_[key] = std::move(blob));
}

uint64_t Jvm::PlaceOf(Blob& blob, const cairn_vm_frame& frame,
                      NativeFrame native, NativeVmWalk& walk) {
  const uint64_t address = native.address().value();
  if (native.is_return_address() || !blob.code) return address;
  if (const auto known = blob.places.find(address);
      known != blob.places.end()) {
    return known->second;
  }
  const uint64_t place =
      blob.code->EntryAhead(address, walk.memory).value_or(address);
  if (!IsStillThere(frame, walk)) return address;
  bytes_ += 4 * sizeof(place);
  return blob.places[address] = place;
}

const VmFunction* Jvm::InBlob(Blob& blob, uint32_t method_index,
                              const cairn_vm_frame& frame, NativeVmWalk& walk) {
  if (const auto known = blob.functions.find(method_index);
      known != blob.functions.end()) {
    return &known->second;
  }
  if (!blob.code) return nullptr;
  std::optional<VmFunction> method = ReadMethod(
      layout_, walk.memory, blob.code->MethodAt(method_index, walk.memory));
  if (!method || !IsStillThere(frame, walk)) return nullptr;
  bytes_ += method->bytes();
  return &(blob.functions[method_index] = *std::move(method));
}

void Jvm::ForgetNames() {
  methods_.clear();
  blobs_.clear();
  bytes_ = 0;
}

}  // namespace cairn::hotspot
