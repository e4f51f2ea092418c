#ifndef CAIRN_BPF_RUNTIMES_SITES_H_
#define CAIRN_BPF_RUNTIMES_SITES_H_

// Spares a walk most of its reads, by keeping what earlier walks found for each
// site: a place in a function at which a frame stood.
//
// Freed code leaves its addresses to other code, so they are never enough to
// tell a site by. A site's `tag` is a hash of its addresses and of something
// that the interpreter changes before it reuses them.

#include "bpf/runtimes/walk.h"

// Every CPU writes the table, so an entry may be half of two. Its check shows.
CAIRN_INLINE uint64_t cairn_site_check(const struct cairn_site* site,
                                       uint64_t tag) {
  return tag ^ site->key ^ cairn_hash(site->note);
}

CAIRN_INLINE struct cairn_site cairn_copy_site(struct cairn_runtime_walk* walk,
                                               uint64_t tag) {
  const volatile struct cairn_site* entry = cairn_site_entry(walk, tag);
  const struct cairn_site site = {entry->check, entry->key, entry->note, 0};
  return site;
}

CAIRN_INLINE void cairn_store_site(struct cairn_runtime_walk* walk,
                                   uint64_t tag, uint64_t key, uint64_t note) {
  const struct cairn_site site = {0, key, note, 0};
  struct cairn_site* entry = cairn_site_entry(walk, tag);
  entry->check = cairn_site_check(&site, tag);
  entry->key = key;
  entry->note = note;
}

// Sets the key and position of walk->frame.
CAIRN_INLINE bool cairn_recall_frame(struct cairn_runtime_walk* walk,
                                     uint64_t tag) {
  const struct cairn_site site = cairn_copy_site(walk, tag);
  walk->frame.key = site.key;
  walk->frame.position = site.note;
  return site.check == cairn_site_check(&site, tag) &&
         cairn_is_defined(walk, site.key);
}

CAIRN_INLINE void cairn_remember_frame(struct cairn_runtime_walk* walk,
                                       uint64_t tag) {
  cairn_store_site(walk, tag, walk->frame.key, walk->frame.position);
}

// For any other number that is costly to find. 0 if it is not known.
CAIRN_INLINE uint64_t cairn_recall_number(struct cairn_runtime_walk* walk,
                                          uint64_t tag) {
  const struct cairn_site site = cairn_copy_site(walk, tag);
  return site.check == cairn_site_check(&site, tag) ? site.note : 0;
}

CAIRN_INLINE void cairn_remember_number(struct cairn_runtime_walk* walk,
                                        uint64_t tag, uint64_t number) {
  cairn_store_site(walk, tag, 0, number);
}

#endif  // CAIRN_BPF_RUNTIMES_SITES_H_
