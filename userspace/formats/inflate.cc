#include "userspace/formats/inflate.h"

#include <libdeflate.h>

#include <memory>
#include <new>

namespace cairn {
namespace {

libdeflate_decompressor* ThreadsDecompressor() {
  thread_local const std::unique_ptr<libdeflate_decompressor,
                                     decltype(&libdeflate_free_decompressor)>
      decompressor(libdeflate_alloc_decompressor(),
                   libdeflate_free_decompressor);
  if (decompressor == nullptr) throw std::bad_alloc();
  return decompressor.get();
}

}  // namespace

bool InflateZlib(absl::string_view stream, std::string& plain) {
  return libdeflate_zlib_decompress(ThreadsDecompressor(), stream.data(),
                                    stream.size(), plain.data(), plain.size(),
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

bool InflateGzip(absl::string_view stream, std::string& plain) {
  size_t used = 0;
  return libdeflate_gzip_decompress_ex(
             ThreadsDecompressor(), stream.data(), stream.size(), plain.data(),
             plain.size(), &used, nullptr) == LIBDEFLATE_SUCCESS &&
         used == stream.size();
}

}  // namespace cairn
