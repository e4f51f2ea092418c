#ifndef CAIRN_USERSPACE_ELF_SOURCE_FRAME_H_
#define CAIRN_USERSPACE_ELF_SOURCE_FRAME_H_

#include <cstdint>
#include <string>
#include <vector>

namespace cairn {

// A function and a place in it. 0 and "" stand for not known.
struct SourceFrame {
  std::string name;
  std::string linkage_name;
  std::string declaration_file;
  uint32_t declaration_line = 0;
  std::string file;
  uint32_t line = 0;
  uint32_t discriminator = 0;
};

// Innermost inlined function first, the function that holds the code last.
using InlineChain = std::vector<SourceFrame>;

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_SOURCE_FRAME_H_
