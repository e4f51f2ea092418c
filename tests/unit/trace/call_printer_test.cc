#include "userspace/trace/print/call_printer.h"

#include <string>
#include <vector>

#include "tests/support/expectations.h"
#include "tests/support/profile_sketch.h"

namespace cairn::test {
namespace {

TEST(CallPrinter, ShowsMixedStacksAsTheRecordingGrows) {
  const Convention convention{};
  const std::vector<TracedFunction> functions = {
      {.name = "write",
       .plan = CapturePlan({}, {}, convention, /*with_floats=*/false)}};
  StringSink out;
  CallPrinter printer(functions, Notation::kJson, {}, out);
  ProfileSketch sketch;
  sketch.In("app");
  for (const std::string stack :
       {"main|loop|py:a.py:save|cfunction_call^os_write|so:write",
        "main|loop|py:a.py:save|PyObject_Call|loop|py:b.py:log|so:write"}) {
    sketch.Add(stack, {.kind = SampleKind::kCall});
    const Sample call = *(sketch.profile.samples.end() - 1);
    ASSERT_OK(printer.Print(printer.MakeBatch({{call}}, sketch.profile, {})));
  }
  EXPECT_THAT(out.bytes(),
              testing::HasSubstr(R"(["main","save","os_write","write"])"));
  EXPECT_THAT(out.bytes(),
              testing::HasSubstr(R"(["main","save","log","write"])"));
}

}  // namespace
}  // namespace cairn::test
