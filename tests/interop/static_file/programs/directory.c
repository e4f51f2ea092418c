// A name service module that stands for LDAP. It knows one user, and gives
// everyone one more group.

#include <nss.h>
#include <pwd.h>
#include <string.h>

enum nss_status _nss_directory_getpwuid_r(uid_t uid, struct passwd* entry) {
  if (uid != 70001) return NSS_STATUS_NOTFOUND;
  *entry =
      (struct passwd){"ada l", "x", uid, 70002, "", "/home/ada", "/bin/sh"};
  return NSS_STATUS_SUCCESS;
}

enum nss_status _nss_directory_getpwnam_r(const char* name,
                                          struct passwd* entry) {
  if (strcmp(name, "ada l") != 0) return NSS_STATUS_NOTFOUND;
  return _nss_directory_getpwuid_r(70001, entry);
}

enum nss_status _nss_directory_initgroups_dyn(const char* name, gid_t primary,
                                              long* used, const long* size,
                                              gid_t** groups) {
  (void)name;
  (void)primary;
  if (*used < *size) (*groups)[(*used)++] = 70003;
  return NSS_STATUS_SUCCESS;
}
