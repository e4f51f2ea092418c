#ifndef CAIRN_USERSPACE_NET_URL_H_
#define CAIRN_USERSPACE_NET_URL_H_

#include <string>

namespace cairn {

// "file:///a%20b" is "/a b". Any other text stays as it is.
std::string PathOfFileUrl(const std::string& text);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_NET_URL_H_
