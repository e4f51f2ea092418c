// Random bytes never pass a checksum, so this seals them into chunks, after
// some that give ids something to refer to.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tests/fuzz/formats/exercise.h"
#include "userspace/base/byte_reader.h"
#include "userspace/formats/raw/chunk.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using cairn::raw::ChunkKind;
  cairn::raw::ChunkWriter writer;
  writer.Add(ChunkKind::kDescription, std::string(8, '\0'));
  writer.Add(ChunkKind::kStrings, "\1f\1g");
  writer.Add(ChunkKind::kModules, '\1' + std::string(23, '\0'));
  writer.Add(ChunkKind::kFunctions, "\1\1\2\5");
  writer.Add(ChunkKind::kFrames, {"\0\1\0\0", 4});
  writer.Add(ChunkKind::kStacks, {"\1\0", 2});
  writer.Add(ChunkKind::kThreads, {"\1\1\1\1\0", 5});
  writer.Add(ChunkKind::kSamples, {"\1\0\1\0\0\0\0\1\1", 9});
  cairn::ByteReader in({reinterpret_cast<const char*>(data), size});
  while (in.remaining() >= 2) {
    const auto kind = static_cast<ChunkKind>(in.U8() % 17);
    const size_t length = in.U8();
    writer.Add(kind, in.Bytes(std::min(length, in.remaining())));
  }
  cairn::fuzz::Exercise(*writer.Take());
  return 0;
}
