#include <cstdlib>
#include <vector>

#include "tests/fuzz/memory_file.h"
#include "userspace/symbolize/jit/jit_files.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const auto parse : {cairn::ParsePerfMap, cairn::ParseJitDump}) {
    cairn::JitListing whole;
    parse(cairn::test::MemoryFile(data, size)->get(), {size}, whole)
        .IgnoreError();
    cairn::JitListing grown;
    for (const size_t part : {size / 2, size}) {
      parse(cairn::test::MemoryFile(data, part)->get(), {part}, grown)
          .IgnoreError();
    }
    if (grown.entries.size() != whole.entries.size()) abort();
    // Every entry with a small address is near to one of these.
    static const std::vector<uint64_t> addresses = [] {
      std::vector<uint64_t> all(1 << 10);
      for (uint64_t i = 0; i < all.size(); ++i) all[i] = i << 10;
      return all;
    }();
    const auto file = cairn::test::MemoryFile(data, size);
    whole.entries.ForEachNear(addresses, [&](const cairn::JitEntry& entry) {
      if (entry.name_position + entry.name_size > size) abort();
      cairn::ReadPerfMapName(file->get(), entry);
    });
  }
  return 0;
}
