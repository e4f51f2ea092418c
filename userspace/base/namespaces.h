#ifndef CAIRN_USERSPACE_BASE_NAMESPACES_H_
#define CAIRN_USERSPACE_BASE_NAMESPACES_H_

#include <sys/stat.h>

#include <cstdint>

namespace cairn {

struct NamespaceKind {
  const char* own_link;
  ino_t hosts_inode;  // The same on every kernel.
};

inline constexpr NamespaceKind kCgroupNamespace = {"/proc/self/ns/cgroup",
                                                   0xeffffffb};
inline constexpr NamespaceKind kPidNamespace = {"/proc/self/ns/pid",
                                                0xeffffffc};
inline constexpr NamespaceKind kUserNamespace = {"/proc/self/ns/user",
                                                 0xeffffffd};

// The inode of our namespace of that kind; 0 if it is the host's.
inline uint32_t PrivateNamespace(const NamespaceKind& kind) {
  struct stat own{};
  const bool has_namespaces = stat(kind.own_link, &own) == 0;
  return has_namespaces && own.st_ino != kind.hosts_inode ? own.st_ino : 0;
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_NAMESPACES_H_
