// What --frames shows of stacks that have language frames.

#include <string>

#include "absl/strings/str_replace.h"
#include "tests/support/expectations.h"
#include "tests/support/profile_sketch.h"
#include "userspace/formats/folded/writer.h"
#include "userspace/profile/views/filter.h"
#include "userspace/profile/views/statistics.h"
#include "userspace/query/frames/frame_choice.h"

namespace cairn::test {
namespace {

// In these stacks "LOOP" is the interpreter's loop, and "%f" a Python function.
std::string Spelled(const std::string& stack) {
  return absl::StrReplaceAll(
      stack, {{"LOOP", "_PyEval_EvalFrameDefault"}, {"%", "py:a.py:"}});
}

ProfileSketch One(const std::string& stack,
                  StopReason reason = CAIRN_STOP_COMPLETE) {
  ProfileSketch sketch;
  sketch.In("app").Run(Spelled(stack), 1, kNoTime, reason);
  return sketch;
}

std::string Shown(ProfileSketch sketch,
                  FrameChoice choice = FrameChoice::kMixed,
                  bool drop_inlined = false) {
  ChooseFrames(choice, sketch.profile, drop_inlined);
  ApplyFilter({.drop_inlined = drop_inlined}, sketch.profile);
  StringSink sink;
  EXPECT_OK(WriteFolded(sketch.profile, {}, sink));
  return sink.bytes();
}

TEST(MixedFrames, ACallReadsCallerThenCallee) {
  for (const std::string between : {
           "",
           "call_function^_PyObject_Vectorcall|function_code_fastcall|LOOP|",
           "_PyObject_MakeTpCall|type_call|slot_tp_init|_PyEval_Vector|LOOP|",
           "PyObject_GetAttr|property_descr_get|LOOP^_Py_EnterRecursivePy|",
           "gen_send_ex2.lto_priv.0|_TAIL_CALL_SEND|",
           "PyCFunction_Call or PyObject_Call [folded]|LOOP|",
           "py_trampoline_evaluator|j:py::callee:/a.py|LOOP|",
           "j:+7000|LOOP|",
           "PyObject_Call|+1000|+2000|+3000|",
       }) {
    EXPECT_EQ(Shown(One("LOOP|%caller|" + between + "%callee")),
              "app;caller;callee 1\n")
        << between;
  }
}

TEST(MixedFrames, KeepNativeWork) {
  EXPECT_EQ(
      Shown(One("+10|run_mod|PyEval_EvalCode|LOOP|%main|"
                "cfunction_call^builtin_sorted|list_sort^PyObject_Call|"
                "so:+20|so:call_function|LOOP|%key|PyNumber_Add|+30|k:fault")),
      "app;app+0x10;run_mod;main;builtin_sorted;list_sort;lib.so+0x20;"
      "call_function;key;app+0x30;fault 1\n");
}

TEST(MixedFrames, LeaveStacksWithoutLanguageFramesWhole) {
  ProfileSketch sketch = One("init^PyObject_Call|LOOP|%f");
  sketch.Run(Spelled("init^PyObject_Call|LOOP"), 2);
  EXPECT_EQ(Shown(sketch),
            "app;init;PyObject_Call;_PyEval_EvalFrameDefault 2\n"
            "app;init;f 1\n");
}

TEST(MixedFrames, CodeInlinedIntoDispatchGoesWithItWithoutInlining) {
  const ProfileSketch sketch = One("LOOP|%f|type_call^Py_DECREF|so:free");
  EXPECT_EQ(Shown(sketch), "app;f;Py_DECREF;free 1\n");
  EXPECT_EQ(Shown(sketch, FrameChoice::kMixed, /*drop_inlined=*/true),
            "app;f;free 1\n");
}

TEST(MixedFrames, OfAnUnknownRuntimeLoseOnlyWhatNeedsNoNames) {
  ProfileSketch sketch = One("LOOP|%f|PyObject_Call|+10|LOOP|%g");
  sketch.profile.modules.Replace(ModuleId(1),
                                 {ModuleKind::kNamesOnly, {}, "[later]"});
  EXPECT_EQ(Shown(sketch), "app;f;PyObject_Call;g 1\n");
}

TEST(Frames, EachChoiceKeepsTheTotal) {
  ProfileSketch sketch =
      One("%main|so:sort|LOOP|%key|k:fault", CAIRN_STOP_BAD_FRAME);
  sketch.Run("start|init", 2).Run("exit", 4, kNoTime, CAIRN_STOP_BAD_FRAME);
  EXPECT_EQ(Shown(sketch),
            "app;[incomplete];exit 4\n"
            "app;[incomplete];main;sort;key;fault 1\n"
            "app;start;init 2\n");
  EXPECT_EQ(Shown(sketch, FrameChoice::kNative),
            "app;[incomplete];exit 4\n"
            "app;[incomplete];sort;_PyEval_EvalFrameDefault;fault 1\n"
            "app;start;init 2\n");
  EXPECT_EQ(Shown(sketch, FrameChoice::kLanguage),
            "app;[native] 6\napp;main;key 1\n");
}

TEST(Frames, ACutIsMarkedOnce) {
  const ProfileSketch both =
      One("LOOP|py::[truncated]|%f", CAIRN_STOP_DEPTH_LIMIT);
  EXPECT_EQ(Shown(both), "app;[truncated];f 1\n");
  EXPECT_EQ(Shown(both, FrameChoice::kLanguage), "app;[truncated];f 1\n");

  const ProfileSketch language = One("main|LOOP|py::[truncated]|%f");
  EXPECT_EQ(Shown(language), "app;main;[truncated];f 1\n");
  EXPECT_EQ(Shown(language, FrameChoice::kLanguage), "app;[truncated];f 1\n");

  const ProfileSketch native = One("%f|LOOP|%g", CAIRN_STOP_DEPTH_LIMIT);
  EXPECT_EQ(Shown(native), "app;[truncated];f;g 1\n");
  EXPECT_EQ(Shown(native, FrameChoice::kLanguage), "app;f;g 1\n");
}

TEST(Frames, ATracedFunctionStaysEvenIfItIsDispatch) {
  ProfileSketch sketch;
  sketch.In("app").Add(Spelled("LOOP|%f|type_call|PyObject_Call"),
                       {.kind = SampleKind::kCall});
  EXPECT_EQ(Shown(sketch), "app;f;PyObject_Call 1\n");
  EXPECT_EQ(Shown(sketch, FrameChoice::kLanguage), "app;f;PyObject_Call 1\n");
}

TEST(Statistics, BlameAStoppedWalkOnItsOutermostNativeFrame) {
  const Profile profile =
      One("%main|%f|so:sort|LOOP|%key", CAIRN_STOP_BAD_FRAME).profile;
  const auto blamed = ComputeStatistics(profile).ModulesBy(
      &Statistics::OfModule::stopped_walks);
  ASSERT_EQ(blamed.size(), 1U);
  EXPECT_EQ(profile.modules[blamed[0].id].path, "/lib/lib.so");
}

}  // namespace
}  // namespace cairn::test
