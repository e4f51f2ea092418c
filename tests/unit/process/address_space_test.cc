#include "userspace/process/address_space.h"

#include <random>

#include "tests/support/expectations.h"
#include "userspace/process/proc_maps.h"

namespace cairn {
namespace {

TEST(AddressSpace, AgreesWithAPageByPageModel) {
  std::mt19937 random(7);
  AddressSpace space;
  std::map<uint64_t, std::pair<const MappedFile*, uint64_t>> model;
  for (int round = 0; round < 500; ++round) {
    const uint64_t start = 1 + random() % 60;
    const uint64_t end = start + 1 + random() % 12;
    const Mapping mapping{
        RuntimeAddress(start), RuntimeAddress(end), FileOffset(random() % 100),
        random() % 3 == 0 ? nullptr : std::make_shared<MappedFile>()};
    space.Add(mapping);
    for (uint64_t page = start; page < end; ++page) {
      model[page] = {mapping.file.get(),
                     mapping.OffsetOf(RuntimeAddress(page)).value()};
    }
    for (uint64_t page = 0; page < 80; ++page) {
      const Mapping* found = space.Find(RuntimeAddress(page));
      ASSERT_EQ(found != nullptr, model.contains(page));
      if (found == nullptr) continue;
      ASSERT_EQ(found->file.get(), model[page].first);
      if (found->file == nullptr) continue;
      ASSERT_EQ(found->OffsetOf(RuntimeAddress(page)).value(),
                model[page].second);
    }
  }
}

TEST(ProcMaps, KeepsExecutableMappingsAndTheirWholePaths) {
  const std::vector<MappingReport> mappings = ParseProcMaps(
      "1000-2000 r--p 00000000 fe:00 7     /data\n"
      "2000-3000 r-xp 00001000 fe:00 7     /a b\\012c (deleted)\n"
      "4000-5000 rwxp 00000000 00:00 0 \n");
  ASSERT_EQ(mappings.size(), 2U);
  EXPECT_EQ(mappings[0].path, "/a b\nc (deleted)");
  EXPECT_EQ(mappings[0].offset, FileOffset(0x1000));
  EXPECT_EQ(mappings[0].inode, 7U);
  EXPECT_EQ(mappings[1].path, "");
}

}  // namespace
}  // namespace cairn
