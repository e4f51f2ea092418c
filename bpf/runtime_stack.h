#ifndef CAIRN_BPF_RUNTIME_STACK_H_
#define CAIRN_BPF_RUNTIME_STACK_H_

// Adds a language runtime's frames to the current task's sample.

#include "bpf/dialect.h"
#include "bpf/runtimes/sites.h"
#include "bpf/runtimes/walker.h"
#include "bpf/stack_copy.h"
#include "bpf/state.h"
#include "bpf/walk_env.h"
#include "cairn/record.h"

// This bounds what one sample can take of the ring. The next defines the rest.
#define MOST_BYTES_DEFINED (256 << 10)

CAIRN_ASSERT(sizeof(struct cairn_runtime_walk) <= CAIRN_RUNTIME_WALK_ROOM);

struct cairn_runtime_tables runtime_tables;

CAIRN_INLINE bool cairn_copy_memory(struct cairn_runtime_walk* walk, void* to,
                                    uint64_t size, uint64_t address) {
  (void)walk;
  return bpf_probe_read_user(to, size, (const void*)address) == 0;
}

CAIRN_INLINE bool cairn_is_defined(struct cairn_runtime_walk* walk,
                                   uint64_t key) {
  (void)walk;
  const uint64_t* bucket = runtime_tables.defined_keys[cairn_key_bucket(key)];
#pragma unroll
  for (int i = 0; i < CAIRN_KEYS_PER_BUCKET; ++i) {
    if (bucket[i] == key) return true;
  }
  return false;
}

// The key is marked only once the ring has the definition, so that no CPU's
// sample can get ahead of it.
CAIRN_INLINE bool cairn_send_definition(struct cairn_runtime_walk* walk) {
  void* to = own_ring();
  uint64_t size = walk->definition_size;
  barrier_var(size);
  if (size > sizeof(walk->definition_bytes)) return false;
  size += sizeof(walk->definition);
  walk->bytes_defined += size;
  if (walk->bytes_defined > MOST_BYTES_DEFINED || !has_room_for_pages(0) ||
      bpf_ringbuf_output(to, &walk->definition, size, BPF_RB_NO_WAKEUP)) {
    return false;
  }
  const uint64_t key = walk->definition.key;
  uint64_t* bucket = runtime_tables.defined_keys[cairn_key_bucket(key)];
  bucket[bpf_get_prandom_u32() % CAIRN_KEYS_PER_BUCKET] = key;
  return true;
}

CAIRN_INLINE struct cairn_site* cairn_site_entry(
    struct cairn_runtime_walk* walk, uint64_t hash) {
  (void)walk;
  return &runtime_tables.sites[hash >> (64 - CAIRN_SITE_BITS)];
}

CAIRN_INLINE bool cairn_find_taught_place(struct cairn_runtime_walk* walk,
                                          struct cairn_taught_place* place) {
  const struct task_struct* task = bpf_get_current_task_btf();
  const uint64_t start = task->mm->start_code;
  const uint64_t shape = cairn_program_shape(task->mm->end_code - start,
                                             task->mm->end_data - start);
  *place = runtime_tables.programs[cairn_program_slot(shape)];
  if (place->seal == cairn_seal_place(place, shape)) {
    place->numbers[0] += start;
    place->numbers[1] += start;
    return true;
  }
  *place =
      runtime_tables.processes[walk->definition.pid % CAIRN_TAUGHT_PROCESSES];
  return place->seal == cairn_seal_place(place, walk->place.process);
}

// Before the native walk, which keeps its stack pointers only if they may be
// needed. For most processes this one comparison is all that runtimes cost.
CAIRN_INLINE void look_for_runtime(struct cairn_scratch* scratch,
                                   const struct task_struct* task) {
  if (!reads_runtimes()) return;
  const struct cairn_sample_head* head = &scratch->sample.head;
  const uint64_t mark = process_hash(head) + task->mm->exec_vm;
  const uint64_t known =
      runtime_tables.native_marks[head->pid % CAIRN_NATIVE_MARKS];
  scratch->code_mark = mark == known ? 0 : mark;
}

// Until a payload is added, its room serves these two.
CAIRN_INLINE uint32_t* stack_pointers(struct cairn_scratch* scratch) {
  return (uint32_t*)((uint8_t*)&scratch->sample +
                     cairn_max_payload_offset(settings.max_depth));
}

CAIRN_INLINE struct cairn_runtime_walk* runtime_walk(
    struct cairn_scratch* scratch) {
  return (void*)(stack_pointers(scratch) + (settings.max_depth + 1) / 2 * 2);
}

// `place` is below the greatest depth.
CAIRN_INLINE void keep_stack_pointer(struct cairn_scratch* scratch,
                                     uint64_t place, uint64_t sp) {
  if (reads_runtimes() && scratch->code_mark != 0) {
    stack_pointers(scratch)[place] = sp;
  }
}

CAIRN_INLINE struct cairn_runtime_place* recent_place(
    struct cairn_scratch* scratch) {
  return &scratch
              ->recent_places[scratch->sample.head.pid % CAIRN_RECENT_PLACES];
}

// Global, as is the next, so that the verifier checks it once.
__noinline int begin_runtime_stack(struct cairn_scratch* scratch,
                                   struct cairn_runtime_walk* walk) {
  if (!scratch || !walk) return false;
  const struct cairn_sample_head* head = &scratch->sample.head;
  const struct task_struct* task = bpf_get_current_task_btf();
  const uint64_t process = process_hash(head);
  struct cairn_runtime_place* recent = recent_place(scratch);
  walk->thread_pointer = thread_pointer(task);
  walk->stack_pointer = scratch->walk.registers[CAIRN_ARCH_SP];
  walk->last_saved_register =
      scratch->walk.registers[CAIRN_ARCH_LAST_SAVED_REGISTER];
  walk->thread_id = head->tid;
  walk->place = *recent;
  if (walk->place.process != process) walk->place.runtime = CAIRN_RUNTIME_NONE;
  walk->place.process = process;
  walk->definition = (struct cairn_definition){
      .pid = head->pid, .address_space = head->address_space};
  walk->stack = (struct cairn_runtime_stack){.code_mark = scratch->code_mark};
  if (!cairn_begin_runtime_walk(walk)) return false;
  *recent = walk->place;
  return true;
}

// It asks about once a second for each page, since the address may be forged.
__noinline int ask_for_absent_name(struct cairn_scratch* scratch,
                                   struct cairn_runtime_walk* walk) {
  if (!scratch || !walk) return false;
  struct cairn_definition* request = &walk->definition;
  const uint64_t tag =
      cairn_mix_two(walk->place.process, scratch->sample.head.time_ns >> 30,
                    request->absent_name / CAIRN_PAGE_SIZE);
  if (cairn_recall_number(walk, tag) != 0) return false;
  cairn_remember_number(walk, tag, 1);
  request->key = 0;
#pragma unroll
  for (int i = 0; i < CAIRN_SOURCES; ++i) {
    request->parts[i] = (struct cairn_definition_part){.character_size = 1};
  }
  return has_room_for_pages(0) &&
         bpf_ringbuf_output(own_ring(), request, sizeof(*request),
                            BPF_RB_FORCE_WAKEUP) == 0;
}

struct runtime_env {
  struct cairn_runtime_walk* walk;
  struct cairn_runtime_frame* frames;
};

static long take_runtime_turn(uint32_t turn, struct runtime_env* env) {
  (void)turn;
  return !cairn_runtime_turn(env->walk, env->frames, settings.max_depth);
}

// After the native frames are in place, and before the kernel's are.
CAIRN_INLINE void add_runtime_stack(struct cairn_scratch* scratch) {
  if (scratch->code_mark == 0) return;
  struct cairn_sample_head* head = &scratch->sample.head;
  uint64_t natives = *(volatile uint16_t*)&head->user_frames;
  barrier_var(natives);
  if (natives > settings.max_depth) return;
  // Otherwise the compiler may keep a copy from before the check on the stack,
  // and Linux 6.1 would not know its bound.
  barrier_var(natives);
  struct cairn_runtime_stack* stack =
      (void*)((uint8_t*)&scratch->sample + cairn_frame_offset(natives));
  struct runtime_env env = {runtime_walk(scratch), (void*)(stack + 1)};
  if (begin_runtime_stack(scratch, env.walk)) {
    bpf_loop(cairn_most_runtime_turns(settings.max_depth), take_runtime_turn,
             &env, 0);
    if (env.walk->definition.absent_name != 0)
      ask_for_absent_name(scratch, env.walk);
  }
  cairn_end_runtime_walk(env.walk);
  *stack = env.walk->stack;
  // Its types may have moved, if the library was loaded anew.
  if (stack->outcome == CAIRN_RUNTIME_BROKEN)
    recent_place(scratch)->process = 0;
  uint64_t count = stack->frame_count;
  barrier_var(count);
  if (count > settings.max_depth) return;
  head->runtime_words = cairn_runtime_words(count, count == 0 ? 0 : natives);
  if (count == 0) return;
  bpf_probe_read_kernel((struct cairn_runtime_frame*)(stack + 1) + count,
                        natives * sizeof(uint32_t), stack_pointers(scratch));
}

#endif  // CAIRN_BPF_RUNTIME_STACK_H_
