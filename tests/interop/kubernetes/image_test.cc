// What scripts/image writes. scripts/system-test loads and runs it.

#include <filesystem>

#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Outcome MakeImage(const std::string& tarball, const std::string& output) {
  return Execute({SourcePath("scripts/image"), tarball, "-o", output});
}

TEST(Image, HoldsTheProgramItsNoticesAndCertificatesUnderTheManifestsName) {
  const TempDir dir;
  const Outcome packed =
      Execute({SourcePath("scripts/package"),
               std::filesystem::path(CairnPath()).parent_path(), dir.path()});
  ASSERT_EQ(packed.status, 0) << packed;
  dir.Run("mv *.tar.gz tarball");
  const Outcome made = MakeImage(dir / "tarball", dir / "image");
  ASSERT_EQ(made.status, 0) << made;

  dir.Run(
      "tar -xf image; mkdir root;"
      "tar -xf $(grep -oP 'Layers\": ..\\K[^\"]+' manifest.json) -C root");
  EXPECT_EQ(dir.Run("cd root; find * -type f | LC_ALL=C sort"),
            "etc/ssl/certs/ca-certificates.crt\n"
            "usr/bin/cairn\n"
            "usr/share/doc/ca-certificates/copyright\n"
            "usr/share/doc/cairn/THIRD-PARTY-NOTICES\n");
  EXPECT_EQ(dir.Run("root/usr/bin/cairn --version"), Cairn({"--version"}).out);
  EXPECT_THAT(dir.Read("root/usr/share/doc/cairn/THIRD-PARTY-NOTICES"),
              HasSubstr("libbpf"));
  EXPECT_THAT(dir.Run("openssl storeutl -noout -text -certs root/etc/*/*/*"),
              HasSubstr("ISRG Root X1"));

  // A new version must reach the manifest too.
  const std::string name =
      dir.Run("grep -oP 'RepoTags\": ..\\K[^\"]+' manifest.json");
  EXPECT_THAT(dir.Run("cat " + SourcePath("scripts/packaging/daemonset.yaml")),
              HasSubstr("image: " + name));

  dir.Run("sleep 1");
  MakeImage(dir / "tarball", dir / "later");
  dir.Run("cmp image later");
}

TEST(Image, TakesItsPlatformFromTheTarballAndRefusesOtherFiles) {
  const TempDir dir;
  dir.Run(
      "top=cairn-2.5-linux-arm64; mkdir -p $top/bin $top/share/doc/cairn;"
      "touch $top/bin/cairn; tar -cf incomplete $top;"
      "touch $top/share/doc/cairn/THIRD-PARTY-NOTICES; tar -cf whole $top");
  ASSERT_EQ(MakeImage(dir / "whole", dir / "image").status, 0);
  EXPECT_THAT(dir.Run("tar -xOf image index.json"),
              AllOf(HasSubstr(R"("architecture": "arm64")"),
                    HasSubstr("localhost/cairn:2.5")));

  EXPECT_THAT(MakeImage(dir / "incomplete", dir / "none").err,
              HasSubstr("has no share/doc/cairn/THIRD-PARTY-NOTICES"));
  const Outcome refused = MakeImage(CairnPath(), dir / "none");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("is not a tarball"));
  EXPECT_FALSE(std::filesystem::exists(dir / "none"));
}

}  // namespace
}  // namespace cairn::test
