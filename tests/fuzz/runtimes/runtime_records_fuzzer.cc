// The input is both of the things that the walker sends: a definition's parts,
// and a stack, which is placed among native frames.

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "userspace/runtimes/interleave.h"

namespace {

void Define(FuzzedDataProvider& input) {
  const std::string name = input.ConsumeRandomLengthString();
  const std::string owner = input.ConsumeRandomLengthString();
  const std::string lines = input.ConsumeRandomLengthString();
  const cairn::Definition definition{
      .variant = input.ConsumeIntegralInRange<uint8_t>(0, 15),
      .traits = input.ConsumeIntegral<uint8_t>(),
      .first_line = input.ConsumeIntegral<int32_t>(),
      .owner = {owner, 1, input.ConsumeBool()},
      .name = {name, input.PickValueInArray<uint8_t>({1, 2, 4})},
      .lines = {lines, 1, input.ConsumeBool()}};
  for (const cairn::Runtime* runtime : cairn::AllRuntimes()) {
    runtime->Decode(definition).LineAt(input.ConsumeIntegral<int32_t>());
  }
}

void Place(FuzzedDataProvider& input) {
  std::vector<cairn_runtime_frame> frames(input.ConsumeIntegralInRange(1, 8));
  for (auto& frame : frames) frame.anchor = input.ConsumeIntegral<uint8_t>();
  std::vector<cairn::NativeFrame> native;
  std::vector<uint32_t> stack_pointers;
  for (int left = input.ConsumeIntegralInRange(0, 8); left > 0; --left) {
    native.emplace_back(input.ConsumeIntegral<uint8_t>());
    stack_pointers.push_back(input.ConsumeIntegral<uint8_t>());
  }
  const cairn::LoadedRuntime code{
      .build = std::make_shared<cairn::RuntimeBuild>(cairn::RuntimeBuild{
          .loop_size = 64, .loop_reenters = input.ConsumeBool()}),
      .end = cairn::RuntimeAddress(128)};
  cairn::Interleaver interleaver;
  const auto places = interleaver.Place(
      {{.outcome = CAIRN_RUNTIME_WHOLE}, frames, stack_pointers},
      {native, input.ConsumeBool()}, {&code, 1});
  if (places.empty()) return;
  if (frames.size() - places.size() > 1 || !std::ranges::is_sorted(places) ||
      places.back() > native.size()) {
    abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  cairn::DecodeDefinition(bytes);
  cairn::DecodeRuntimeStack(bytes, 2);
  FuzzedDataProvider input(data, size);
  Place(input);
  Define(input);
  return 0;
}
