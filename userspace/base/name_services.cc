#include "userspace/base/name_services.h"

#include <nss.h>

#include <mutex>

namespace cairn {

void UseBuiltInNameServices() {
  static std::once_flag once;
  std::call_once(once, [] {
    __nss_configure_lookup("hosts", "files dns");
    for (const char* database : {"passwd", "group", "initgroups"}) {
      __nss_configure_lookup(database, "files");
    }
  });
}

}  // namespace cairn
