/* The C interface of perfsym. Link with -lperfsym.
 *
 * There are three ways in: read a recording's samples, ask for tables of them or their sums, or build an address space
 * from mappings and ask about it.
 *
 * The library never prints, exits or installs a signal handler. A function that can fail returns a perfsym_status.
 * Structs are made only by the library, and may gain fields at their ends. Texts end in a NUL, are never null, are
 * empty when unknown, and come from untrusted files: they may hold any other byte.
 *
 * Threads: different handles may be used at the same time, and so may one handle by calls that take it as const. */
#ifndef PERFSYM_PERFSYM_H
#define PERFSYM_PERFSYM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum perfsym_status {
  PERFSYM_OK = 0,
  PERFSYM_ERROR_ARGUMENT = 1, /* A null pointer, an unknown name or a bad value. */
  PERFSYM_ERROR_SYSTEM = 2,   /* A file cannot be opened or read, or a library that it needs is missing. */
  PERFSYM_ERROR_FORMAT = 3,   /* A file is no recording, or is corrupt. */
  PERFSYM_ERROR_MEMORY = 4,
  PERFSYM_ERROR_INTERRUPTED = 5 /* See perfsym_on_signal. */
} perfsym_status;

/* Such as "1.0.0". */
const char* perfsym_version(void);
/* The message of this thread's last failure. It names the file and the cause. */
const char* perfsym_last_error(void);
/* The errno behind it, or 0. */
int perfsym_last_errno(void);
/* For the whole process. `gives_up` is called when a signal interrupts a wait for a pipe. If it returns nonzero, the
 * call fails, and so do later reads of that recording. Without one, the wait goes on. */
void perfsym_on_signal(int (*gives_up)(void));
/* The same for long work: `gives_up` is called up to 20 times a second on each thread that reads a recording. */
void perfsym_on_progress(int (*gives_up)(void));

typedef enum perfsym_kind {
  PERFSYM_NULL,
  PERFSYM_SIGNED,
  PERFSYM_UNSIGNED,
  PERFSYM_TEXT,
  PERFSYM_BYTES,
  PERFSYM_REAL
} perfsym_kind;

/* A cell of a table, or a field of a payload. Unlike other structs, the caller owns it, and it never grows. */
typedef struct perfsym_value {
  const char* name;
  const char* bytes; /* Of a text or an array; no NUL follows them. */
  size_t size;
  union {
    int64_t number;
    double real;
  };
  perfsym_kind kind;
} perfsym_value;

/* Options. Wherever they are taken, null means the defaults. */

typedef struct perfsym_options perfsym_options;

perfsym_status perfsym_options_new(perfsym_options** options);
/* Sets an option of the commands, by its long name with _ for -, as in "symfs", "max_stack", "focus" or "sort". It
 * may be repeated where that may. A flag takes "1" or "0", and goes by its name without "no-", as in "debuginfod".
 * These differ from the commands':
 * - inlines is --inline.
 * - lines, if "0", leaves out files and lines, which is faster.
 * - mmap, if "1", is faster, but lets a file that shrinks meanwhile raise SIGBUS.
 * - cache is "0" by default, as are stitch, tail_calls, split_unknown and merge_clones except for answers.
 * - subject is the function or source file to annotate. */
perfsym_status perfsym_options_set(perfsym_options* options, const char* name, const char* value);
void perfsym_options_free(perfsym_options* options);

/* Frames. Their texts live as long as the recording or any address space that they came from. */

typedef struct perfsym_frame {
  uint64_t ip;        /* At run time. For a caller, its return address. */
  uint64_t vaddr;     /* The ELF address that was looked up: for a caller, in the call. */
  const char* dso;    /* The mapped path. */
  const char* sym;    /* The function. */
  const char* file;   /* The source file. */
  const char* reason; /* Why sym is empty, such as "file-missing". */
  uint32_t line;
  uint8_t has_vaddr;
  uint8_t inlined;      /* It is inlined into the next frame. */
  uint64_t id;          /* From its content, so the same in every recording of its build, and in tables. */
  const char* build_id; /* In hexadecimal. */
  const char* found_by; /* Such as "unwind-rule" or "stitched". */
} perfsym_frame;

typedef struct perfsym_stack perfsym_stack;

size_t perfsym_stack_size(const perfsym_stack* stack);
/* From the innermost. Null past the end. */
const perfsym_frame* perfsym_stack_frame(const perfsym_stack* stack, size_t index);
/* "complete", "recorded", or why the stack stops, such as "dump-too-small". */
const char* perfsym_stack_end(const perfsym_stack* stack);
void perfsym_stack_free(perfsym_stack* stack);

/* Address spaces. */

typedef struct perfsym_space perfsym_space;

/* What later mappings have left of one. */
typedef struct perfsym_mapping {
  uint64_t start;
  uint64_t length;
  uint64_t offset;
  const char* path;
  const char* file; /* The file that was found for it. */
  uint64_t bias;    /* Run-time address minus ELF address. */
  uint8_t has_bias;
  uint8_t has_code; /* It maps an executable segment. */
} perfsym_mapping;

/* Registers go by their DWARF numbers. The stack pointer is 7 on x86-64, 4 on i386, 31 on AArch64, 13 on Arm and 2 on
 * RISC-V. */
typedef struct perfsym_register {
  uint64_t number;
  uint64_t value;
} perfsym_register;

perfsym_status perfsym_space_new(const perfsym_options* options, perfsym_space** space);
/* As fork does, in constant time. The copies change apart, but share what they learn about files. */
perfsym_status perfsym_space_copy(const perfsym_space* space, perfsym_space** copy);
/* As mmap does: it takes its bytes from older mappings, whose other parts stay. `build_id` is hexadecimal or null;
 * a file with another is never used. Without one, it means the file that is at `path` now.
 * A file that is missing is no failure: its frames carry that reason. */
perfsym_status perfsym_space_map(perfsym_space* space, uint64_t start, uint64_t length, uint64_t offset,
                                 const char* path, const char* build_id);
/* For a process that runs on this machine. Later mappings are looked for in its own root, or through /proc if they are
 * deleted, and its perf map names those of "//anon". */
perfsym_status perfsym_space_set_pid(perfsym_space* space, int32_t pid);
/* Lets the space resolve the addresses of a kernel and its modules: those that the option kallsyms lists, or else the
 * running ones. The option vmlinux adds lines. */
perfsym_status perfsym_space_add_kernel(perfsym_space* space);
/* As exec does. */
void perfsym_space_clear(perfsym_space* space);
/* The live pieces in order. `mapping` becomes null past the end, and is valid until the space changes. */
perfsym_status perfsym_space_mapping(const perfsym_space* space, size_t index, const perfsym_mapping** mapping);
/* The content of the ELF file that is mapped at an address, as it was checked; its path may by now name another, or be
 * that of an archive's member. `bytes` becomes null if there is none, and lives as long as the space or a copy. */
perfsym_status perfsym_space_file(const perfsym_space* space, uint64_t address, const void** bytes, size_t* size);
/* The functions at an address: those inlined, then the real one, which is always there. */
perfsym_status perfsym_space_resolve(const perfsym_space* space, uint64_t address, perfsym_stack** frames);
/* `architecture` is "x86_64", "i386", "aarch64", "arm" or "riscv64". `memory` is a copy of the stack from its pointer
 * up. */
perfsym_status perfsym_space_unwind(const perfsym_space* space, const char* architecture, uint64_t ip,
                                    const perfsym_register* registers, size_t register_count, const void* memory,
                                    size_t memory_size, perfsym_stack** stack);
void perfsym_space_free(perfsym_space* space);

/* Recordings. */

typedef struct perfsym_recording perfsym_recording;

/* Run-time addresses. It never grows. */
typedef struct perfsym_branch {
  uint64_t from;
  uint64_t to;
  uint32_t cycles;
  uint8_t mispredicted;
} perfsym_branch;

typedef struct perfsym_sample {
  int32_t pid;
  int32_t tid;
  int32_t cpu;   /* -1 if not recorded. */
  uint64_t time; /* In nanoseconds. */
  uint64_t period;
  const char* comm;
  const char* event;
  const perfsym_stack* stack;
  uint64_t stack_id;      /* As a frame's id; 0 without frames. */
  const char* state;      /* With wall or off_cpu. The sample then stands for `period` nanoseconds from its time. */
  uint64_t data_address;  /* 0 if not recorded. */
  uint64_t weight;        /* Such as the latency of that access. */
  uint64_t space_version; /* Samples with the same one have the same address space. */
  const perfsym_branch* branches; /* The latest first. */
  size_t branch_count;
} perfsym_sample;

/* `path` is any form of perf.data, or an archive. */
perfsym_status perfsym_recording_open(const char* path, const perfsym_options* options, perfsym_recording** recording);
/* In time order. `sample` is valid until the next call, and becomes null at the end. A corrupt recording gives all
 * that can be read, and then fails. */
perfsym_status perfsym_recording_next(perfsym_recording* recording, const perfsym_sample** sample);
/* A field of the last sample's tracepoint, valid as long as that. `value->name` becomes null past the end. */
perfsym_status perfsym_recording_field(perfsym_recording* recording, size_t index, perfsym_value* value);
/* The user address space of the last sample, as it was then. The caller frees it. */
perfsym_status perfsym_recording_space(const perfsym_recording* recording, perfsym_space** space);
/* About truncation, lost samples and files so far. Null past the end; valid until a call with index 0. */
const char* perfsym_recording_warning(perfsym_recording* recording, size_t index);
void perfsym_recording_free(perfsym_recording* recording);

/* Tables. docs/tables.md lists their columns. */

typedef struct perfsym_tables perfsym_tables;
struct ArrowArrayStream;

/* Reads whole recordings, on a thread for each CPU unless the option jobs is set. `question` chooses the tables:
 *   "samples"   samples, stacks, frames, threads, events and recordings
 *   "sums"      the rows of `perfsym report`, also with the options tree, callers and callees
 *   "waits"     those of `perfsym waits`
 *   "latency"   those of `perfsym latency`
 *   "diff"      those of `perfsym diff`; the option before adds each earlier recording, and `paths` are the later
 *   "annotate"  those of `perfsym annotate`, for the option subject
 *   "doctor"    those of `perfsym doctor`
 *   "executed"  ranges and branches, from branch records or a trace */
perfsym_status perfsym_tables_open(const char* const* paths, size_t path_count, const char* question,
                                   const perfsym_options* options, perfsym_tables** tables);
/* Writes the file `output`, whole or not at all. `format` is one of `perfsym export`, or "html" or "svg" for a flame
 * graph. `warnings` gets no table, and is only for perfsym_tables_warning. */
perfsym_status perfsym_export(const char* const* paths, size_t path_count, const char* format, const char* output,
                              const perfsym_options* options, perfsym_tables** warnings);
/* Null past the end. */
const char* perfsym_tables_name(const perfsym_tables* tables, size_t table);
/* `value->name` becomes null past the last row or column. */
perfsym_status perfsym_tables_value(const perfsym_tables* tables, size_t table, size_t row, size_t column,
                                    perfsym_value* value);
/* Through Arrow's C stream interface, without a copy. The stream and its batches may outlive `tables`. */
perfsym_status perfsym_tables_stream(const perfsym_tables* tables, size_t table, struct ArrowArrayStream* stream);
/* Null past the end. */
const char* perfsym_tables_warning(const perfsym_tables* tables, size_t index);
void perfsym_tables_free(perfsym_tables* tables);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
