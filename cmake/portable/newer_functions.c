/* What the C++ runtime and the static libraries use of glibc, and version 2.31 does not have in any form. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It only allows a short cut. */
char __libc_single_threaded = 0;

/* On 64-bit machines these structures are the kernel's. */
int fstatat(int folder, const char* path, struct stat* status, int flags) {
  return (int)syscall(SYS_newfstatat, folder, path, status, flags);
}
int stat(const char* path, struct stat* status) { return fstatat(AT_FDCWD, path, status, 0); }
int lstat(const char* path, struct stat* status) { return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW); }
int fstat(int descriptor, struct stat* status) { return (int)syscall(SYS_fstat, descriptor, status); }
int stat64(const char* path, struct stat64* status) { return stat(path, (struct stat*)status); }
int lstat64(const char* path, struct stat64* status) { return lstat(path, (struct stat*)status); }
int fstat64(int descriptor, struct stat64* status) { return fstat(descriptor, (struct stat*)status); }

uint32_t arc4random(void) {
  uint32_t value = 0;
  if (getentropy(&value, sizeof value) != 0) abort();
  return value;
}

static int find_in_object(struct dl_phdr_info* object, size_t size, void* opaque) {
  (void)size;
  struct dl_find_object* result = opaque;
  int holds_address = 0;
  result->dlfo_eh_frame = NULL;
  for (const ElfW(Phdr)* segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; ++segment) {
    const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_GNU_EH_FRAME) result->dlfo_eh_frame = (void*)start;
    if (segment->p_type == PT_LOAD && (uintptr_t)result->dlfo_map_start - start < segment->p_memsz) holds_address = 1;
  }
  return holds_address;
}

/* Exceptions find their tables with this, and read no other field. */
int _dl_find_object(void* address, struct dl_find_object* result) {
  *result = (struct dl_find_object){.dlfo_map_start = address};
  return dl_iterate_phdr(find_in_object, result) ? 0 : -1;
}

/* Before 2.34 a program had to run its constructors itself. */
typedef void Constructor(int, char**, char**);
extern Constructor *__init_array_start[], *__init_array_end[];

static void run_constructors(int count, char** words, char** variables) {
  for (Constructor** next = __init_array_start; next < __init_array_end; ++next) (*next)(count, words, variables);
}

int old___libc_start_main(void* entry, int count, char** words, Constructor* start, void* end, void* loader_end,
                          void* stack);

int __libc_start_main(void* entry, int count, char** words, Constructor* start, void* end, void* loader_end,
                      void* stack) {
  (void)start;
  return old___libc_start_main(entry, count, words, run_constructors, end, loader_end, stack);
}
