#include "userspace/query/annotate/instruction_listing.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/query/annotate/short_names.h"

namespace cairn {
namespace {

// No x86-64 or arm64 instruction is longer.
constexpr uint64_t kMostInstructionBytes = 15;

// The code of one symbol that holds some of a function's samples.
struct SymbolCode {
  std::vector<Disassembled> instructions;
  // One of each for each instruction.
  std::vector<CodeNames> names;
  std::vector<std::string> targets;
  std::vector<FunctionAmounts> amounts;
};

class InstructionLister {
 public:
  InstructionLister(const Profile& profile, const SampledFunction& function,
                    const ShareColumns& shares, std::optional<uint32_t> context,
                    RecordedBinary& binary, SourceFiles& sources)
      : profile_(profile),
        function_(function),
        shares_(shares),
        context_(context),
        binary_(binary),
        sources_(sources) {}

  absl::StatusOr<std::string> List() {
    ASSIGN_OR_RETURN(const auto ranges, FindRanges());
    std::vector<SymbolCode> pieces;
    for (const AddressRange range : ranges) {
      ASSIGN_OR_RETURN(pieces.emplace_back(), Decode(range));
    }
    RETURN_IF_ERROR(AddAmounts(pieces));
    // So that a warning about sources names the function's own file.
    if (function_.file != StringId()) {
      sources_.Find(function_.module,
                    std::string(profile_.text(function_.file)));
    }
    std::string text;
    for (const SymbolCode& piece : pieces) text += ListPiece(piece);
    return text;
  }

 private:
  // A return address counts as the call before it.
  std::optional<ElfAddress> AddressOf(Site site) const {
    return binary_.AddressOf(profile_.frames[site.frame].lookup_offset());
  }

  // Each range's end by its start.
  absl::StatusOr<std::map<ElfAddress, ElfAddress>> FindRanges() {
    std::map<ElfAddress, ElfAddress> ranges;
    for (const auto& [id, amounts] :
         function_.SumBy([](Site site) { return site.frame; })) {
      const std::optional<ElfAddress> address = AddressOf({id});
      if (!address) return OutsideTheCode();
      std::optional<AddressRange> range = binary_.FunctionAt(*address);
      if (!range) {
        // Its end is not known, so it is shown as far as it has samples.
        const Frame& frame = profile_.frames[id];
        if (frame.is_return_address && frame.names.offset_in_symbol == 0) {
          return absl::NotFoundError(absl::StrCat(
              "nothing in ", binary_.path(),
              " says where it starts; give --debug-dir its debug file"));
        }
        range = {*address - frame.names.offset_in_symbol,
                 *address + 1 + kMostInstructionBytes};
      }
      ranges[range->first] = std::max(ranges[range->first], range->second);
    }
    return ranges;
  }

  absl::StatusOr<SymbolCode> Decode(AddressRange range) {
    SymbolCode piece;
    ASSIGN_OR_RETURN(piece.instructions, binary_.InstructionsIn(range));
    if (piece.instructions.empty()) return OutsideTheCode();
    std::vector<ElfAddress> addresses;
    for (Disassembled& instruction : piece.instructions) {
      addresses.push_back(instruction.address);
      // A jump within the piece needs no name: its address is listed.
      if (instruction.target > range.first &&
          instruction.target < range.second) {
        instruction.target.reset();
      }
    }
    piece.names = binary_.NamesAt(addresses);
    piece.targets = binary_.NameTargets(piece.instructions);
    piece.amounts.resize(addresses.size());
    return piece;
  }

  absl::Status AddAmounts(std::vector<SymbolCode>& pieces) const {
    // By where each instruction ends.
    std::map<ElfAddress, std::pair<ElfAddress, FunctionAmounts*>> places;
    for (SymbolCode& piece : pieces) {
      for (size_t i = 0; i < piece.instructions.size(); ++i) {
        const Disassembled& instruction = piece.instructions[i];
        places[instruction.address + instruction.size] = {instruction.address,
                                                          &piece.amounts[i]};
      }
    }
    const auto place_of = [&](Site site) -> FunctionAmounts* {
      const std::optional<ElfAddress> address = AddressOf(site);
      const auto place = address ? places.upper_bound(*address) : places.end();
      return place != places.end() && place->second.first <= address
                 ? place->second.second
                 : nullptr;
    };
    for (const auto& [place, amounts] : function_.SumBy(place_of)) {
      if (place == nullptr) return OutsideTheCode();
      *place = amounts;
    }
    return absl::OkStatus();
  }

  absl::Status OutsideTheCode() const {
    return absl::OutOfRangeError(
        absl::StrCat("its samples lie outside the code of ", binary_.path(),
                     "; use a raw profile from 'cairn record'"));
  }

  bool IsFunction(const SourceFrame& frame) const {
    return ToPrintable(frame.name) == function_.name;
  }

  // The name of the function that holds the piece, if ours is only inlined
  // there.
  std::optional<std::string> HostOf(const SymbolCode& piece) const {
    for (size_t i = 0; i < piece.amounts.size(); ++i) {
      const InlineChain& chain = piece.names[i].lines;
      if (piece.amounts[i].total == 0 || chain.empty()) continue;
      if (IsFunction(chain.back())) break;
      if (std::ranges::any_of(
              chain, [&](const auto& frame) { return IsFunction(frame); })) {
        return chain.back().name;
      }
    }
    return std::nullopt;
  }

  std::vector<bool> ChooseInstructions(const SymbolCode& piece,
                                       bool is_inlined) const {
    const size_t count = piece.instructions.size();
    std::vector<bool> shown(count);
    size_t shown_until = 0;
    for (size_t i = 0; i < count; ++i) {
      if (piece.amounts[i].total > 0) {
        const size_t near = context_.value_or(0);
        const size_t from = std::max(shown_until, i - std::min(i, near));
        shown_until = std::min(count, i + near + 1);
        for (size_t j = from; j < shown_until; ++j) shown[j] = true;
      } else if (!context_) {
        shown[i] = !is_inlined ||
                   std::ranges::any_of(
                       piece.names[i].lines,
                       [&](const auto& frame) { return IsFunction(frame); });
      }
    }
    return shown;
  }

  // "json.c:12: text", or with inlined code "hash.h:4, in hash: text".
  std::string DescribeLine(const InlineChain& chain) {
    if (chain.empty() || chain[0].file.empty() || chain[0].line == 0) return "";
    const SourceFrame& inner = chain[0];
    std::string text = ShortPlace(inner.file, inner.line);
    if (!IsFunction(inner)) {
      absl::StrAppend(&text, " in ", WithoutTemplateArguments(inner.name));
      const auto caller = std::ranges::find_if(
          chain, [&](const auto& frame) { return IsFunction(frame); });
      if (caller != chain.end() && caller->line != 0) {
        absl::StrAppend(&text, ", from line ", caller->line);
      }
    }
    const std::string code =
        sources_.LineOfCode(function_.module, inner.file, inner.line);
    if (code.empty()) return text;
    return absl::StrCat(text, ":  ", absl::StripLeadingAsciiWhitespace(code));
  }

  std::string ListPiece(const SymbolCode& piece) {
    const std::optional<std::string> host = HostOf(piece);
    const std::vector<bool> shown = ChooseInstructions(piece, host.has_value());
    std::vector<TextRow> rows = {shares_.Titles({"ADDRESS", "INSTRUCTION"})};
    std::string last_line;
    for (size_t i = 0; i < shown.size(); ++i) {
      if (!shown[i]) continue;
      if (rows.size() > 1 && !shown[i - 1]) {
        rows.push_back(ShareColumns::Blank({"…", ""}));
      }
      std::string line = DescribeLine(piece.names[i].lines);
      if (!line.empty() && line != last_line) {
        rows.push_back(ShareColumns::Blank({"", "// " + line}));
      }
      last_line = std::move(line);
      const Disassembled& instruction = piece.instructions[i];
      const std::string& target = piece.targets[i];
      rows.push_back(shares_.Row(
          piece.amounts[i],
          {absl::StrCat(absl::Hex(instruction.address.value())),
           absl::StrCat("  ", instruction.text,
                        target.empty() ? "" : " <" + target + ">")}));
    }
    const std::string& symbol = piece.names[0].symbol;
    const std::string title = host             ? "Inlined in " + *host
                              : symbol.empty() ? function_.name
                                               : symbol;
    return absl::StrCat("\n", ToPrintable(title + ", in " + binary_.path()),
                        "\n", FormatTable(rows, ShareColumns::kCount + 1));
  }

  const Profile& profile_;
  const SampledFunction& function_;
  const ShareColumns& shares_;
  const std::optional<uint32_t> context_;
  RecordedBinary& binary_;
  SourceFiles& sources_;
};

}  // namespace

absl::StatusOr<std::string> ListInstructions(const Profile& profile,
                                             const SampledFunction& function,
                                             const ShareColumns& shares,
                                             std::optional<uint32_t> context,
                                             RecordedBinary& binary,
                                             SourceFiles& sources) {
  return InstructionLister(profile, function, shares, context, binary, sources)
      .List();
}

}  // namespace cairn
