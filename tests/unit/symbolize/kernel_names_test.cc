// Kernel addresses to names, over a made-up /proc and /sys.

#include <thread>

#include "absl/strings/str_format.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "userspace/base/byte_writer.h"
#include "userspace/modules/kernel/kernel_layout.h"
#include "userspace/symbolize/native/kernel_symbols.h"

namespace cairn {
namespace {

class FakeKernel {
 public:
  // A `text` of 0 hides the addresses.
  FakeKernel(uint64_t text, const std::string& build_id) {
    for (const auto& [offset, symbol] :
         std::vector<std::pair<int, std::string>>{{0, "T startup"},
                                                  {0, "T _stext"},
                                                  {0x100, "t __do_sys_read"},
                                                  {0x100, "T sys_read"},
                                                  {0x200, "t helper.isra.0"},
                                                  {0x300, "T _etext"},
                                                  {0x400, "D table"}}) {
      kallsyms_ +=
          absl::StrFormat("%016x %s\n", text == 0 ? 0 : text + offset, symbol);
    }
    root_.Write("proc/kallsyms", kallsyms_);
    root_.Write("proc/iomem", "  01000000-01000fff : Kernel code\n");
    PutNote("sys/kernel/notes", build_id);
  }

  void Load(const std::string& name, uint64_t base) {
    kallsyms_ += absl::StrFormat("%x t %s_write\t[%s]\n%x t %s_read\t[%s]\n",
                                 base + 0x80, name, name, base, name, name);
    modules_ += absl::StrFormat("%s 16384 0 - Live 0x%x (E)\n", name, base);
    root_.Write("proc/kallsyms", kallsyms_);
    root_.Write("proc/modules", modules_);
    PutNote("sys/module/" + name + "/notes/.note.gnu.build-id", name + "!");
  }

  const std::string& root() const { return root_.path(); }

 private:
  void PutNote(const std::string& name, const std::string& id) const {
    ByteWriter note;
    for (const uint32_t word : {size_t{4}, id.size(), size_t{3}})
      note.U32(word);
    root_.Write(name, note.bytes() + "GNU" + '\0' + id);
  }

  test::TempDir root_;
  std::string kallsyms_;
  std::string modules_;
};

constexpr uint64_t kText = 0xffff'8000'0100'0000;
constexpr uint64_t kModules = 0xffff'8000'7000'0000;

std::string NameOf(KernelSymbols& symbols, KernelLayout::Place place) {
  const KernelSymbols::Table* table = symbols.TableOf(*place.module);
  const CodeNames names = table ? table->Name(place.offset) : CodeNames();
  return names.lines.empty() ? "" : names.lines[0].name;
}

TEST(KernelNamesTest, PlacesMeanTheSameInAnotherBootOfThatBuildOnly) {
  FakeKernel first(kText, "same");
  FakeKernel second(kText + 0x200000, "same");
  const FakeKernel other(kText, "else");
  first.Load("xfs", kModules);
  second.Load("xfs", kModules + 0x5000);
  KernelLayout layout = KernelLayout::Read(first.root());
  KernelSymbols rebooted(second.root());
  KernelSymbols upgraded(other.root());
  for (const auto& [address, name] :
       std::map<uint64_t, std::string>{{kText + 1, "startup"},
                                       {kText + 0x1ff, "sys_read"},
                                       {kText + 0x200, "helper"},
                                       {kText + 0x300, ""},
                                       {kText + 0x400, ""},
                                       {kModules + 0x7f, "xfs_read"},
                                       {kModules + 0x80, "xfs_write"},
                                       {kModules + 0x2000, ""},
                                       {kModules + 0x9000, ""}}) {
    const KernelLayout::Place place = layout.Locate(address);
    EXPECT_LT(place.offset.value(), 0x4000);
    EXPECT_EQ(NameOf(rebooted, place), name);
    EXPECT_EQ(NameOf(upgraded, place), "");
  }
}

TEST(KernelNamesTest, ModuleLoadedLater) {
  FakeKernel kernel(kText, "same");
  KernelLayout layout = KernelLayout::Read(kernel.root());
  KernelSymbols symbols(kernel.root());
  EXPECT_EQ(NameOf(symbols, layout.Locate(kText)), "startup");
  EXPECT_EQ(NameOf(symbols, layout.Locate(kModules)), "");
  kernel.Load("nfs", kModules);
  std::this_thread::sleep_for(std::chrono::milliseconds(60));
  EXPECT_EQ(layout.Locate(kModules).module->path, "[nfs]");
  EXPECT_EQ(NameOf(symbols, layout.Locate(kModules)), "nfs_read");
}

TEST(KernelNamesTest, HiddenAddressesGiveOneUnnamedPlace) {
  const FakeKernel hidden(0, "same");
  const FakeKernel visible(kText, "same");
  KernelLayout layout = KernelLayout::Read(hidden.root());
  EXPECT_FALSE(layout.addresses_visible());
  EXPECT_EQ(layout.Locate(kText + 0x100).offset, FileOffset(0));
  KernelSymbols as_root(visible.root());
  EXPECT_EQ(NameOf(as_root, layout.Locate(kText + 0x100)), "");
  KernelSymbols as_user(hidden.root());
  EXPECT_EQ(NameOf(as_user, KernelLayout::Read(visible.root()).Locate(kText)),
            "");
}

}  // namespace
}  // namespace cairn
