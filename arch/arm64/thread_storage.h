#ifndef CAIRN_ARCH_ARM64_THREAD_STORAGE_H_
#define CAIRN_ARCH_ARM64_THREAD_STORAGE_H_

// Where C libraries keep a thread's own data, in bytes from the thread pointer.
// Their struct pthread ends there, and its size differs between releases.

// How far below the thread pointer pthread_self() may be.
#define CAIRN_ARCH_LARGEST_PTHREAD 4095

// glibc's values of the first 32 pthread keys lie within these words.
#define CAIRN_ARCH_GLIBC_KEYS (-0x680)
#define CAIRN_ARCH_GLIBC_KEY_WORDS 88
// Pointers to glibc's next 32, as of 2.36, and to musl's.
#define CAIRN_ARCH_GLIBC_MORE_KEYS (-0x428)
#define CAIRN_ARCH_MUSL_KEYS (-0x58)

// The start of the 1 KiB that has the program's first thread-local variables.
#define CAIRN_ARCH_STATIC_TLS (-64)
// Pointers to the table of each library's thread-local variables.
#define CAIRN_ARCH_GLIBC_DTV 0
#define CAIRN_ARCH_MUSL_DTV (-8)

// Sizes that move the later members of an interpreter's structs.
#define CAIRN_ARCH_STAT_SIZE 128
#define CAIRN_ARCH_JMP_BUF_SIZE 312

// The last register that calls preserve, by DWARF number. An interpreter may
// keep a variable there for good.
#define CAIRN_ARCH_LAST_SAVED_REGISTER 28

#endif  // CAIRN_ARCH_ARM64_THREAD_STORAGE_H_
