// Prints the inline chain and line of each address on standard input, by
// cairn's DWARF reader or by libdw, so that the two can be timed at the same
// job.
//
// Usage: dwarf_readers cairn|libdw FILE
//
// libdw gets the fastest way that it offers: the file is mapped, and each unit
// is walked once for all its addresses. dwarf_getscopes would walk it for each.

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "userspace/base/file.h"
#include "userspace/elf/dwarf_names/reader.h"
#include "userspace/elf/elf_file.h"

namespace cairn {
namespace {

struct Answer {
  uint64_t address = 0;
  InlineChain chain;  // Outermost first.
};

void AskCairn(const char* path, std::vector<Answer>& answers) {
  const auto file = ElfFile::Open(Share(OpenRegularFile(path).value())).value();
  std::vector<ElfAddress> addresses;
  addresses.reserve(answers.size());
  for (const Answer& answer : answers) addresses.emplace_back(answer.address);
  dwarf::Reader(*file, nullptr, [](const auto&...) {})
      .Describe(addresses,
                [&](size_t i, InlineChain chain) {
                  std::ranges::reverse(chain);
                  answers[i].chain = std::move(chain);
                })
      .IgnoreError();
}

std::vector<Answer*> Inside(Dwarf_Die& entry,
                            absl::Span<Answer* const> answers) {
  std::vector<Answer*> inside;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0;
       (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    if (start == 0) continue;  // The linker dropped it.
    inside.insert(
        inside.end(),
        std::ranges::lower_bound(answers, start, {}, &Answer::address),
        std::ranges::lower_bound(answers, end, {}, &Answer::address));
  }
  std::ranges::sort(inside, {}, &Answer::address);
  return inside;
}

std::string TextOf(Dwarf_Die& entry, int name) {
  Dwarf_Attribute attribute;
  const char* text =
      dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text == nullptr ? "" : text;
}

void AddFunction(Dwarf_Die& entry, const std::vector<Answer*>& answers) {
  const char* file = dwarf_decl_file(&entry);
  int declared = 0;
  dwarf_decl_line(&entry, &declared);
  Dwarf_Attribute attribute;
  Dwarf_Word call_line = 0;
  dwarf_formudata(dwarf_attr(&entry, DW_AT_call_line, &attribute), &call_line);
  const SourceFrame frame{
      TextOf(entry, DW_AT_name), TextOf(entry, DW_AT_linkage_name),
      file == nullptr ? "" : file, static_cast<uint32_t>(declared)};
  for (Answer* answer : answers) {
    if (dwarf_tag(&entry) == DW_TAG_subprogram) answer->chain.clear();
    if (!answer->chain.empty()) answer->chain.back().line = call_line;
    answer->chain.push_back(frame);
  }
}

void WalkChildren(Dwarf_Die& parent, const std::vector<Answer*>& answers) {
  Dwarf_Die entry;
  if (dwarf_child(&parent, &entry) != 0) return;
  do {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
      const std::vector<Answer*> inside = Inside(entry, answers);
      if (inside.empty()) continue;
      AddFunction(entry, inside);
      WalkChildren(entry, inside);
    } else if (tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
               tag == DW_TAG_structure_type || tag == DW_TAG_enumeration_type) {
      WalkChildren(entry, answers);
    }
  } while (dwarf_siblingof(&entry, &entry) == 0);
}

void AskLibdw(const char* path, std::vector<Answer>& answers) {
  Dwarf* file = dwarf_begin(open(path, O_RDONLY), DWARF_C_READ);
  std::vector<Answer*> all;
  all.reserve(answers.size());
  for (Answer& answer : answers) all.push_back(&answer);
  Dwarf_Die top;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(file, unit, &unit, nullptr, nullptr, &top, nullptr) ==
       0;) {
    const std::vector<Answer*> inside = Inside(top, all);
    if (inside.empty()) continue;
    WalkChildren(top, inside);
    for (Answer* answer : inside) {
      Dwarf_Line* line = dwarf_getsrc_die(&top, answer->address);
      if (line == nullptr || answer->chain.empty()) continue;
      int number = 0;
      dwarf_lineno(line, &number);
      answer->chain.back().line = number;
      answer->chain.back().file = dwarf_linesrc(line, nullptr, nullptr);
    }
  }
}

}  // namespace
}  // namespace cairn

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::ios::sync_with_stdio(false);
  std::vector<cairn::Answer> answers;
  for (uint64_t address = 0; std::cin >> std::hex >> address;)
    answers.push_back({address});
  std::ranges::sort(answers, {}, &cairn::Answer::address);
  (argv[1] == std::string("libdw") ? cairn::AskLibdw : cairn::AskCairn)(
      argv[2], answers);
  for (const cairn::Answer& answer : answers) {
    for (const cairn::SourceFrame& frame : answer.chain) {
      std::cout << frame.declaration_line << ':' << frame.line << ' ';
    }
    std::cout << '\n';
  }
}
