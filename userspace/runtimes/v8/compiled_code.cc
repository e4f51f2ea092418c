#include "userspace/runtimes/v8/compiled_code.h"

#include <algorithm>
#include <optional>
#include <string>

#include "arch/instruction.h"
#include "userspace/base/byte_reader.h"
#include "userspace/runtimes/v8/maglev.h"

namespace cairn::v8 {
namespace {

struct Code {
  Object object;
  uint64_t start;  // Of its instructions.
};

// A function's instructions are aligned, and follow an object's header. So the
// nearest such header below an address is that of its code.
std::optional<Code> FindCode(uint64_t address, const Heap& heap) {
  constexpr uint64_t kAlignment = 32;
  constexpr uint64_t kLongestCode = 1 << 20;
  const Layout& layout = heap.layout();
  uint64_t page[CAIRN_PAGE_SIZE / 8];
  uint64_t page_start = 1;
  for (uint64_t start = address / kAlignment * kAlignment;
       address - start < kLongestCode; start -= kAlignment) {
    const uint64_t header = start - layout.instructions_start;
    if (header - page_start >= sizeof(page)) {
      page_start = header / sizeof(page) * sizeof(page);
      if (!heap.memory().Read(page_start, page, sizeof(page))) break;
    }
    const uint64_t map = page[(header - page_start) / 8];
    if (!cairn_may_be_pointer(map - 1) ||
        heap.TypeOfMap(map) != layout.types.instructions) {
      continue;
    }
    Object code = heap.Read(header + 1);
    if (code.type != layout.types.code) code = heap.Read(code.Word(8));
    if (code.type != layout.types.code) break;
    return Code{code, start};
  }
  return std::nullopt;
}

// V8 deoptimizes a function that is in a call by changing the return address,
// to one of a row of calls at the code's end. No table leads back from there.
bool IsDeoptimized(NativeFrame frame, ProcessMemory& memory) {
  if (!frame.is_return_address()) return false;
  const uint64_t address = frame.address().value();
  const std::optional<arch::Instruction> next =
      arch::DecodeInstruction(memory.Bytes(address, 16), address);
  return next && next->is_call();
}

// From 13 it is inside a wrapper.
Object SharedInfoAt(uint64_t pointer, const Heap& heap) {
  const Object object = heap.Read(pointer);
  return object.type == heap.layout().types.shared_info
             ? object
             : heap.Read(object.Word(8));
}

Site ReadBaseline(NativeFrame frame, const Function& function, const Code& code,
                  const Object& bytecode, const Heap& heap) {
  const Layout& layout = heap.layout();
  constexpr uint32_t kLongestBytecode = 1 << 20;
  const std::optional<uint32_t> offset =
      layout.bytecode_sizes.empty()
          ? std::nullopt
          : BytecodeOffsetOf(
                frame.code().value() + 1 - code.start,
                heap.Bytes(code.object.Word(layout.code_positions))
                    .value_or(""),
                heap.memory().Bytes(
                    bytecode.address + layout.walked.bytecode_start,
                    std::min<uint32_t>(bytecode.Integer(8), kLongestBytecode)),
                layout.bytecode_sizes);
  return {Site::Kind::kRead,
          {{&function, offset ? function.LineAt(*offset) : 0}}};
}

// Code that may have inlined other functions.
struct Optimized {
  // Null if that literal is no function.
  const Function* Inlined(uint32_t index) const {
    if (index >= static_cast<uint32_t>(literals.Integer(8))) return nullptr;
    const uint64_t address =
        SharedInfoAt(heap.Word(literals, 16 + 8ULL * index), heap).address;
    return functions.Find(address, Functions::CheckOf(address, walk), heap,
                          walk);
  }

  const Function& function;
  const Code& code;
  const Object& data;
  Object literals;
  Functions& functions;
  const Heap& heap;
  NativeVmWalk& walk;
};

constexpr size_t kDeepestInlining = 64;

Site ReadByPositions(NativeFrame frame, const Optimized& optimized,
                     absl::string_view table) {
  const Heap& heap = optimized.heap;
  if (IsDeoptimized(frame, heap.memory())) return {};
  const auto offset =
      static_cast<int64_t>(frame.code().value() - optimized.code.start);
  SourcePosition position;
  for (const PositionEntry& entry : DecodePositions(table)) {
    if (entry.code_offset > offset) break;
    position = entry.position;
  }
  const std::string inlinings =
      position.inlining() < 0
          ? ""
          : heap.Bytes(optimized.data.Element(heap.layout().inlinings))
                .value_or("");
  Site site{Site::Kind::kRead};
  for (ByteReader reader(inlinings); position.inlining() >= 0;) {
    // Each has the position of the call, and the function's index or -1.
    reader.Seek(16ULL * position.inlining());
    const SourcePosition call(reader.U64());
    const auto index = reader.Read<int32_t>();
    if (!reader.ok() || site.calls.size() > kDeepestInlining) return {};
    const Function* inlined =
        index < 0 ? &optimized.function : optimized.Inlined(index);
    if (inlined == nullptr) return {};
    site.calls.push_back({inlined, inlined->LineAt(position)});
    position = call;
  }
  site.calls.push_back(
      {&optimized.function, optimized.function.LineAt(position)});
  return site;
}

Site ReadMaglev(NativeFrame frame, const Optimized& optimized) {
  const Code& code = optimized.code;
  const uint16_t size_at = optimized.heap.layout().maglev_size;
  if (size_at == 0) return {};
  const auto frames = MaglevFramesAt(
      frame.address().value(), frame.is_return_address(),
      {code.start, static_cast<uint32_t>(code.object.Word(size_at)),
       optimized.data},
      optimized.heap);
  if (!frames || frames->size() > kDeepestInlining) return {};
  if (frames->empty()) return {Site::Kind::kRead, {{&optimized.function}}};
  Site site{Site::Kind::kRead};
  for (auto at = frames->rbegin(); at != frames->rend(); ++at) {
    const Function* function = optimized.Inlined(at->literal);
    if (function == nullptr) return {};
    site.calls.push_back({function, function->LineAt(at->bytecode_offset)});
  }
  return site.calls.back().function == &optimized.function ? site : Site();
}

}  // namespace

Site ReadSite(NativeFrame frame, const Function& function, uint64_t address,
              Functions& functions, const Heap& heap, NativeVmWalk& walk) {
  const Layout& layout = heap.layout();
  const std::optional<Code> code = FindCode(frame.code().value(), heap);
  if (!code) return {};
  const Object data = heap.Read(code->object.Word(layout.code_data));
  if (data.type == layout.types.fixed_array ||
      data.type == layout.types.trusted_fixed_array ||
      data.type == layout.types.protected_fixed_array) {
    if (data.Integer(8) <= layout.inlinings) return {};
    if (SharedInfoAt(data.Element(layout.own_function), heap).address !=
        address) {
      return {Site::Kind::kOfAnotherFunction};
    }
    const Optimized optimized{
        function,  *code, data, heap.Read(data.Element(layout.literals)),
        functions, heap,  walk};
    const std::optional<std::string> table =
        heap.Bytes(code->object.Word(layout.code_positions));
    if (!table) return {};
    return table->empty() ? ReadMaglev(frame, optimized)
                          : ReadByPositions(frame, optimized, *table);
  }
  if (heap.memory().Get(address + layout.walked.bytecode) !=
      code->object.address + 1) {
    return {Site::Kind::kOfAnotherFunction};
  }
  if (data.type != layout.types.bytecode)
    return {Site::Kind::kRead, {{&function}}};
  return ReadBaseline(frame, function, *code, data, heap);
}

}  // namespace cairn::v8
