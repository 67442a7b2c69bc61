/* Fills a libdwfl session from an address space, for programs that stay on elfutils. Link with -lperfsym-dwfl.
 *
 * Each loaded file becomes one module with its exact bias, and no report fails for an overlap. But a module is one
 * interval, so libdwfl's own lookup and unwinder can be wrong where one file is mapped inside another, and take holes
 * in a module for part of it. perfsym_dwfl_module is exact everywhere, and perfsym_dwfl_conflict lists where libdwfl
 * is not. libdwfl reads the very bytes that perfsym has checked, and never opens a binary by its path. Generated code
 * gets no module. One thread at a time may use a bridge. */
#ifndef PERFSYM_DWFL_H
#define PERFSYM_DWFL_H

#include <elfutils/libdwfl.h>
#include <perfsym/perfsym.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct perfsym_dwfl perfsym_dwfl;

/* Failures of these functions have only their status, and no message. */
perfsym_status perfsym_dwfl_new(perfsym_dwfl** bridge);
/* Makes the modules those of `space`. Those that have not changed keep their handles; the others' become invalid. */
perfsym_status perfsym_dwfl_update(perfsym_dwfl* bridge, const perfsym_space* space);
/* It belongs to the bridge. */
Dwfl* perfsym_dwfl_session(const perfsym_dwfl* bridge);
/* In place of dwfl_addrmodule. Null where no module is mapped. */
Dwfl_Module* perfsym_dwfl_module(const perfsym_dwfl* bridge, uint64_t address);
/* The mapped ranges in which dwfl_addrmodule misses their module. Returns 0 past the last, and otherwise 1. */
int perfsym_dwfl_conflict(const perfsym_dwfl* bridge, size_t index, uint64_t* start, uint64_t* end);
void perfsym_dwfl_free(perfsym_dwfl* bridge);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
