#include <cstdlib>

#include "tests/fuzz/memory_file.h"
#include "userspace/symbolize/jit/jit_files.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const auto parse : {cairn::ParsePerfMap, cairn::ParseJitDump}) {
    cairn::JitListing whole;
    parse(cairn::test::MemoryFile(data, size)->get(), 0, whole).IgnoreError();
    cairn::JitListing grown;
    for (const size_t part : {size / 2, size}) {
      parse(cairn::test::MemoryFile(data, part)->get(), 0, grown).IgnoreError();
    }
    if (grown.entries.size() != whole.entries.size()) abort();
    for (const cairn::JitEntry& entry : whole.entries) {
      if (entry.name_position + entry.name_size > size) abort();
    }
  }
  return 0;
}
