/* Spends its time in main > outer > middle > spin > mix, of which mix is inlined. With LIBRARY, this is only
   middle and below; with PROGRAM, only the rest. */

#include <stdlib.h>

long middle(long rounds);

#ifndef PROGRAM
static inline __attribute__((always_inline)) unsigned long mix(unsigned long value) {
  return value * value % 1000003 + (value >> 3U); /* line of mix */
}

static __attribute__((noinline)) long spin(long rounds) {
  volatile unsigned long value = 1;
  for (long round = 0; round < rounds; ++round) value = mix(value); /* line of spin */
  return (long)value;
}

__attribute__((noinline)) long middle(long rounds) { return spin(rounds) + 1; /* line of middle */ }
#endif

#ifndef LIBRARY
__attribute__((noinline)) long outer(long rounds) { return middle(rounds) + 1; /* line of outer */ }

int main(int count, char** arguments) {
  return outer(count > 1 ? strtol(arguments[1], NULL, 10) : 12000000) == 0; /* line of main */
}
#endif
