#include "userspace/symbolize/demangle.h"

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace cairn {
namespace {

TEST(DemangleTest, ShowsTheFunctionAsUsersKnowIt) {
  for (const auto& [symbol, name] :
       std::vector<std::pair<std::string, std::string>>{
           {"read", "read"},
           {"memcpy@@GLIBC_2.14", "memcpy"},
           {"parse.constprop.0.isra.0", "parse"},
           {"parse.cold", "parse"},
           {"parse._omp_fn.0", "parse._omp_fn.0"},
           {"main.partition", "main.partition"},
           {"_Znot mangled", "_Znot mangled"},
           {"_ZN2ns1fIiEEvT_", "ns::f<int>"},
           {"_ZNK2ns1S3getEv.part.0.cold", "ns::S::get"},
           {"_ZL1fv.__uniq.1234.llvm.99", "f"},
           {"_Znwm@plt", "operator new@plt"},
           {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.1A2B",
            "core::fmt::write"},
           {"_ZN3app19drop$LT$a..part$GT$17h0123456789abcdefE",
            "app::drop<a::part>"},
           {"_RINvCs1234_3app1fAhj2_EB2_", "app::f::<[u8; 2]>"},
       }) {
    EXPECT_EQ(Demangle(symbol), name);
  }
  EXPECT_EQ(DemangleWithParameters("_ZNK2ns1S3getEi"), "ns::S::get(int) const");
}

TEST(DemangleTest, LeavesANameThatDoublesFortyTimes) {
  std::string symbol = "_Z1fI1A1PIS0_S0_E";
  for (const char last : std::string("23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    const std::string reference = {'S', last, '_'};
    absl::StrAppend(&symbol, "S1_I", reference, reference, "E");
    if (last == '2') {
      EXPECT_EQ(Demangle(symbol + "Evv"),
                "f<A, P<A, A>, P<P<A, A>, P<A, A> > >");
    }
  }
  EXPECT_EQ(Demangle(symbol + "Evv"), symbol + "Evv");
}

}  // namespace
}  // namespace cairn
