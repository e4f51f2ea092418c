#ifndef CAIRN_BPF_BUDGET_H_
#define CAIRN_BPF_BUDGET_H_

// Bounds the time that each CPU spends on samples with interrupts off. The
// kernel limits only how many there are, while one may cost a microsecond or,
// with a deep stack, a thousand times that.
//
// Work puts a CPU in debt, for a multiple of the time that it took, and the
// debt runs out as time passes. A CPU that is too far in debt sheds samples: it
// counts them, and walks no stack.

#include "bpf/state.h"
#include "cairn/record.h"
#include "cairn/rule_tables.h"
#include "cairn/stop_reason.h"

// The debt for each nanosecond of work. So samples may take a quarter of a CPU.
// Waits may take half: a thread that is slowed switches less often, whereas a
// timer fires regardless.
#define PRICE_OF_SAMPLING 4
#define PRICE_OF_WAITS 2

// This allows a burst, such as the stack copies when a large program starts.
#define MOST_DEBT_NS 200000000ULL

// Reading the clock again would add several percent to a cheap sample, so only
// one in so many is timed, and pays for the rest.
#define CHEAP_SAMPLES_PER_TIMING 16
#define MOST_CHEAP_FRAMES 128

// A longer time means that a hypervisor took the CPU away meanwhile.
#define LONGEST_CHEAP_SAMPLE_NS 250000ULL
#define LONGEST_SAMPLE_NS 40000000ULL

CAIRN_INLINE bool is_in_debt_by(const struct cairn_cpu_state* cpu,
                                uint64_t debt_ns, uint64_t now_ns) {
  return cpu && cpu->in_debt_until_ns > now_ns + debt_ns;
}

CAIRN_INLINE void count_shed_sample(void) {
  count(CAIRN_COUNT_TAKEN);
  count(CAIRN_COUNT_OVER_BUDGET);
}

// Global, so that the verifier checks it once, not for each way a walk ends.
__noinline int add_debt(uint64_t start_ns, uint64_t longest_ns,
                        uint64_t price) {
  struct cairn_cpu_state* cpu = this_cpu_state();
  if (!cpu) return 0;
  uint64_t spent_ns = bpf_ktime_get_ns() - start_ns;
  if (spent_ns > longest_ns) spent_ns = longest_ns;
  if (cpu->in_debt_until_ns < start_ns) cpu->in_debt_until_ns = start_ns;
  cpu->in_debt_until_ns += spent_ns * price;
  return 0;
}

// For the work on a sample since `start_ns`.
CAIRN_INLINE void pay_for_sample(const struct cairn_sample_head* head,
                                 uint64_t start_ns, uint64_t price) {
  const bool may_have_copied_stack =
      head->stop_reason == CAIRN_STOP_RULE_NOT_LOADED;
  // Not the top bits, by which wakeup_flag picks samples for extra work.
  const uint64_t chance = cairn_hash(head->time_ns) >> 56;
  if (may_have_copied_stack ||
      head->user_frames + head->runtime_words > MOST_CHEAP_FRAMES) {
    add_debt(start_ns, LONGEST_SAMPLE_NS, price);
  } else if (chance % CHEAP_SAMPLES_PER_TIMING == 0) {
    add_debt(start_ns, LONGEST_CHEAP_SAMPLE_NS,
             price * CHEAP_SAMPLES_PER_TIMING);
  }
}

#endif  // CAIRN_BPF_BUDGET_H_
