// For the programs that print one row of a runtime's table of layouts.

#include <stddef.h>

// Some runtimes' headers hide stdio.h, or have a copy of it.
#define PRINT __builtin_printf

#define FIELD(name, value) PRINT("     ." #name " = %ld,\n", (long)(value))
#define OFFSET(name, type, member) FIELD(name, offsetof(type, member))

// For a member that comes after a struct of the C library, whose size depends
// on the architecture. `size_there` is the spelling of `size_here`.
#define OFFSET_AFTER(name, type, member, size_here, size_there) \
  PRINT("     ." #name " = %zu + " size_there ",\n",            \
        offsetof(type, member) - (size_here))
