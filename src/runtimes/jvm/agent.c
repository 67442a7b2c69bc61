/* Loaded into a JVM, it writes /tmp/jit-PID.dump, with the further records that docs/formats.md describes.
 *
 * It goes by the numbers of the JVMTI specification, so that building it takes no JDK. It is linked against no library,
 * and so works with the C library of any JVM. */
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef void (*Function)(void);
typedef Function** Interface;
#define CALL(number, types, ...) ((int(*) types)(*tool)[(number) - 1])(tool, __VA_ARGS__)

enum { kEnable = 2, kFree = 47, kClassName = 48, kSourceName = 50, kMethods = 52, kMethodName = 64, kMethodClass = 65 };
enum { kLines = 70, kExtent = 71, kClasses = 78, kSetCallbacks = 122, kRepeatEvents = 123, kAddCapabilities = 142 };
enum { kStarted = 50, kClassPrepared = 56, kMethodCompiled = 68, kStubGenerated = 70 };
enum { kInlinedCalls = 2 };
enum { kCodeRecord = 0, kMethodRecord = 0x100, kInliningRecord = 0x101, kAttachedRecord = 0x102 };

typedef struct {
  int64_t bytecode;
  int32_t line;
} Line;
typedef struct {
  const char* end;
  int32_t depth;
  void** methods;
  int32_t* bytecodes;
} Scope;
typedef struct CompileRecord {
  int32_t kind;
  int32_t version[2];
  const struct CompileRecord* next;
  int32_t count;
  const Scope* scopes;
} CompileRecord;

/* HotSpot describes its own structures for debuggers. */
extern __attribute__((weak)) const struct HotSpotField {
  const char* type;
  const char* name;
  const char* unused[2];
  uint64_t offset;
  void* address;
}* gHotSpotVMStructs;
extern __attribute__((weak)) const struct HotSpotType {
  const char* name;
  uint64_t unused[3];
  uint64_t size;
}* gHotSpotVMTypes;

static Interface tool;
static int dump = -1;
static void* announcement;
static pthread_mutex_t dump_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t constants_offset; /* From a method to the pointer to its constant part. */
static uint64_t constants_size;   /* Its bytecode follows that part. */

/* Records are written together, so those of two threads never mix. */
typedef struct {
  FILE* stream;
  char* bytes;
  size_t size;
  long start;
} Records;

static void put(Records* records, const void* bytes, size_t size) { (void)fwrite(bytes, 1, size, records->stream); }
static void put32(Records* records, uint32_t number) { put(records, &number, sizeof number); }
static void put64(Records* records, uint64_t number) { put(records, &number, sizeof number); }

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static int open_records(Records* records) {
  return (records->stream = open_memstream(&records->bytes, &records->size)) != NULL;
}

static void begin_record(Records* records, uint32_t kind) {
  const uint64_t lateness = 50000000; /* The JVM tells of code some time after that has started to run. */
  records->start = ftell(records->stream);
  put64(records, kind);
  put64(records, now() - lateness);
}

static void end_record(Records* records) {
  if (fflush(records->stream) == 0) {
    const uint32_t size = (uint32_t)(records->size - (size_t)records->start);
    memcpy(records->bytes + records->start + 4, &size, sizeof size);
  }
}

static void turn_events(int on) {
  const int events[] = {kStarted, kClassPrepared, kMethodCompiled, kStubGenerated};
  for (int index = 0; index < 4; ++index) CALL(kEnable, (Interface, int, int, void*, ...), on, events[index], NULL);
}

/* An agent cannot be unloaded. Once the recorder has removed the dump, or the disk is full, this one does no more. */
static void write_records(Records* records) {
  const int is_whole = fclose(records->stream) == 0;
  struct stat file;
  pthread_mutex_lock(&dump_lock);
  /* Older C libraries have no function of this name. */
  const int ends =
      dump >= 0 && is_whole &&
      (syscall(SYS_fstat, dump, &file) != 0 || file.st_nlink == 0 || write(dump, records->bytes, records->size) < 0);
  if (ends) {
    close(dump);
    dump = -1;
    if (announcement) munmap(announcement, 1);
  }
  pthread_mutex_unlock(&dump_lock);
  if (ends) turn_events(0);
  free(records->bytes);
}

static void release(void* memory) { CALL(kFree, (Interface, void*), memory); }

/* Its name as perf's own agent has it, and then its file with the folders of its package. */
static void put_names(Records* records, void* method, int with_file) {
  void* class = NULL;
  char* texts[4] = {NULL};
  CALL(kMethodClass, (Interface, void*, void**), method, &class);
  CALL(kClassName, (Interface, void*, char**, char**), class, &texts[0], NULL);
  CALL(kMethodName, (Interface, void*, char**, char**, char**), method, &texts[1], &texts[2], NULL);
  for (int part = 0; part < 3; ++part) (void)fputs(texts[part] ? texts[part] : "", records->stream);
  put(records, "", 1);
  if (with_file && texts[0] && CALL(kSourceName, (Interface, void*, char**), class, &texts[3]) == 0) {
    const char* package_end = strrchr(texts[0], '/');
    put(records, texts[0] + 1, package_end ? (size_t)(package_end - texts[0]) : 0);
    (void)fputs(texts[3], records->stream);
  }
  if (with_file) put(records, "", 1);
  for (int part = 0; part < 4; ++part) release(texts[part]);
}

static void put_method(Records* records, void* method) {
  int64_t first = 0;
  int64_t last = -1;
  int32_t count = 0;
  Line* lines = NULL;
  /* From version 26 on, an id is a small number, and no longer points to the method. */
  const int has_bytecode = CALL(kExtent, (Interface, void*, int64_t*, int64_t*), method, &first, &last) == 0 &&
                           last >= 0 && constants_offset != 0 && constants_size != 0 && (uint64_t)method > UINT32_MAX;
  begin_record(records, kMethodRecord);
  put64(records, (uint64_t)method);
  put64(records, has_bytecode ? *(uint64_t*)(*(char**)method + constants_offset) + constants_size : 0);
  put32(records, has_bytecode ? (uint32_t)last + 1 : 0);
  put_names(records, method, 1);
  if (CALL(kLines, (Interface, void*, int32_t*, Line**), method, &count, &lines) == 0) {
    for (const Line* line = lines; line < lines + count; ++line)
      put64(records, (uint64_t)line->line << 32U | (uint64_t)line->bytecode);
    release(lines);
  }
  end_record(records);
}

static void on_class(Interface caller, void* jni, void* thread, void* class) {
  (void)caller, (void)jni, (void)thread;
  int32_t count = 0;
  void** methods = NULL;
  Records records;
  if (CALL(kMethods, (Interface, void*, int32_t*, void***), class, &count, &methods) == 0 && open_records(&records)) {
    for (int32_t index = 0; index < count; ++index) put_method(&records, methods[index]);
    write_records(&records);
  }
  release((void*)methods);
}

static void put_code(Records* records, void* method, const char* name, const char* start, int32_t size) {
  static uint64_t serial;
  begin_record(records, kCodeRecord);
  put64(records, (uint64_t)getpid());
  put64(records, (uint64_t)start);
  put64(records, (uint64_t)start);
  put64(records, (uint64_t)size);
  put64(records, __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED));
  name ? put(records, name, strlen(name) + 1) : put_names(records, method, 0);
  put(records, start, (size_t)size);
  end_record(records);
}

static void on_method(Interface caller, void* method, int32_t size, const char* start, int32_t map_size,
                      const void* map, const CompileRecord* details) {
  (void)caller, (void)map_size, (void)map;
  Records records;
  if (!open_records(&records)) return;
  while (details && details->kind != kInlinedCalls) details = details->next;
  begin_record(&records, kInliningRecord);
  for (int32_t index = 0; details && index < details->count; ++index) {
    const Scope* scope = &details->scopes[index];
    put32(&records, (uint32_t)(scope->end - start));
    put32(&records, (uint32_t)scope->depth);
    for (int32_t depth = 0; depth < scope->depth; ++depth) {
      put64(&records, (uint64_t)scope->methods[depth]);
      put32(&records, (uint32_t)scope->bytecodes[depth]);
    }
  }
  end_record(&records);
  put_code(&records, method, NULL, start, size);
  write_records(&records);
}

static void on_stub(Interface caller, const char* name, const char* start, int32_t size) {
  (void)caller;
  Records records;
  if (!open_records(&records)) return;
  put_code(&records, NULL, name, start, size);
  write_records(&records);
  /* A recorder learns of the file by this, and must then find in it where the interpreter lies. */
  if (strcmp(name, "Interpreter") == 0 && !announcement)
    announcement = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0);
}

static void on_start(Interface caller, void* jni, void* thread) {
  int32_t count = 0;
  void** classes = NULL;
  if (CALL(kClasses, (Interface, int32_t*, void***), &count, &classes) != 0) return;
  for (int32_t index = 0; index < count; ++index) on_class(caller, jni, thread, classes[index]);
  release((void*)classes);
  CALL(kRepeatEvents, (Interface, int), kMethodCompiled);
}

static void find_bytecode(void) {
  if (!&gHotSpotVMStructs || !&gHotSpotVMTypes) return;
  for (const struct HotSpotField* field = gHotSpotVMStructs; field->type; ++field) {
    if (strcmp(field->type, "Method") == 0 && strcmp(field->name, "_constMethod") == 0)
      constants_offset = field->offset;
  }
  for (const struct HotSpotType* type = gHotSpotVMTypes; type->name; ++type) {
    if (strcmp(type->name, "ConstMethod") == 0) constants_size = type->size;
  }
}

static int start(Interface machine) {
  const uint32_t capabilities[4] = {1U << 11U | 1U << 12U | 1U << 27U}; /* source files, lines, compiled methods */
  const Function callbacks[] = {(Function)on_start, [kClassPrepared - kStarted] = (Function)on_class,
                                [kMethodCompiled - kStarted] = (Function)on_method,
                                [kStubGenerated - kStarted] = (Function)on_stub};
  if (tool || ((int (*)(Interface, Interface*, int))(*machine)[6])(machine, &tool, 0x30010000) != 0) return 0;
  char path[32];
  (void)snprintf(path, sizeof path, "/tmp/jit-%d.dump", getpid());
  unlink(path);
  dump = open(path, O_CREAT | O_EXCL | O_RDWR | O_APPEND | O_CLOEXEC, 0600);
  const uint32_t header[10] = {0x4A695444, 1, sizeof header, EM_NONE, 0, (uint32_t)getpid()};
  if (write(dump, header, sizeof header) < 0) return 0;
  find_bytecode();
  CALL(kAddCapabilities, (Interface, const uint32_t*), capabilities);
  CALL(kSetCallbacks, (Interface, const Function*, int), callbacks, sizeof callbacks);
  turn_events(1);
  return 1;
}

/* Whatever fails, the JVM must start. */
__attribute__((visibility("default"))) int Agent_OnLoad(Interface machine, char* options, void* reserved) {
  (void)options, (void)reserved;
  start(machine);
  return 0;
}

__attribute__((visibility("default"))) int Agent_OnAttach(Interface machine, char* options, void* reserved) {
  (void)options, (void)reserved;
  Records records;
  if (!start(machine) || !open_records(&records)) return 0;
  begin_record(&records, kAttachedRecord);
  end_record(&records);
  write_records(&records);
  CALL(kRepeatEvents, (Interface, int), kStubGenerated);
  on_start(tool, NULL, NULL);
  return 0;
}
