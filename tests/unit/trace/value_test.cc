#include <bit>
#include <cmath>
#include <cstring>

#include "absl/strings/str_join.h"
#include "arch/x86_64/calling_convention.h"
#include "gmock/gmock.h"
#include "tests/unit/trace/types.h"
#include "userspace/trace/arguments/capture_plan.h"
#include "userspace/trace/print/value_printer.h"

namespace cairn::test {
namespace {

using ::testing::ElementsAre;

CapturePlan PlanFor(const std::vector<TypeRef>& types, bool with_floats) {
  const Convention& convention = x86_64::CallingConvention();
  const Signature signature = Taking(types);
  return {signature.parameters, convention.place(signature), convention,
          with_floats};
}

std::string Printed(const std::vector<ArgumentValue>& values,
                    std::set<Gap>& gaps) {
  return absl::StrJoin(values, " ", [&](std::string* out, const auto& value) {
    *out += PrintValue(value, Notation::kJson, gaps);
  });
}

TEST(CapturePlan, PutsSplitStructsBackTogetherApart) {
  const std::vector<TypeRef> types = {Struct({Int(), Int(), Double()}),
                                      Struct({Double(), Long()})};
  cairn_call_payload payload{.has_floats = 1};
  payload.registers[5] = 0xfffffffe00000001;
  payload.registers[4] = 4;
  const double floats[] = {2.5, 0, -3.25};
  std::memcpy(payload.floats, floats, sizeof(floats));
  std::set<Gap> gaps;
  EXPECT_EQ(Printed(PlanFor(types, true).Assemble(payload), gaps),
            R"({"a":1,"b":-2,"c":2.5} {"a":-3.25,"b":4})");
  EXPECT_TRUE(gaps.empty());

  constexpr char kWithout[] = R"({"a":1,"b":-2,"c":null} {"a":null,"b":4})";
  EXPECT_EQ(Printed(PlanFor(types, false).Assemble(payload), gaps), kWithout);
  payload.has_floats = 0;
  EXPECT_EQ(Printed(PlanFor(types, true).Assemble(payload), gaps), kWithout);
  EXPECT_THAT(gaps, ElementsAre(Gap::kInFloatRegister, Gap::kFloatsMissed));
}

TEST(CapturePlan, StaysInThePayloadHoweverMuchIsPassed) {
  const CapturePlan plan = PlanFor(
      std::vector<TypeRef>(30, Struct({Array(Text(), 100'000)})), false);
  const cairn_call_plan& probe = plan.for_probe();
  EXPECT_LE(probe.payload_size, sizeof(cairn_call_payload));
  size_t end = offsetof(cairn_call_payload, memory);
  for (size_t i = 0; i < probe.read_count; ++i) {
    EXPECT_GE(probe.reads[i].to, end);
    end = probe.reads[i].to + probe.reads[i].size;
  }
  EXPECT_EQ(end, probe.payload_size);

  std::set<Gap> gaps;
  const std::vector<ArgumentValue> values = plan.Assemble({.reads_done = 1});
  EXPECT_THAT(Printed({values[0]}, gaps), testing::EndsWith(R"("0x0",null]})"));
  EXPECT_EQ(Printed({values[1]}, gaps), "null");
  EXPECT_THAT(gaps, ElementsAre(Gap::kUnreadable, Gap::kPastLimit));
}

// As a debugger has it, then as JSON.
template <typename T>
std::string BothWays(const TypeRef& type, const T& object) {
  ArgumentValue value{
      .type = type,
      .bytes = {reinterpret_cast<const char*>(&object), sizeof(object)},
      .gaps = std::vector<Gap>(sizeof(object))};
  std::set<Gap> gaps;
  return PrintValue(value, Notation::kDebugger, gaps) + "  " +
         PrintValue(value, Notation::kJson, gaps);
}

TEST(PrintValue, KeepsFloatsExact) {
  EXPECT_EQ(BothWays(Float(), 0.1F), "0.1  0.10000000149011612");
  EXPECT_EQ(BothWays(Double(), -0.0), "-0  -0.0");
  EXPECT_EQ(BothWays(Double(), 5e-324), "5e-324  5e-324");
  EXPECT_EQ(BothWays(Double(), -HUGE_VAL), R"(-inf  "-inf")");
  EXPECT_EQ(BothWays(Float(), NAN), R"(nan  "nan")");
  EXPECT_EQ(BothWays(Scalar(ValueType::Kind::kFloat, 2), uint16_t{0x3e00}),
            "1.5  1.5");
}

TEST(PrintValue, NamesEnumsAndFlags) {
  const TypeRef flags = Changed(Int(), [](ValueType& type) {
    type.enumerators = {{"NONE", 0}, {"A", 1}, {"B", 4}};
  });
  EXPECT_EQ(BothWays(flags, 0), R"(NONE  "NONE")");
  EXPECT_EQ(BothWays(flags, 5), R"(A | B  "A | B")");
  EXPECT_EQ(BothWays(flags, -2), "-2  -2");
}

TEST(PrintValue, ShowsCharArraysAsTextUnlessJsonWouldLoseBytes) {
  const TypeRef letter =
      Changed(Scalar(ValueType::Kind::kCharacter, 1),
              [](ValueType& type) { type.is_plain_char = true; });
  EXPECT_EQ(BothWays(letter, '\n'), R"(10 '\n'  10)");
  EXPECT_EQ(BothWays(Array(letter, 4), "a\"\0"), R"("a\""  "a\"")");
  EXPECT_EQ(BothWays(Array(letter, 4), "a\0\xff"),
            R"("a\000\377"  [97,0,255,0])");
}

}  // namespace
}  // namespace cairn::test
