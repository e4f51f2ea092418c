#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "code_patterns.h"
#include "userspace/unwind/derive/derive.h"
#include "userspace/unwind/derive/path_states.h"

namespace cairn {
namespace {

// How far back an entry is looked for: first near by, and then further.
constexpr uint64_t kEntrySearchReaches[] = {2 << 10, 64 << 10};
// Steps taken past the wanted instruction, in search of evidence.
constexpr int kStepsPastTarget = 64;
constexpr int kCallAlignment = 16;

struct EntryCandidate {
  uint64_t address = 0;
  // Otherwise it may be any block in the middle of a function.
  bool is_certain = false;
};

// Decodes `range` from front to back, for the instructions that the one before
// may not run into. The last comes first.
std::vector<EntryCandidate> SweepForEntries(CodeReader& code, CodeRange range) {
  using enum arch::Instruction::Flow;
  std::vector<EntryCandidate> candidates;
  absl::flat_hash_set<uint64_t> called;
  bool follows_end = true;
  int filler_traps = 0;
  for (uint64_t at = range.start; at < range.end;) {
    const std::optional<arch::Instruction> found = code.At(at);
    if (found && follows_end && !found->is_padding) {
      // lld and V8 fill the space between functions with traps.
      candidates.push_back({at, filler_traps > 1 && at % 16 == 0});
    }
    const bool is_filler = !found || (follows_end && found->is_padding);
    follows_end = is_filler || (found->flow != kNext && found->flow != kBranch);
    filler_traps = found && found->is_padding && found->flow == kTrap
                       ? filler_traps + 1
                       : 0;
    if (found && found->flow == kCall) called.insert(found->target);
    at += found ? found->size : 1;
  }
  for (EntryCandidate& candidate : candidates) {
    candidate.is_certain |= called.contains(candidate.address);
  }
  std::ranges::reverse(candidates);
  return candidates;
}

// Tests one guess at where a function begins. It runs the code symbolically
// from that supposed entry to the wanted instruction, and watches for anything
// that a function would not do, such as return with its frame still in place.
// It keeps the evidence for and against the guess, and visits unwind states
// only if the guess is confirmed. All trials for one address share
// `steps_left`.
class EntryTrial {
 public:
  EntryTrial(CodeReader& code, const DerivationRequest& request,
             EntryCandidate entry, size_t& steps_left)
      : code_(code),
        request_(request),
        entry_(entry),
        steps_left_(steps_left),
        search_(code, entry.address, request.bounds.end) {}

  bool Run(StateVisitor visit) {
    Explore();
    if (target_ == nullptr && !ExploreFromSwitch()) return false;
    if (is_refuted_ || !IsConfirmed()) return false;
    if (IsFirstFrame()) {
      FrameState first{.cfa = {CAIRN_ARCH_SP}};
      first.registers[CAIRN_ARCH_PC].kind = FrameState::Place::Kind::kLost;
      const ElfAddress start(target_->address);
      visit(start, start + target_->instruction.size, first);
      return true;
    }
    if (!StateAtStep(*target_, *caller_)) return false;
    VisitPathStates(search_, *target_, *caller_, request_.bounds, visit);
    return true;
  }

 private:
  using Step = PathSearch::Step;

  void Explore() {
    for (int past = 0;
         past < kStepsPastTarget && steps_left_ > 0 && !is_refuted_;
         --steps_left_) {
      Step* step = target_ == nullptr || has_assumed_jump_
                       ? search_.Next()
                       : search_.NextWithoutCall();
      if (step == nullptr) return;
      if (!caller_) caller_ = CallerState(step->before);
      if (step->address == request_.instruction) target_ = step;
      past += target_ != nullptr;
      Examine(*step);
    }
  }

  void Examine(Step& step) {
    using enum arch::Instruction::Flow;
    const std::optional<int64_t> frame = FrameSize(step);
    if (step.instruction.flow == kIndirectJump) switches_.push_back(&step);
    if (!frame) return;
    has_made_frame_ |= *frame > CAIRN_ARCH_PUSHED_BY_CALL;
    const bool is_leaving = step.instruction.flow == kReturn ||
                            step.instruction.flow == kImportJump;
    const bool is_misaligned_call =
        step.instruction.is_call() && *frame % kCallAlignment != 0 &&
        !entry_.is_certain && !HasFrameRecord(step.before, *caller_);
    has_aligned_call_ |= step.instruction.is_call() && !is_misaligned_call;
    if (!is_misaligned_call &&
        !(is_leaving && *frame != CAIRN_ARCH_PUSHED_BY_CALL)) {
      return;
    }
    // Past a call, it is more likely that the call does not return.
    if (step.last_call == nullptr || &step == target_) {
      is_refuted_ = true;
    } else if (target_ == nullptr) {
      search_.DiscardAfter(*step.last_call);
    }
  }

  std::optional<int64_t> FrameSize(const Step& step) const {
    return caller_->sp().Above(step.before.sp());
  }

  // Code that only a jump table leads to has the frame of that jump. A jump
  // with less of a frame is a tail call.
  bool ExploreFromSwitch() {
    std::erase_if(switches_,
                  [](const Step* step) { return step->is_discarded; });
    if (switches_.empty() || is_refuted_) return false;
    const auto depth = [&](const Step* step) {
      return FrameSize(*step).value_or(INT64_MAX);
    };
    Step* deepest = std::ranges::max(switches_, {}, depth);
    if (std::ranges::any_of(switches_, [&](const Step* step) {
          return depth(step) != depth(deepest) &&
                 depth(step) != CAIRN_ARCH_PUSHED_BY_CALL;
        })) {
      return false;
    }
    has_assumed_jump_ = true;
    search_.AssumeJump(*deepest, request_.instruction);
    Explore();
    if (target_ == nullptr) return false;
    // Exceptions land in code that no jump leads to either.
    const bool may_be_tail_call =
        has_made_frame_ && depth(deepest) == CAIRN_ARCH_PUSHED_BY_CALL;
    const std::optional<FunctionRange> function =
        code_.source().function_at(request_.instruction);
    return search_.has_rejoined() ||
           (function && function->start == entry_.address && !may_be_tail_call);
  }

  // A block in the middle of a function saves no link register, and its calls
  // are a return address short of aligned.
  bool IsConfirmed() const {
    if (entry_.is_certain || HasFrameRecord(target_->before, *caller_)) {
      return true;
    }
    return CAIRN_ARCH_PUSHED_BY_CALL != 0
               ? has_aligned_call_
               : !target_->before.AddressesOf((*caller_)[CAIRN_ARCH_PC])
                      .empty();
  }

  // A fiber's first code calls the fiber's function with no frame of its own,
  // and does not return. No function that was called itself would do that.
  bool IsFirstFrame() const {
    return entry_.is_certain &&
           target_->instruction.flow ==
               arch::Instruction::Flow::kIndirectCall &&
           FrameSize(*target_) == CAIRN_ARCH_PUSHED_BY_CALL &&
           code_.ReturnsFrom(entry_.address) == CodeReader::Returns::kNever;
  }

  CodeReader& code_;
  const DerivationRequest& request_;
  EntryCandidate entry_;
  size_t& steps_left_;
  PathSearch search_;
  std::optional<MachineState> caller_;
  const Step* target_ = nullptr;
  std::vector<Step*> switches_;
  bool has_assumed_jump_ = false;
  bool has_aligned_call_ = false;
  bool has_made_frame_ = false;
  bool is_refuted_ = false;
};

}  // namespace

bool DeriveByEntry(CodeReader& code, const DerivationRequest& request,
                   StateVisitor visit) {
  size_t steps_left = kMostDerivationSteps;
  const auto run_from = [&](EntryCandidate entry) {
    return EntryTrial(code, request, entry, steps_left).Run(visit);
  };
  const uint64_t wanted = request.instruction;
  if (const auto function = code.source().function_at(wanted)) {
    return !function->is_cold_part && run_from({function->start, true});
  }
  uint64_t tried_from = wanted + 1;
  for (const uint64_t reach : kEntrySearchReaches) {
    const uint64_t start =
        wanted - std::min(reach, wanted - request.bounds.start);
    for (const EntryCandidate entry :
         SweepForEntries(code, {start, wanted + 1})) {
      // A sweep that starts amid code takes a while to fall into step with it.
      constexpr uint64_t kOutOfStep = 32;
      if (entry.address >= tried_from || (start != request.bounds.start &&
                                          entry.address < start + kOutOfStep)) {
        continue;
      }
      tried_from = entry.address;
      if (run_from(entry)) return true;
      if (entry.is_certain || steps_left == 0) return false;
    }
    if (start == request.bounds.start) break;
  }
  return false;
}

}  // namespace cairn
