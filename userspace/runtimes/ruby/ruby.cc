// CRuby. Its walker is in bpf/runtimes/ruby/.

#include <elf.h>

#include <algorithm>
#include <iterator>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "bpf/runtimes/ruby/layouts.h"
#include "re2/re2.h"
#include "userspace/base/byte_reader.h"
#include "userspace/elf/exported_symbol.h"
#include "userspace/runtimes/ruby/unexported.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {
namespace {

constexpr absl::string_view kRubyDispatch[] = {
    // The loop, and the way into compiled code.
    "rb_vm_exec", "vm_exec", "vm_exec_core", "vm_exec_loop", "jit_exec*",
    "mjit_exec", "rb_iseq_eval*",
    // Calls.
    "vm_sendish", "vm_call*", "rb_vm_call*", "rb_vm_send", "rb_vm_opt_send_*",
    "rb_vm_invoke*", "vm_invoke*", "invoke_bf", "builtin_invoker*",
    "invoke_block*", "invoke_bmethod", "invoke_iseq_block_from_c",
    "vm_push_frame*", "vm_pop_frame", "rb_vm_pop_frame", "call_cfunc_*",
    "ractor_safe_call_cfunc_*", "rb_call", "rb_call0", "rb_funcall*",
    "send_internal*", "rb_proc_call*", "rb_obj_call_init*",
    // Blocks.
    "rb_yield*", "vm_yield*", "rb_vm_yield*", "yield_under", "rb_block_call*",
    "rb_iterate*", "iterate_method", "loop_i"};

// A block's label ends in its method's name, as in "block (2 levels) in total".
std::string RubyName(const Definition& definition,
                     const cairn_ruby_layout& layout) {
  std::string label = TextOf(definition.name);
  static const LazyRE2 kClauses = {"^((rescue|ensure) in )+"};
  if (layout.merges_rescue != 0) RE2::Replace(&label, *kClauses, "");
  const std::string owner = TextOf(definition.owner);
  // A class inside one that has no name is spelled with an address.
  if (owner.empty() || owner[0] == '#') return label;
  static const LazyRE2 kNesting = {
      R"(^((?:(?:block(?: \(\d+ levels\))?|rescue|ensure) in )*))"};
  std::string nesting;
  RE2::PartialMatch(label, *kNesting, &nesting);
  const char separator = definition.traits & RUBY_CLASS_METHOD ? '.' : '#';
  return label.insert(nesting.size(), owner + separator);
}

class Ruby : public Runtime {
 public:
  cairn_runtime_id id() const override { return CAIRN_RUNTIME_RUBY; }
  absl::string_view module_path() const override { return "[ruby]"; }
  bool has_frames_for_built_ins() const override { return true; }

  std::optional<RuntimeBuild> Recognize(const ElfFile& file) const override {
    const auto symbol = FindExportedSymbol(file, "ruby_api_version");
    // A program has its own copy of a library's variable that it uses.
    if (!symbol || !FindExportedSymbol(file, "ruby_init")) return std::nullopt;
    const std::string bytes = file.ReadLoaded(symbol->address, 8);
    ByteReader version(bytes);
    const uint32_t major = version.U32();
    const uint32_t minor = version.U32();
    RuntimeBuild build{.refusal = absl::StrCat(
                           "Ruby ", major, ".", minor,
                           ", and this cairn knows 3.",
                           cairn_ruby_layouts[0].minor_version, " to 3.",
                           std::rbegin(cairn_ruby_layouts)->minor_version)};
    const auto* layout = std::ranges::find(cairn_ruby_layouts, minor,
                                           &cairn_ruby_layout::minor_version);
    if (major != 3 || layout == std::end(cairn_ruby_layouts)) return build;
    build.variants.set(layout - cairn_ruby_layouts);
    // YJIT saves three registers. Elsewhere it keeps a frame pointer too.
    if (file.machine() == EM_X86_64) build.jit_frame_size = 3 * 8;
    build.hints = ruby::FindCollectionCount(file);
    if (const auto loop = ruby::FindLoop(file)) {
      build.SetLoop(file, loop->address, loop->size);
    }
    return build;
  }

  RuntimeFunction Decode(const Definition& definition) const override {
    if (definition.variant >= CAIRN_RUBY_LAYOUTS) return {};
    const cairn_ruby_layout& layout = cairn_ruby_layouts[definition.variant];
    return {
        .name = RubyName(definition, layout),
        .file = TextOf(definition.file),
        .first_line = static_cast<uint32_t>(std::max(definition.first_line, 0)),
        .positions_are_lines = !definition.file.bytes.empty()};
  }

  bool IsDispatch(absl::string_view function) const override {
    return IsNamedIn(function, kRubyDispatch);
  }

  // A method that is written in C has no file.
  bool IsStandardLibrary(absl::string_view /*function*/,
                         absl::string_view file) const override {
    static const LazyRE2 kLibrary = {R"(^$|^<internal:|/ruby/\d\.\d\.0/)"};
    return RE2::PartialMatch(std::string(file), *kLibrary) &&
           !absl::StrContains(file, "/gems/");
  }
};

}  // namespace

const Runtime& RubyRuntime() {
  static const Ruby kRuby;
  return kRuby;
}

}  // namespace cairn
