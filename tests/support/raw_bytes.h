#ifndef CAIRN_TESTS_SUPPORT_RAW_BYTES_H_
#define CAIRN_TESTS_SUPPORT_RAW_BYTES_H_

#include <string>

#include "tests/support/expectations.h"
#include "userspace/formats/raw/writer.h"

namespace cairn::test {

inline std::string RawBytes(const Profile& profile) {
  StringSink sink;
  EXPECT_OK(WriteRawProfile(profile, sink));
  return sink.bytes();
}

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_RAW_BYTES_H_
