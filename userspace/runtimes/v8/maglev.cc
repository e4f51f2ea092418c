#include "userspace/runtimes/v8/maglev.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "arch/instruction.h"
#include "userspace/base/byte_reader.h"
#include "userspace/runtimes/vm/instruction_reader.h"

namespace cairn::v8 {
namespace {

constexpr uint32_t kMostPoints = 1 << 14;

// A translation is a list of operations. This has the number of operands of
// each.
constexpr absl::string_view kOperands =
    "643321343331003311101111111111111111101111121";
constexpr uint8_t kLastInterpretedFrame = 1;
constexpr uint8_t kFirstBegin = 14;
constexpr uint8_t kLastBegin = 15;
constexpr uint8_t kAsInBasis = 44;

struct Operation {
  uint8_t kind;
  uint64_t operands[2] = {};  // The first two.
};

bool IsBegin(uint8_t kind) { return kind >= kFirstBegin && kind <= kLastBegin; }

// To save room, a translation can say that its next operations are those at the
// same places in an earlier one, its basis.
std::optional<std::vector<Operation>> ReadOperations(
    absl::string_view translations, size_t offset, bool is_basis) {
  ByteReader reader(translations);
  reader.Seek(offset);
  std::vector<Operation> operations;
  std::vector<Operation> basis;
  while (!reader.empty()) {
    Operation operation{reader.U8()};
    if (IsBegin(operation.kind) != operations.empty()) break;
    if (operation.kind >= kAsInBasis) {
      const uint64_t count = operation.kind == kAsInBasis
                                 ? reader.Uleb128()
                                 : operation.kind - kOperands.size();
      if (count > basis.size() || operations.size() > basis.size() - count)
        return std::nullopt;
      std::copy_n(basis.begin() + operations.size(), count,
                  std::back_inserter(operations));
      continue;
    }
    for (int i = 0; i < kOperands[operation.kind] - '0'; ++i) {
      const uint64_t operand = reader.Uleb128();
      if (i < 2) operation.operands[i] = operand;
    }
    if (const uint64_t back = operation.operands[0];
        operations.empty() && back != 0 && !is_basis) {
      basis = ReadOperations(translations, offset - back, true).value_or(basis);
    }
    operations.push_back(operation);
  }
  if (!reader.ok() || operations.empty()) return std::nullopt;
  return operations;
}

// By offset in the code, where each point's translation begins.
using Points = absl::flat_hash_map<uint64_t, uint32_t>;

// Each point has an exit at the end of the code, which is entered by a branch,
// or else in place of a return.
Points ReadExits(const MaglevCode& code, const Heap& heap) {
  constexpr uint32_t kFirstPoint = 12;
  constexpr uint32_t kWordsPerPoint = 3;
  const uint32_t words = std::min<uint32_t>(code.data.Integer(8) - kFirstPoint,
                                            kMostPoints * kWordsPerPoint);
  const std::string bytes = heap.memory().Bytes(
      code.data.address + 16 + 8ULL * kFirstPoint, 8ULL * words);
  Points exits;
  for (ByteReader reader(bytes); !reader.empty();) {
    reader.Skip(8);
    const uint32_t translation = reader.U64() >> 32;
    exits[reader.U64() >> 32] = translation;
  }
  return exits;
}

// From the table of safepoints, which follows the instructions.
Points ReadReturns(const MaglevCode& code, const Points& exits,
                   ProcessMemory& memory) {
  struct Header {
    uint32_t stack_slots, count, sizes, tagged_slots;
  };
  const auto header = memory.Get<Header>(code.start + code.size);
  if ((header.sizes & 1) == 0 || header.count > kMostPoints) return {};
  const size_t registers_size = header.sizes >> 1 & 7;
  const size_t offset_size = header.sizes >> 4 & 7;
  const size_t index_size = header.sizes >> 7 & 7;
  const std::string table = memory.Bytes(
      code.start + code.size + sizeof(header),
      header.count * (2 * offset_size + index_size + 1 + registers_size));
  ByteReader reader(table);
  const auto read_offset = [&] {
    uint64_t offset = 0;
    const absl::string_view bytes = reader.Bytes(offset_size);
    if (!bytes.empty()) std::memcpy(&offset, bytes.data(), bytes.size());
    return offset;
  };
  Points returns;
  while (!reader.empty()) {
    const uint64_t return_offset = read_offset();
    reader.Skip(index_size);
    const auto exit = exits.find(read_offset() - 1);
    reader.Skip(1 + registers_size);
    if (exit != exits.end()) returns[return_offset] = exit->second;
  }
  return returns;
}

// Follows the instructions from `at`, taking no conditional branch.
std::optional<uint32_t> NextTranslation(uint64_t at, bool has_called,
                                        const MaglevCode& code,
                                        const Heap& heap) {
  const Points exits = ReadExits(code, heap);
  const Points returns = ReadReturns(code, exits, heap.memory());
  if (has_called && exits.contains(at)) return exits.at(at);
  using Flow = arch::Instruction::Flow;
  InstructionReader instructions(heap.memory(), code.start);
  for (int left = 64; left > 0 && at < code.size; --left) {
    if (has_called && returns.contains(at)) return returns.at(at);
    const std::optional<arch::Instruction> next = instructions.At(at);
    if (!next) break;
    const bool jumps = next->flow == Flow::kJump;
    if ((jumps || next->flow == Flow::kBranch) &&
        exits.contains(next->target)) {
      return exits.at(next->target);
    }
    has_called = next->is_call();
    if (!jumps && !has_called && next->flow != Flow::kNext &&
        next->flow != Flow::kBranch) {
      break;
    }
    at = jumps ? next->target : at + next->size;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<MaglevFrame>> DecodeTranslation(
    absl::string_view translations, size_t offset) {
  const auto operations = ReadOperations(translations, offset, false);
  if (!operations) return std::nullopt;
  std::vector<MaglevFrame> frames;
  for (const auto& [kind, operands] : *operations) {
    if (kind > kLastInterpretedFrame) continue;
    // The lowest bit is a sign. A function's entry is at -1.
    const uint64_t position = operands[0] % 2 != 0 ? 0 : operands[0] / 2;
    frames.push_back({static_cast<uint32_t>(operands[1] / 2),
                      static_cast<uint32_t>(position)});
  }
  return frames;
}

std::optional<std::vector<MaglevFrame>> MaglevFramesAt(uint64_t address,
                                                       bool is_return_address,
                                                       const MaglevCode& code,
                                                       const Heap& heap) {
  const std::optional<uint32_t> translation =
      NextTranslation(address - code.start, is_return_address, code, heap);
  if (!translation) return std::vector<MaglevFrame>();
  return DecodeTranslation(heap.Bytes(code.data.Element(0)).value_or(""),
                           *translation);
}

}  // namespace cairn::v8
