#!/usr/bin/env bash
# For the scripts that print bpf/runtimes/NAME/layouts.h to source.

here=$(dirname "$(realpath "$0")")
runtime=$(basename "$0" -layouts)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# print_row COMPILER_FLAG...: the layout of the headers that these flags choose.
print_row() {
  cc -w -O1 "$@" -o "$work/print" "$here/print_${runtime}_layout.c" \
    -Wl,--unresolved-symbols=ignore-all -static
  "$work/print"
}

# one_named NAME INSTALLER ARGUMENT...: the path of that file or folder, in the
# tree that the installer prints.
one_named() {
  local tree
  tree=$("$here/$2" "${@:3}") && find "$tree" -name "$1" | grep -m 1 .
}

begin_table() {
  cat <<END
#ifndef CAIRN_BPF_RUNTIMES_${runtime^^}_LAYOUTS_H_
#define CAIRN_BPF_RUNTIMES_${runtime^^}_LAYOUTS_H_

// Printed by scripts/runtimes/$runtime-layouts. Do not edit.

#include "bpf/runtimes/$runtime/layout.h"

// clang-format off
static const struct cairn_${runtime}_layout cairn_${runtime}_layouts[] = {
END
}

end_table() {
  cat <<END
};
// clang-format on

#define CAIRN_${runtime^^}_LAYOUTS \\
  (sizeof(cairn_${runtime}_layouts) / sizeof(cairn_${runtime}_layouts[0]))

#endif  // CAIRN_BPF_RUNTIMES_${runtime^^}_LAYOUTS_H_
END
}
