/* Runs `middle` of libchain.so from a place without a path, or its own code from anonymous memory. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

extern char __start_hot[], __stop_hot[];

__attribute__((noinline, section("hot"), aligned(4096))) void copied(void) {
  for (volatile long round = 0; round < 100000000; ++round) {
  }
}
__asm__(".pushsection hot, \"ax\"\n.subsection 1\n.balign 4096\n.popsection");

static void run_from_memory_file(void) {
  char path[64];
  const int descriptor = memfd_create("plugin", 0);
  sendfile(descriptor, open("libchain.so", O_RDONLY), NULL, 1 << 24);
  snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  long (*middle)(long) = (long (*)(long))dlsym(dlopen(path, RTLD_NOW), "middle");
  puts("ready");
  fflush(stdout);
  middle(100000000000);
}

static void run_from_copy(void) {
  const size_t size = (size_t)(__stop_hot - __start_hot);
  void* saved = memcpy(malloc(size), __start_hot, size);
  memcpy(mmap(__start_hot, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), saved, size);
  mprotect(__start_hot, size, PROT_READ | PROT_EXEC);
  copied();
  free(saved);
}

int main(int count, char** arguments) {
  (count > 1 && strcmp(arguments[1], "memfd") == 0 ? run_from_memory_file : run_from_copy)();
  return 0;
}
