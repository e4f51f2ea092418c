#ifndef CAIRN_USERSPACE_TRACE_ARGUMENTS_CAPTURE_PLAN_H_
#define CAIRN_USERSPACE_TRACE_ARGUMENTS_CAPTURE_PLAN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cairn/call_payload.h"
#include "userspace/trace/arguments/argument_value.h"
#include "userspace/trace/arguments/convention.h"

namespace cairn {

// What the uprobe on one function copies, and how the arguments are put back
// together from that. The constructor turns each parameter's place into a list
// of memory reads for the BPF program, which sends their results with the
// registers as one payload for each call. It also keeps where each argument's
// bytes will lie in that payload, for Assemble. A plan does not change once it
// is made.
class CapturePlan {
 public:
  // `placements` has one for each of `parameters`.
  CapturePlan(const std::vector<Parameter>& parameters,
              const std::vector<Placement>& placements,
              const Convention& convention, bool with_floats);

  const cairn_call_plan& for_probe() const { return probe_; }
  std::vector<ArgumentValue> Assemble(const cairn_call_payload& payload) const;

 private:
  // Some bytes of a value, and where they are in the payload.
  struct Copy {
    uint64_t offset = 0;
    uint64_t size = 0;
    size_t from = 0;
    uint64_t needs_reads = 0;  // Bits of reads_done.
    bool needs_floats = false;
    Gap gap = Gap::kNone;  // If it is known beforehand that they will not come.
  };

  struct Argument {
    ArgumentValue blank;  // With the constants filled in.
    std::optional<Copy> address;
    std::vector<Copy> copies;
    std::vector<Copy> strings;  // `offset` is the pointer's.
  };

  Argument PlanArgument(const Parameter& parameter, const Placement& placement);
  Copy PlanPiece(const Piece& piece);
  Copy PlanRegister(uint32_t reg, uint64_t size);
  Copy PlanRead(const Copy& address, int64_t displacement, uint64_t size,
                bool is_string = false);
  void PlanStrings(const ValueType& type, uint64_t offset, Argument& argument);
  static Gap GapOf(const Copy& copy, const cairn_call_payload& payload);

  const Convention* convention_;
  bool with_floats_;
  cairn_call_plan probe_{};
  std::vector<Argument> arguments_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_ARGUMENTS_CAPTURE_PLAN_H_
