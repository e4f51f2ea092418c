// PHP without thread safety. Its walker is in bpf/runtimes/php/.

#include <algorithm>
#include <iterator>
#include <string>

#include "absl/strings/str_cat.h"
#include "bpf/runtimes/php/layouts.h"
#include "re2/re2.h"
#include "userspace/elf/exported_symbol.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {
namespace {

constexpr absl::string_view kPhpDispatch[] = {
    // The loop, and the instructions that it has out of line.
    "execute_ex", "execute_internal", "dtrace_execute_*", "zend_execute",
    "ZEND_*", "zend_leave_helper*", "zend_init_func_execute_data",
    "i_init_func_execute_data", "i_init_code_execute_data",
    // Calls from C.
    "zend_call_function", "zend_call_known_*", "zend_call_method*",
    "_call_user_function_impl", "zend_std_call_*", "zend_user_it_*",
    // Properties and elements, which may be methods.
    "zend_std_read_*", "zend_std_write_*", "zend_std_has_*",
    "zend_std_cast_object_tostring", "zend_objects_destroy_object",
    // Generators and fibers.
    "zend_generator_resume", "zend_generator_ensure_initialized",
    "zend_generator_rewind", "zend_generator_iterator_*", "zend_fiber_execute"};

// An anonymous class's name goes on after a 0, with where it was made.
std::string ClassName(const Definition::Part& owner) {
  const std::string name = TextOf(owner);
  return name.substr(0, name.find('\0'));
}

class Php : public Runtime {
 public:
  cairn_runtime_id id() const override { return CAIRN_RUNTIME_PHP; }
  absl::string_view module_path() const override { return "[php]"; }
  bool has_frames_for_built_ins() const override { return true; }

  std::optional<RuntimeBuild> Recognize(const ElfFile& file) const override {
    const auto loop = FindExportedSymbol(file, "execute_ex");
    const ElfSection* constants = file.FindSection(".rodata");
    if (!loop || constants == nullptr) return std::nullopt;
    // No variable has the version, but the header that announces it does.
    static const LazyRE2 kVersion = {R"(X-Powered-By: PHP/(\d+)\.(\d+))",
                                     RE2::Latin1};
    const absl::string_view text = file.SectionData(*constants);
    int major = 0;
    int minor = 0;
    if (!RE2::PartialMatch({text.data(), text.size()}, *kVersion, &major,
                           &minor))
      return std::nullopt;
    const auto executor = FindExportedSymbol(file, "executor_globals");
    const auto server = FindExportedSymbol(file, "sapi_globals");
    RuntimeBuild build{
        .refusal = absl::StrCat(
            "PHP ", major, ".", minor, executor ? "" : " with thread safety",
            ", and this cairn knows 8.", cairn_php_layouts[0].minor_version,
            " to 8.", std::rbegin(cairn_php_layouts)->minor_version,
            executor ? "" : " without it")};
    const auto* layout = std::ranges::find(cairn_php_layouts, minor,
                                           &cairn_php_layout::minor_version);
    if (major != 8 || layout == std::end(cairn_php_layouts) || !executor ||
        !server) {
      return build;
    }
    build.variants.set(layout - cairn_php_layouts);
    build.globals = {executor->address + layout->current_frame,
                     server->address + layout->request_time};
    build.loop_jumps_to_jit = true;
    build.SetLoop(file, loop->address, loop->size);
    return build;
  }

  RuntimeFunction Decode(const Definition& definition) const override {
    std::string name = TextOf(definition.name);
    if (name.empty()) name = "{main}";
    if (!definition.owner.bytes.empty()) {
      name = absl::StrCat(ClassName(definition.owner), "::", name);
    }
    return {
        .name = std::move(name),
        .file = TextOf(definition.file),
        .first_line = static_cast<uint32_t>(std::max(definition.first_line, 0)),
        .positions_are_lines = !definition.file.bytes.empty()};
  }

  bool IsDispatch(absl::string_view function) const override {
    return IsNamedIn(function, kPhpDispatch);
  }

  // All of it is written in C.
  bool IsStandardLibrary(absl::string_view /*function*/,
                         absl::string_view file) const override {
    return file.empty();
  }
};

}  // namespace

const Runtime& PhpRuntime() {
  static const Php kPhp;
  return kPhp;
}

}  // namespace cairn
