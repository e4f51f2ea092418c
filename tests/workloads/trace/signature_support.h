#ifndef CAIRN_TESTS_WORKLOADS_TRACE_SIGNATURE_SUPPORT_H_
#define CAIRN_TESTS_WORKLOADS_TRACE_SIGNATURE_SUPPORT_H_

// What the programs of generate_signatures.py start with, as C and as C++.

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Apart from what cairn prints on stdout.
#define printf(...) fprintf(stderr, __VA_ARGS__)

#define NOINLINE __attribute__((noinline))
// Keeps a function from being folded into one with the same code.
#define UNIQUE(name) __asm__ volatile("/* " #name " */")
#define WIDE(high, low) ((unsigned __int128)(high) << 64 | (low))
#define USE(value)                                   \
  do {                                               \
    volatile __typeof__((value) + 0) used = (value); \
    (void)used;                                      \
  } while (0)

enum tone { LOW = -3, MIDDLE = 0, HIGH = 70000 };
typedef const char* text;
typedef short* address;
typedef float two_floats __attribute__((vector_size(8)));
typedef float four_floats __attribute__((vector_size(16)));

static inline void escape(const void* object) {
  __asm__ volatile("" : : "r"(object) : "memory");
}

// With bytes that make any float a finite number that is not whole.
NOINLINE void fill_bytes(void* object, size_t size, unsigned seed) {
  for (size_t i = 0; i < size; ++i) {
    ((char*)object)[i] = (char)(0x21 + (seed + 7 * i) % 23);
  }
}

NOINLINE void print_integer(unsigned __int128 value, bool is_signed) {
  if (is_signed && (__int128)value < 0) {
    printf("-");
    value = -value;
  }
  if (value >= 10) print_integer(value / 10, false);
  printf("%d", (int)(value % 10));
}

NOINLINE void print_shortest(double value) {
  char digits[32];
  for (int count = 1; count <= 17; ++count) {
    snprintf(digits, sizeof(digits), "%.*g", count, value);
    if (strtod(digits, NULL) == value) break;
  }
  printf("%s", digits);
}

NOINLINE void print_text(text value) { printf("\"%s\"", value); }

NOINLINE void print_tone(enum tone value) {
  print_text(value == LOW ? "LOW" : value == HIGH ? "HIGH" : "MIDDLE");
}

#endif  // CAIRN_TESTS_WORKLOADS_TRACE_SIGNATURE_SUPPORT_H_
