#include "userspace/runtimes/v8/functions.h"

#include <optional>

#include "bpf/runtimes/v8/function.h"
#include "userspace/net/url.h"

namespace cairn::v8 {
namespace {

struct Declaration {
  std::string name;
  int32_t start = -1;  // In the script.
};

// A ScopeInfo has each of its parts only if its flags say so.
std::optional<Declaration> ReadScope(const Object& scope, const Heap& heap) {
  constexpr uint32_t kHasClassVariable = 1 << 10;
  constexpr uint32_t kHasName = 3 << 12;
  constexpr uint32_t kHasInferredName = 1 << 14;
  constexpr uint64_t kMostListedNames = 74;  // More are in one hash table.
  constexpr uint64_t kEarlyPositions = 32;
  // They were a small integer at first, and are a plain one now.
  const uint32_t flags = scope.Word(8) | scope.Word(8) >> 32;
  const uint64_t variables = static_cast<uint32_t>(scope.Integer(24));
  uint64_t at = heap.layout().first_variable +
                8 * ((variables > kMostListedNames ? 1 : variables) +
                     variables + ((flags & kHasClassVariable) != 0));
  Declaration declaration;
  for (const auto& [flag, size] :
       {std::pair(kHasName, 16), std::pair(kHasInferredName, 8)}) {
    if ((flags & flag) == 0) continue;
    const uint64_t word = heap.Word(scope, at);
    at += size;
    if (!declaration.name.empty() || word == 0) continue;
    const Object name = heap.Read(word);
    if (name.type < 0) return std::nullopt;
    declaration.name = heap.String(name).value_or("");
  }
  if (heap.layout().first_variable > kEarlyPositions) at = kEarlyPositions;
  declaration.start = heap.Word(scope, at) >> 32;
  return declaration;
}

std::optional<Declaration> ReadDeclaration(const Object& shared_info,
                                           const Heap& heap) {
  const uint64_t word = shared_info.Word(heap.layout().name);
  if (word == 0) return Declaration();
  const Object object = heap.Read(word);
  if (object.type == heap.layout().types.scope_info) {
    return ReadScope(object, heap);
  }
  std::optional<std::string> name = heap.String(object);
  if (!name) return std::nullopt;
  return Declaration{*std::move(name)};
}

void ReadLines(const Object& shared_info, const Heap& heap,
               Function& function) {
  const Layout& layout = heap.layout();
  Object bytecode = heap.Read(shared_info.Word(layout.walked.bytecode));
  if (bytecode.type == layout.types.code) {
    bytecode = heap.Read(bytecode.Word(layout.code_data));
  }
  if (bytecode.type != layout.types.bytecode) return;
  uint32_t line = 0;
  for (const auto& [offset, position] : DecodePositions(
           heap.Bytes(bytecode.Word(layout.bytecode_positions)).value_or(""))) {
    const uint32_t next = function.LineAt(position);
    if (next != line && offset > 0) {
      function.lines.push_back({static_cast<uint32_t>(offset), line});
    }
    line = next;
  }
  function.lines.push_back({UINT32_MAX, line});
}

}  // namespace

uint32_t Functions::CheckOf(uint64_t address, NativeVmWalk& walk) {
  cairn_begin_vm_walk(&walk);
  return v8_check_function(&walk, address);
}

const Script* Functions::ScriptOf(const Object& shared_info, const Heap& heap) {
  constexpr uint64_t kSource = 8;
  constexpr uint64_t kName = 16;
  constexpr uint64_t kLinesBefore = 24;
  const Layout& layout = heap.layout();
  Object object = heap.Read(shared_info.Word(layout.walked.script));
  // Before 12, a debugger puts an object of its own in between.
  constexpr uint64_t kScriptOfDebugInfo = 24;
  if (object.type != layout.types.script) {
    object = heap.Read(object.Word(kScriptOfDebugInfo));
  }
  if (object.type != layout.types.script) return nullptr;
  const std::pair<uint64_t, uint32_t> key(
      object.address, object.Integer(layout.walked.script_id));
  if (const auto known = scripts_.find(key); known != scripts_.end()) {
    return &known->second;
  }
  const std::string name =
      heap.String(heap.Read(object.Word(kName))).value_or("");
  Script script{PathOfFileUrl(name)};
  if (const auto source = heap.TextOf(heap.Read(object.Word(kSource)))) {
    script.lines =
        ScriptLines(*source, object.Integer(kLinesBefore), heap.memory());
  }
  // The collector may have moved either string meanwhile.
  const Object after = heap.Read(object.address + 1);
  if (after.type != object.type || after.Word(kName) != object.Word(kName) ||
      after.Word(kSource) != object.Word(kSource)) {
    heap.memory().Close();
    return nullptr;
  }
  bytes_ += sizeof(script) + script.name.size() + script.lines.bytes();
  return &(scripts_[key] = std::move(script));
}

const Function* Functions::Find(uint64_t address, uint32_t check,
                                const Heap& heap, NativeVmWalk& walk) {
  const std::pair key(address, check);
  if (const auto known = functions_.find(key); known != functions_.end()) {
    return &known->second;
  }
  if (check == 0) return nullptr;
  const Object shared_info = heap.Read(address + 1);
  if (shared_info.type != heap.layout().types.shared_info) return nullptr;
  std::optional<Declaration> declaration = ReadDeclaration(shared_info, heap);
  if (!declaration) return nullptr;
  Function function;
  function.name =
      declaration->name.empty() ? "(anonymous)" : std::move(declaration->name);
  function.script = ScriptOf(shared_info, heap);
  if (function.script != nullptr) {
    function.file = function.script->name;
    function.first_line = function.script->lines.LineAt(declaration->start);
    ReadLines(shared_info, heap, function);
  }
  if (CheckOf(address, walk) != check) return nullptr;
  bytes_ += function.bytes();
  return &(functions_[key] = std::move(function));
}

}  // namespace cairn::v8
