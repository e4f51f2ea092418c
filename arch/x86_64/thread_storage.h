#ifndef CAIRN_ARCH_X86_64_THREAD_STORAGE_H_
#define CAIRN_ARCH_X86_64_THREAD_STORAGE_H_

// Where C libraries keep a thread's own data, in bytes from the thread pointer.

// How far below the thread pointer pthread_self() may be.
#define CAIRN_ARCH_LARGEST_PTHREAD 0

// glibc's values of the first 32 pthread keys lie within these words.
#define CAIRN_ARCH_GLIBC_KEYS 0x310
#define CAIRN_ARCH_GLIBC_KEY_WORDS 64
// Pointers to glibc's next 32, and to musl's.
#define CAIRN_ARCH_GLIBC_MORE_KEYS 0x518
#define CAIRN_ARCH_MUSL_KEYS 0x80

// The start of the 1 KiB that has the program's first thread-local variables.
#define CAIRN_ARCH_STATIC_TLS (-1024)
// Pointers to the table of each library's thread-local variables.
#define CAIRN_ARCH_GLIBC_DTV 8
#define CAIRN_ARCH_MUSL_DTV 8

// Sizes that move the later members of an interpreter's structs.
#define CAIRN_ARCH_STAT_SIZE 144
#define CAIRN_ARCH_JMP_BUF_SIZE 200

// The last register that calls preserve, by DWARF number. An interpreter may
// keep a variable there for good.
#define CAIRN_ARCH_LAST_SAVED_REGISTER 15

#endif  // CAIRN_ARCH_X86_64_THREAD_STORAGE_H_
