#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "arch/arm64/calling_convention.h"
#include "arch/x86_64/calling_convention.h"
#include "gtest/gtest.h"
#include "tests/unit/trace/types.h"
#include "userspace/trace/arguments/argument_places.h"

namespace cairn::test {
namespace {

// Such as "rdi+v0 *rsi @8 ?": two registers, an address, the stack, nowhere.
std::string Places(const Convention& convention, const Signature& signature,
                   Linkage linkage = Linkage::kGlobal) {
  const auto piece_name = [&](std::string* out, const Piece& piece) {
    if (piece.source == Piece::Source::kStack) {
      return absl::StrAppend(out, "@", piece.displacement);
    }
    for (const NamedRegister& named : convention.integer_arguments) {
      if (named.number == piece.reg) return absl::StrAppend(out, named.name);
    }
    absl::StrAppend(out, "v", piece.reg - convention.first_float_register);
  };
  return absl::StrJoin(LocateArguments(signature, linkage, convention), " ",
                       [&](std::string* out, const Placement& placement) {
                         absl::StrAppend(
                             out, placement.indirect ? "*" : "",
                             placement.pieces.empty() ? "?" : "",
                             absl::StrJoin(placement.pieces, "+", piece_name));
                       });
}

std::string OnX86(const std::vector<TypeRef>& types,
                  const TypeRef& result = nullptr) {
  return Places(x86_64::CallingConvention(), Taking(types, result));
}

std::string OnArm(const std::vector<TypeRef>& types,
                  const TypeRef& result = nullptr) {
  return Places(arm64::CallingConvention(), Taking(types, result));
}

TypeRef Pair() { return Struct({Long(), Long()}); }
TypeRef Triple() { return Struct({Long(), Long(), Long()}); }
TypeRef NonTrivial() {
  return Changed(Struct({Int()}),
                 [](ValueType& type) { type.passed_by_reference = true; });
}
TypeRef X87() {
  return Changed(Scalar(ValueType::Kind::kFloat, 16), [](ValueType& type) {
    type.float_format = FloatFormat::kX87;
  });
}

TEST(SystemV, ClassifiesEachEightbyte) {
  EXPECT_EQ(OnX86({Struct({Int(), Double()}), Struct({Float(), Int(), Float()}),
                   Struct({Array(Float(), 4)}), Int128()}),
            "rdi+v0 rsi+v1 v2+v3 rdx+rcx");
}

TEST(SystemV, SpillsAStructWholeAndUsesTheRegisterLeftOver) {
  EXPECT_EQ(OnX86({Pair(), Pair(), Int(), Pair(), Int(),
                   Struct({Double(), Int()}), Double()}),
            "rdi+rsi rdx+rcx r8 @0 r9 @16 v0");
}

TEST(SystemV, PassesLargeMisalignedAndX87ValuesInMemory) {
  const TypeRef packed = Changed(Struct({Int(), Long()}), [](ValueType& type) {
    type.members[1].bit_offset = 32;
    type.size = 12;
    type.alignment = 1;
  });
  EXPECT_EQ(OnX86({Triple(), packed, X87(), NonTrivial(), Int()}),
            "@0 @24 @48 *rdi rsi");
}

TEST(SystemV, CountsTheHiddenReturnPointer) {
  EXPECT_EQ(OnX86({Int()}, Triple()), "rsi");
  EXPECT_EQ(OnX86({Int()}, NonTrivial()), "rsi");
  EXPECT_EQ(OnX86({Int()}, Pair()), "rdi");
  EXPECT_EQ(OnX86({Int()}, Struct({X87()})), "rdi");
}

TEST(SystemV, GivesUpAfterATypeThatIsOnlyDeclared) {
  const TypeRef declared = Shared({.has_opaque_part = true});
  EXPECT_EQ(OnX86({Int(), declared, Int()}), "rdi ? ?");
  EXPECT_EQ(OnX86({Int()}, declared), "?");
}

TEST(Aapcs64, GivesEachMemberOfAHomogeneousAggregateARegister) {
  const TypeRef four = Struct({Double(), Array(Double(), 3)});
  EXPECT_EQ(OnArm({Struct({Float(), Float(), Float()}), four, four, Float(),
                   Struct({Float(), Double()})}),
            "v0+v1+v2 v3+v4+v5+v6 @0 @32 x0+x1");
}

TEST(Aapcs64, PassesLargeStructsAndNonTrivialClassesByAddress) {
  EXPECT_EQ(OnArm({Triple(), Struct({Array(Float(), 5)}), NonTrivial(), Int()},
                  Triple()),
            "*x0 *x1 *x2 x3");
}

TEST(Aapcs64, AlignsPairsAndNeverGoesBackToARegister) {
  EXPECT_EQ(OnArm({Int(), Int128(), Pair(), Int(), Pair(), Int(), Int128(),
                   Triple()}),
            "x0 x2+x3 x4+x5 x6 @0 @16 @32 *@48");
}

// f(text, int, int), optimized, of which DWARF locates the text in x0 and the
// last in `reg`.
Signature LastLocatedIn(uint32_t reg, int clang_version) {
  Signature signature = Taking({Text(), Int(), Int()});
  signature.is_optimized = true;
  signature.clang_version = clang_version;
  signature.parameters[0].at_entry.pieces = {Piece::InRegister(0, 0, 8)};
  signature.parameters[2].at_entry.pieces = {Piece::InRegister(reg, 0, 4)};
  return signature;
}

TEST(LocalFunctions, FollowTheConventionOnlyWhereItIsKnownToHold) {
  const Convention& arm = arm64::CallingConvention();
  EXPECT_EQ(Places(arm, LastLocatedIn(2, 0), Linkage::kLocal), "x0 x1 x2");
  EXPECT_EQ(Places(arm, LastLocatedIn(2, 19), Linkage::kLocal), "x0 x1 x2");
  EXPECT_EQ(Places(arm, LastLocatedIn(2, 14), Linkage::kLocal), "x0 ? x2");
  EXPECT_EQ(Places(arm, LastLocatedIn(2, 0), Linkage::kClone), "x0 ? x2");
  EXPECT_EQ(Places(arm, LastLocatedIn(1, 19), Linkage::kLocal), "x0 ? x1");
  // A saved register, which only the prologue fills.
  EXPECT_EQ(Places(arm, LastLocatedIn(19, 0), Linkage::kClone), "x0 ? ?");

  Signature promoted = LastLocatedIn(2, 19);
  promoted.parameters[0].at_entry = {};
  EXPECT_EQ(Places(arm, promoted, Linkage::kLocal), "? ? x2");
  EXPECT_EQ(Places(arm, promoted, Linkage::kGlobal), "x0 x1 x2");
}

}  // namespace
}  // namespace cairn::test
