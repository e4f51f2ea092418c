#include "userspace/trace/find/traced_function.h"

#include <list>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "calling_convention.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/elf/debug_links.h"
#include "userspace/elf/dwarf_types/signature_reader.h"
#include "userspace/elf/go/go_table.h"
#include "userspace/symbolize/demangle.h"
#include "userspace/symbolize/find/debug_finder.h"
#include "userspace/trace/find/symbol_search.h"

namespace cairn {
namespace {

std::string Declaration(const std::string& name, const Signature& signature) {
  std::vector<std::string> parameters;
  for (const Parameter& parameter : signature.parameters) {
    const std::string& type = parameter.type_name;
    const bool needs_space =
        !type.empty() && !type.ends_with('*') && !type.ends_with('&');
    parameters.push_back(
        absl::StrCat(type, needs_space ? " " : "", parameter.name));
  }
  if (signature.is_variadic) parameters.emplace_back("...");
  return absl::StrCat(name, "(", absl::StrJoin(parameters, ", "), ")");
}

// The binary to be traced, with what its debug files add to it. It gathers the
// function symbols of every source (.dynsym, .symtab, MiniDebugInfo and Go's
// pclntab) into one list, and keeps the DWARF open if there is any. Find turns
// a name into addresses to probe, and Plan works out how to get the arguments
// at one of them.
class DescribedBinary {
 public:
  DescribedBinary(std::unique_ptr<ElfFile> elf, const OpenBinary& binary,
                  const FunctionOptions& options)
      : elf_(std::move(elf)), options_(options) {
    const Module module{.kind = ModuleKind::kFile,
                        .build_id = elf_->Identify(),
                        .path = binary.path};
    const ModuleFiles files =
        DebugFinder(options.debug_dirs, options.warn, options.warn)
            .Find(module, {.file = binary.file, .root = binary.root});
    if (!files.rejection.empty()) options.warn(files.rejection);
    AddSymbols(*elf_, SymbolTable::Kind::kDynamic);
    AddSymbols(files.debug ? *files.debug.elf : *elf_,
               SymbolTable::Kind::kFull);
    if (const auto mini = OpenMiniDebugInfo(*elf_); mini.ok() && *mini) {
      AddSymbols(**mini, SymbolTable::Kind::kFull);
    }
    if (!has_full_symbols_) AddGoFunctions();
    if (!files.debug || !HasDwarf(*files.debug.elf)) return;
    auto dwarf = LibdwHandle::Open(files.debug.elf, files.alternate.elf);
    if (dwarf.ok()) {
      dwarf_ = *std::move(dwarf);
      types_.emplace(*dwarf_, elf_->machine());
    } else {
      options.warn(
          absl::StrCat(files.debug.path, ": ", dwarf.status().message()));
    }
  }

  absl::StatusOr<std::vector<EntryPoint>> Find(const std::string& name) const {
    absl::StatusOr<std::vector<EntryPoint>> entries =
        FindEntryPoints(symbols_, name);
    if (!absl::IsNotFound(entries.status())) return entries;
    if (dwarf_ != nullptr && WasInlined(*dwarf_, Demangle(name))) {
      return absl::NotFoundError(absl::StrCat(
          "'", name,
          "' was inlined into all of its callers, so it has no entry to probe; "
          "trace a caller, or mark it noinline"));
    }
    if (has_full_symbols_) return entries;
    return absl::NotFoundError(absl::StrCat(
        entries.status().message(),
        " (the file is stripped; --debug-dir names a folder of debug files)"));
  }

  absl::StatusOr<TracedFunction> Plan(const EntryPoint& entry) {
    const std::string name = ToPrintable(Demangle(entry.symbol));
    const std::optional<FileOffset> offset =
        ToFileOffset(elf_->segments(), entry.address);
    if (!offset) {
      return absl::DataLossError("the code of " + name + " is not in the file");
    }
    const Convention& convention = CallingConvention();
    std::optional<Signature> signature;
    if (dwarf_ != nullptr) {
      signature = ReadSignature(*dwarf_, *types_, entry.address, entry.symbol);
    }
    if (signature && signature->is_inlined_in_unit) {
      options_.warn(name +
                    " is inlined into some callers, whose calls are "
                    "not seen");
    }
    if (!signature && options_.with_arguments) {
      options_.warn("no DWARF describes " + name +
                    ", so its integer argument registers are shown raw; build "
                    "with -g, or install the debug file");
    }
    const Linkage linkage = signature ? entry.linkage : Linkage::kGlobal;
    if (!signature) signature = RawRegisterSignature(convention);
    std::string declaration = Declaration(name, *signature);
    if (!options_.with_arguments) signature->parameters.clear();
    const std::vector<Placement> placements =
        LocateArguments(*signature, linkage, convention);
    WarnOfJunk(name, *signature, placements);
    return TracedFunction{name, std::move(declaration), *offset,
                          CapturePlan(signature->parameters, placements,
                                      convention, options_.with_floats)};
  }

 private:
  void WarnOfJunk(const std::string& function, const Signature& signature,
                  const std::vector<Placement>& placements) const {
    std::vector<std::string> names;
    for (size_t i = 0; i < placements.size(); ++i) {
      const Parameter& parameter = signature.parameters[i];
      if (MayHoldJunk(signature, parameter, placements[i])) {
        names.push_back(parameter.name);
      }
    }
    if (names.empty()) return;
    options_.warn(absl::StrCat("if ", function, " does not use ",
                               absl::StrJoin(names, " or "),
                               ", callers in its source file may pass junk"));
  }

  void AddSymbols(const ElfFile& file, SymbolTable::Kind kind) {
    absl::StatusOr<SymbolTable> table = SymbolTable::Read(file, kind);
    if (!table.ok())
      return options_.warn(std::string(table.status().message()));
    has_full_symbols_ |= kind == SymbolTable::Kind::kFull && !table->empty();
    tables_.emplace_back(*std::move(table)).ForEach([&](const Symbol& symbol) {
      symbols_.push_back(symbol);
    });
  }

  void AddGoFunctions() {
    const std::unique_ptr<GoTable> table =
        GoTable::Open(*elf_).value_or(nullptr);
    if (table == nullptr) return;
    go_functions_ = table->Functions();
    for (const GoFunction& function : go_functions_) {
      symbols_.push_back(
          {function.name, function.start, function.end - function.start});
    }
  }

  std::unique_ptr<ElfFile> elf_;
  const FunctionOptions& options_;
  // These two hold the symbols' names.
  std::list<SymbolTable> tables_;
  std::vector<GoFunction> go_functions_;
  std::vector<Symbol> symbols_;
  bool has_full_symbols_ = false;
  std::unique_ptr<LibdwHandle> dwarf_;
  std::optional<DwarfTypes> types_;
};

}  // namespace

absl::StatusOr<std::vector<TracedFunction>> FindTracedFunctions(
    const OpenBinary& binary, const std::string& name,
    const FunctionOptions& options) {
  ASSIGN_OR_RETURN(std::unique_ptr<ElfFile> elf, ElfFile::Open(binary.file));
  if (elf->machine() != CallingConvention().machine || !elf->is_64_bit()) {
    return absl::InvalidArgumentError("not 64-bit code for this machine");
  }
  if (!HasCode(*elf)) {
    return absl::InvalidArgumentError(
        "it has no code; name the program or library that runs");
  }
  DescribedBinary described(std::move(elf), binary, options);
  ASSIGN_OR_RETURN(const std::vector<EntryPoint> entries, described.Find(name));
  if (entries.size() > kMaxTracedFunctions) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", name, "' matches ", entries.size(),
                     " functions; the limit is ", kMaxTracedFunctions));
  }
  std::vector<TracedFunction> functions;
  for (const EntryPoint& entry : entries) {
    ASSIGN_OR_RETURN(TracedFunction function, described.Plan(entry));
    functions.push_back(std::move(function));
  }
  return functions;
}

}  // namespace cairn
