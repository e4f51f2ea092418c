#include "userspace/runtimes/native_runtime_walker.h"

#include <cstring>
#include <memory>
#include <optional>

#include "bpf/runtimes/walker.h"

namespace {

struct NativeWalk : cairn_runtime_walk {
  const cairn::RuntimeThread* thread;
  cairn_site site;  // One walk has little use for more.
};

const cairn::RuntimeThread& ThreadOf(cairn_runtime_walk* walk) {
  return *static_cast<NativeWalk*>(walk)->thread;
}

}  // namespace

CAIRN_INLINE bool cairn_copy_memory(cairn_runtime_walk* walk, void* to,
                                    uint64_t size, uint64_t address) {
  if (size == 0 || ThreadOf(walk).read(address, to, size)) return true;
  std::memset(to, 0, size);
  return false;
}

CAIRN_INLINE bool cairn_is_defined(cairn_runtime_walk* walk, uint64_t key) {
  return ThreadOf(walk).is_defined(key);
}

CAIRN_INLINE bool cairn_send_definition(cairn_runtime_walk* walk) {
  const std::optional<cairn::Definition> definition = cairn::DecodeDefinition(
      {reinterpret_cast<const char*>(&walk->definition),
       sizeof(walk->definition) + walk->definition_size});
  if (definition) ThreadOf(walk).define(*definition);
  return definition.has_value();
}

CAIRN_INLINE cairn_site* cairn_site_entry(cairn_runtime_walk* walk,
                                          uint64_t /*hash*/) {
  return &static_cast<NativeWalk*>(walk)->site;
}

CAIRN_INLINE bool cairn_find_taught_place(cairn_runtime_walk* walk,
                                          cairn_taught_place* place) {
  *place = ThreadOf(walk).taught.value_or(cairn_taught_place());
  return ThreadOf(walk).taught.has_value();
}

namespace cairn {

RuntimeStack WalkRuntime(const RuntimeThread& thread, uint32_t max_depth,
                         std::vector<cairn_runtime_frame>& frames) {
  const auto walk = std::make_unique<NativeWalk>();
  walk->thread = &thread;
  walk->thread_pointer = thread.thread_pointer;
  walk->stack_pointer = thread.stack_pointer;
  walk->thread_id = thread.id;
  frames.resize(max_depth);
  if (cairn_begin_runtime_walk(walk.get())) {
    for (uint32_t left = cairn_most_runtime_turns(max_depth); left > 0;
         --left) {
      if (!cairn_runtime_turn(walk.get(), frames.data(), max_depth)) break;
    }
  }
  cairn_end_runtime_walk(walk.get());
  frames.resize(walk->stack.frame_count);
  return {walk->stack, frames};
}

}  // namespace cairn
