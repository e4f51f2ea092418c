// CPython. Its walker is in bpf/runtimes/python/.

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "bpf/runtimes/python/layouts.h"
#include "re2/re2.h"
#include "userspace/base/byte_reader.h"
#include "userspace/elf/exported_symbol.h"
#include "userspace/runtimes/python/dispatch.h"
#include "userspace/runtimes/python/line_table.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {
namespace {

// From 3.11 a variable has the version.
constexpr int kLastWithoutVersion = 10;

std::string ToUtf8(const Definition::Part& string) {
  std::string text;
  const size_t width = string.character_size;
  for (size_t at = 0; at + width <= string.bytes.size(); at += width) {
    uint32_t character = 0;
    std::memcpy(&character, &string.bytes[at], width);
    // That is how Python holds a byte of a file name that is not UTF-8.
    if (character >= 0xdc80 && character <= 0xdcff) {
      text.push_back(static_cast<char>(character));
    } else {
      utf8::unchecked::append(character, std::back_inserter(text));
    }
  }
  return string.is_cut && !text.empty() ? text + "…" : text;
}

std::string Refusal(absl::string_view version) {
  return absl::StrCat("Python ", version, ", and this cairn knows 3.",
                      cairn_python_layouts[0].minor_version, " to 3.",
                      std::rbegin(cairn_python_layouts)->minor_version);
}

// The walker's layouts of these minor versions.
std::bitset<256> Variants(uint32_t first, uint32_t last) {
  std::bitset<256> variants;
  for (size_t i = 0; i < CAIRN_PYTHON_LAYOUTS; ++i) {
    const uint32_t minor = cairn_python_layouts[i].minor_version;
    variants[i] = minor >= first && minor <= last;
  }
  return variants;
}

class Python : public Runtime {
 public:
  cairn_runtime_id id() const override { return CAIRN_RUNTIME_PYTHON; }
  absl::string_view module_path() const override { return "[python]"; }

  std::optional<RuntimeBuild> Recognize(const ElfFile& file) const override {
    // Every version has this function. A program that links the interpreter in
    // and exports nothing still has the section, from 3.10.
    if (!FindExportedSymbol(file, "PyEval_EvalCode")) {
      if (file.FindSection(".PyRuntime") == nullptr) return std::nullopt;
      return RuntimeBuild{.variants = Variants(0, UINT32_MAX)};
    }
    RuntimeBuild build;
    if (const auto symbol = FindExportedSymbol(file, "Py_Version")) {
      const std::string bytes = file.ReadLoaded(symbol->address, 4);
      const uint32_t version = ByteReader(bytes).U32();
      const uint32_t major = version >> 24;
      const uint32_t minor = version >> 16 & 0xff;
      if (major == 3) build.variants = Variants(minor, minor);
      build.refusal = Refusal(absl::StrCat(major, ".", minor));
    } else if (FindExportedSymbol(file, "PyCode_NewWithPosOnlyArgs")) {
      build.variants = Variants(0, kLastWithoutVersion);
    } else {
      build.refusal = Refusal("3.7 or older");
    }
    if (const auto loop =
            FindExportedSymbol(file, "_PyEval_EvalFrameDefault")) {
      build.SetLoop(file, loop->address, loop->size);
    }
    return build;
  }

  RuntimeFunction Decode(const Definition& definition) const override {
    RuntimeFunction function{.name = ToUtf8(definition.name),
                             .file = ToUtf8(definition.file),
                             .first_line = static_cast<uint32_t>(
                                 std::max(definition.first_line, 0))};
    if (definition.variant < CAIRN_PYTHON_LAYOUTS) {
      function.lines = python::DecodeLineTable(
          cairn_python_layouts[definition.variant].minor_version, definition);
    }
    return function;
  }

  bool IsStandardLibrary(absl::string_view /*function*/,
                         absl::string_view file) const override {
    static const LazyRE2 kLibrary = {R"(/lib(64)?/python3\.\d+t?/|^<frozen )"};
    return RE2::PartialMatch(std::string(file), *kLibrary) &&
           !absl::StrContains(file, "-packages/");
  }

  bool IsDispatch(absl::string_view function) const override {
    return python::IsDispatch(function);
  }

  // Some of the standard library is built in: "<frozen importlib.util>".
  std::string SourcePath(absl::string_view /*function*/,
                         absl::string_view file) const override {
    if (!absl::ConsumePrefix(&file, "<frozen ")) return std::string(file);
    return absl::StrReplaceAll(file, {{".", "/"}, {">", ".py"}});
  }
};

}  // namespace

const Runtime& PythonRuntime() {
  static const Python kPython;
  return kPython;
}

}  // namespace cairn
