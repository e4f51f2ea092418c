// The file that is released, and the package and the tarball that carry it.

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

const std::string kBuildFolder =
    std::filesystem::path(CairnPath()).parent_path();

Arguments Lines(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

TEST(Release, IsOneSmallFileThatLoadsAtARandomAddress) {
  EXPECT_LT(std::filesystem::file_size(CairnPath()), 20'000'000U);
  EXPECT_THAT(Execute({"readelf", "-hld", CairnPath()}).out,
              AllOf(HasSubstr("DYN ("), HasSubstr("GNU_RELRO"),
                    Not(HasSubstr("INTERP")), Not(HasSubstr("NEEDED"))));
}

TEST(Release, ThePackageAndTheTarballCarryTheFileAndItsNotices) {
  const TempDir dir;
  dir.Run(absl::StrCat(SourcePath("scripts/package"), " ", kBuildFolder,
                       " .; dpkg-deb -x *.deb deb; mkdir tar; "
                       "tar -xf *.tar.gz -C tar --strip-components=1"));
  for (const std::string prefix : {"deb/usr", "tar"}) {
    dir.Run(absl::StrCat("cmp ", prefix, "/bin/cairn ", CairnPath()));
    EXPECT_THAT(dir.Read(prefix + "/share/doc/cairn/THIRD-PARTY-NOTICES"),
                HasSubstr("GNU LESSER GENERAL PUBLIC LICENSE"));
  }
  EXPECT_THAT(dir.Read("tar/lib/systemd/system/cairn-agent.service"),
              HasSubstr("ExecStart=/usr/local/bin/cairn "));
}

// It asks Ninja what went into the program, which the notices' script does not.
TEST(Release, EveryArchiveAndHeaderHasItsNotice) {
  const TempDir dir;
  dir.Run(absl::StrCat("cmake --install ", kBuildFolder, " --prefix .; cp ",
                       kBuildFolder, "/.ninja_deps .; ln -s ", kBuildFolder,
                       "/CMakeFiles ", kBuildFolder, "/build.ninja ."));
  const std::string notices = dir.Read("share/doc/cairn/THIRD-PARTY-NOTICES");
  const Arguments files = Lines(dir.Run(R"(
      ninja -t commands cairn | tail -n 1 | grep -oP ' \K/\S+\.a\b' >used
      ninja -t deps | awk '/^[^ ]/ { ours = /^userspace/ } ours && /^ +\/usr\/include/' >>used
      xargs realpath <used | sort -u)"));
  ASSERT_THAT(files, testing::Contains("/usr/include/xxhash.h"));

  Arguments packaged;
  Arguments copyrights;
  for (const std::filesystem::path file : files) {
    if (file.string().starts_with("/usr/")) {
      packaged.push_back(file);
      continue;
    }
    const Arguments built_here = Lines(
        dir.Run(absl::StrCat("ls ", file.parent_path().string(), "/../doc/*",
                             file.stem().string().substr(3), "/copyright")));
    copyrights = copyrights + built_here;
  }
  EXPECT_EQ(copyrights.size(), 2U);
  // The compiler adds the last two by itself.
  const std::string list_copyrights =
      R"({ dpkg-query -S "$@" | cut -d : -f 1; echo libc6-dev; echo libstdc++-12-dev; } |
         sort -u | sed 's,.*,/usr/share/doc/&/copyright,')";
  copyrights =
      copyrights +
      Lines(Execute(Arguments{"sh", "-c", list_copyrights, ""} + packaged).out);
  EXPECT_THAT(copyrights,
              IsSupersetOf({"/usr/share/doc/libssl-dev/copyright"}));
  for (const std::string& copyright : copyrights) {
    EXPECT_TRUE(notices.find(dir.Run("cat " + copyright)) != std::string::npos)
        << copyright;
  }
}

}  // namespace
}  // namespace cairn::test
