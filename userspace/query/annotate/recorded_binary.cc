#include "userspace/query/annotate/recorded_binary.h"

#include <map>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"
#include "userspace/elf/relocations.h"
#include "userspace/profile/language_frames.h"
#include "userspace/symbolize/demangle.h"

namespace cairn {
namespace {

// A damaged symbol can have any size.
constexpr uint64_t kLargestFunctionMiB = 4;

// Why no file could hold the module's code. Empty if one can.
absl::string_view WhyNeverInFile(const Module& module) {
  if (IsLanguageModule(module)) {
    return "its runtime interprets it or compiles it in memory; leave out "
           "--asm for its source";
  }
  switch (module.kind) {
    case ModuleKind::kFile:
    case ModuleKind::kVdso:
    case ModuleKind::kKernel:
      return "";
    case ModuleKind::kNamesOnly:
      return "the profile has names alone; use the raw one that 'cairn record' "
             "writes";
    default:
      return "JIT code, BPF programs and kernel modules take their form in "
             "memory, which a profile does not keep; 'cairn report --callers' "
             "shows what leads there";
  }
}

std::string WhyNotFound(const Module& module, const ModuleFiles& files) {
  if (module.build_id.empty()) {
    return absl::StrCat("the profile has no build ID to check ", module.path,
                        " by; use a raw profile from 'cairn record'");
  }
  const std::string build = "build ID " + module.build_id.ToString();
  if (module.kind == ModuleKind::kKernel) {
    return "the kernel's code is in no file here; give --debug-dir the folder "
           "of the vmlinux with " +
           build;
  }
  return absl::StrCat(
      "the recorded build of ", module.path, " was not found",
      files.rejection.empty() ? "" : " (" + files.rejection + ")",
      "; record again, or give --debug-dir the folder of the binary with ",
      build);
}

}  // namespace

absl::StatusOr<std::unique_ptr<RecordedBinary>> RecordedBinary::Open(
    const Module& module, DebugFinder& finder, const WarningSink& warn) {
  if (const absl::string_view why = WhyNeverInFile(module); !why.empty()) {
    return absl::FailedPreconditionError(why);
  }
  ModuleFiles files = finder.Find(module, {});
  if (!files.binary) return absl::NotFoundError(WhyNotFound(module, files));
  return absl::WrapUnique(
      new RecordedBinary(module, std::move(files), finder, warn));
}

RecordedBinary::RecordedBinary(const Module& module, ModuleFiles files,
                               DebugFinder& finder, const WarningSink& warn)
    : module_name_(ToPrintable(module.basename())),
      binary_(files.binary),
      namer_(module, std::move(files), finder,
             [warn, path = module.path](const std::string& damage) {
               warn(absl::StrCat(path, ": ", damage));
             }),
      eh_frame_(CfiTable::OfEhFrame(*binary_.elf)) {}

std::optional<ElfAddress> RecordedBinary::AddressOf(FileOffset offset) const {
  return ToElfAddress(namer_.segments(), offset);
}

std::optional<AddressRange> RecordedBinary::FunctionAt(ElfAddress address) {
  if (const auto bounds = namer_.BoundsAt(address)) return bounds;
  // One entry of the unwind table covers all of a PLT's stubs.
  if (!eh_frame_ || IsInPlt(*binary_.elf, address)) return std::nullopt;
  const std::optional<Fde> entry = eh_frame_->Find(address).fde;
  if (!entry) return std::nullopt;
  return AddressRange(entry->start, entry->end);
}

absl::StatusOr<std::vector<Disassembled>> RecordedBinary::InstructionsIn(
    AddressRange range) {
  const uint64_t size = range.second - range.first;
  if (size > kLargestFunctionMiB << 20) {
    return absl::OutOfRangeError(
        absl::StrCat("it is larger than ", kLargestFunctionMiB,
                     " MiB; leave out --asm for its source"));
  }
  const ElfFile& file = *binary_.elf;
  return Disassemble(file.machine(), file.ReadLoaded(range.first, size),
                     range.first);
}

std::vector<CodeNames> RecordedBinary::NamesAt(
    const std::vector<ElfAddress>& addresses) {
  std::vector<FileOffset> offsets;
  offsets.reserve(addresses.size());
  for (const ElfAddress address : addresses) {
    offsets.push_back(ToFileOffset(namer_.segments(), address)
                          .value_or(FileOffset(UINT64_MAX)));
  }
  std::vector<CodeNames> names(addresses.size());
  namer_.Name(offsets,
              [&](size_t i, CodeNames found) { names[i] = std::move(found); });
  return names;
}

std::vector<std::string> RecordedBinary::NameTargets(
    const std::vector<Disassembled>& instructions) {
  // Rust, and C with -fno-plt, call through slots that the loader fills.
  std::map<ElfAddress, std::optional<Relocation>> slots;
  for (const Disassembled& instruction : instructions) {
    if (instruction.target_slot) slots.try_emplace(*instruction.target_slot);
  }
  if (!slots.empty()) {
    ForEachRelocation(*binary_.elf, [&](const Relocation& relocation) {
      const auto slot = slots.find(relocation.place);
      if (slot != slots.end()) slot->second = relocation;
    });
  }

  std::vector<std::string> texts(instructions.size());
  std::vector<size_t> askers;
  std::vector<ElfAddress> targets;
  for (size_t i = 0; i < instructions.size(); ++i) {
    std::optional<ElfAddress> target = instructions[i].target;
    const std::optional<ElfAddress>& slot = instructions[i].target_slot;
    const std::optional<Relocation> filler = slot ? slots[*slot] : std::nullopt;
    if (filler && filler->symbol != 0) {
      texts[i] = ToPrintable(
          Demangle(NameOfDynamicSymbol(*binary_.elf, filler->symbol)));
    } else if (filler) {
      target = ElfAddress(filler->addend);
    }
    if (!target) continue;
    askers.push_back(i);
    targets.push_back(*target);
  }
  const std::vector<CodeNames> names = NamesAt(targets);
  for (size_t i = 0; i < askers.size(); ++i) {
    texts[askers[i]] = NameOfTarget(targets[i], names[i]);
  }
  return texts;
}

std::string RecordedBinary::NameOfTarget(ElfAddress target,
                                         const CodeNames& names) {
  if (names.lines.empty()) {
    const auto offset = ToFileOffset(namer_.segments(), target);
    if (!offset) return "";
    return absl::StrCat(module_name_, "+0x", absl::Hex(offset->value()));
  }
  std::string name = ToPrintable(names.lines.back().name);
  // Such as ".cold", without which a function would seem to jump to itself.
  if (const size_t plain = WithoutCloneSuffix(names.symbol).size();
      plain < names.symbol.size()) {
    name += ToPrintable(names.symbol.substr(plain));
  }
  if (names.offset_in_symbol == 0) return name;
  return absl::StrCat(name, "+0x", absl::Hex(names.offset_in_symbol));
}

}  // namespace cairn
