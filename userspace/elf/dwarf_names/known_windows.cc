#include "userspace/elf/dwarf_names/known_windows.h"

namespace cairn::dwarf {

void KnownWindows::Run::PackInto(ByteWriter& out) const {
  out.Uleb128(start);
  out.Uleb128(call ? call->value() + 1 : 0);
  out.Uleb128(file.value());
  out.Uleb128(line);
  out.Uleb128(discriminator);
}

KnownWindows::Run KnownWindows::Run::Unpack(ByteReader& reader) {
  Run run = {.start = reader.Uleb128()};
  if (const uint32_t call = reader.Uleb128(); call != 0)
    run.call = CallId(call - 1);
  run.file = StringId(reader.Uleb128());
  run.line = reader.Uleb128();
  run.discriminator = reader.Uleb128();
  return run;
}

StringId KnownWindows::Intern(const std::string& text) {
  const auto [id, is_new] =
      strings_.Insert(absl::string_view(text), [&] { return String{text}; });
  if (is_new) heap_bytes_ += text.size();
  return id;
}

std::optional<KnownWindows::CallId> KnownWindows::Intern(
    const InlineChain& chain) {
  std::optional<CallId> call;
  for (auto frame = chain.rbegin(); frame != chain.rend(); ++frame) {
    const FunctionId function = functions_.Intern(
        {Intern(frame->name), Intern(frame->linkage_name),
         Intern(frame->declaration_file), frame->declaration_line});
    call = calls_.Intern({call, function, Intern(frame->file), frame->line,
                          frame->discriminator});
  }
  return call;
}

void KnownWindows::Add(uint64_t unit_offset, Unit& unit,
                       absl::Span<const uint64_t> bytes, Scopes& scopes,
                       absl::Span<const std::optional<LineRow>> rows) {
  absl::flat_hash_map<uint32_t, std::optional<CallId>> call_of_scope;
  absl::flat_hash_map<uint64_t, StringId> path_of_file;
  ByteWriter runs;
  for (size_t first = 0; first < bytes.size(); first += kWindowBytes) {
    runs.Clear();
    for (size_t i = first; i < first + kWindowBytes; ++i) {
      if (i > first && scopes.ScopeAt(i) == scopes.ScopeAt(i - 1) &&
          rows[i] == rows[i - 1]) {
        continue;
      }
      const auto [call, is_new_scope] =
          call_of_scope.try_emplace(scopes.ScopeAt(i));
      if (is_new_scope) call->second = Intern(scopes.ChainAt(i, {}));
      const LineRow row = rows[i].value_or(LineRow{UINT64_MAX, 0});
      const auto [path, is_new_file] = path_of_file.try_emplace(row.file);
      if (is_new_file) path->second = Intern(unit.lines().PathOf(row.file));
      Run{i - first, call->second, path->second, row.line, row.discriminator}
          .PackInto(runs);
    }
    heap_bytes_ += runs.size();
    windows_[{unit_offset, bytes[first]}] = runs.bytes();
  }
}

std::optional<InlineChain> KnownWindows::ChainAt(uint64_t unit_offset,
                                                 uint64_t address) const {
  const auto window =
      windows_.find(std::pair(unit_offset, StartOfWindow(address)));
  if (window == windows_.end()) return std::nullopt;
  Run run;
  for (ByteReader runs(window->second); !runs.empty();) {
    const Run next = Run::Unpack(runs);
    if (next.start > address % kWindowBytes) break;
    run = next;
  }
  InlineChain chain;
  for (std::optional<CallId> id = run.call; id; id = calls_[*id].outer) {
    const Call& call = calls_[*id];
    const Function& function = functions_[call.function];
    chain.push_back({strings_[function.name].bytes,
                     strings_[function.linkage_name].bytes,
                     strings_[function.file].bytes, function.declaration_line,
                     strings_[call.file].bytes, call.line, call.discriminator});
  }
  const std::string& file = strings_[run.file].bytes;
  // Assembly has lines and often no functions.
  if (chain.empty() && file.empty()) return chain;
  SourceFrame& innermost = chain.empty() ? chain.emplace_back() : chain[0];
  innermost.file = file;
  innermost.line = run.line;
  innermost.discriminator = run.discriminator;
  return chain;
}

uint64_t KnownWindows::resident_bytes() const {
  // A table's index and spare room take about half as much again as its rows.
  return heap_bytes_ +
         (strings_.size() * sizeof(String) +
          functions_.size() * sizeof(Function) + calls_.size() * sizeof(Call)) *
             3 / 2;
}

}  // namespace cairn::dwarf
