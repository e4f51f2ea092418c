#ifndef CAIRN_INCLUDE_CAIRN_LAYOUT_H_
#define CAIRN_INCLUDE_CAIRN_LAYOUT_H_

// The headers in this folder are compiled both for BPF and as C++. Their
// structs have fixed-width fields and named padding, and both compilers check
// every size and offset.

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#include <type_traits>
#define CAIRN_ASSERT(condition) static_assert(condition)
#define CAIRN_ASSERT_SIZE(type, size)           \
  static_assert(sizeof(struct type) == (size)); \
  static_assert(std::has_unique_object_representations_v<struct type>)
#else
#define CAIRN_ASSERT(condition) _Static_assert(condition, #condition)
#define CAIRN_ASSERT_SIZE(type, size) \
  CAIRN_ASSERT(sizeof(struct type) == (size))
#endif

#define CAIRN_ASSERT_OFFSET(type, field, offset) \
  CAIRN_ASSERT(offsetof(struct type, field) == (offset))

#define CAIRN_INLINE static inline __attribute__((always_inline, unused))

#endif  // CAIRN_INCLUDE_CAIRN_LAYOUT_H_
