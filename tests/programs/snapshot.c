/* Without a C library, for Arm or RISC-V: writes its registers and then its stack from inside a signal handler. */

typedef unsigned long Word;
enum { kRegisters = 32, kSignal = 10 };

#ifdef __arm__
enum { kExit = 1, kWrite = 4, kProcessId = 20, kKill = 37, kSetAction = 174, kStackPointer = 13 };
#else
enum { kExit = 93, kWrite = 64, kProcessId = 172, kKill = 129, kSetAction = 134, kStackPointer = 2 };
#endif

/* These three are in assembly. */
Word system_call(Word first, Word second, Word third, Word fourth, Word number);
void save_registers(Word* registers);
void restorer(void);

__attribute__((noinline)) void large_frame(void (*callee)(void)) {
  volatile Word room[300];
  room[0] = 0;
  callee();
  room[1] = room[0];
}

static Word registers[kRegisters];
static volatile Word sink;
static Word stack_top;

__attribute__((noinline)) void handler(void) {
  save_registers(registers);
  system_call(1, (Word)registers, sizeof registers, 0, kWrite);
  system_call(1, registers[kStackPointer], stack_top - registers[kStackPointer], 0, kWrite);
  system_call(0, 0, 0, 0, kExit);
}

__attribute__((noinline)) void interrupted(void) {
  volatile Word* room = __builtin_alloca(sink + 8);
  room[0] = system_call(system_call(0, 0, 0, 0, kProcessId), kSignal, 0, 0, kKill);
}

void outer(Word top) {
  static Word action[5];
  stack_top = top;
  action[0] = (Word)handler;
#ifdef __arm__
  action[1] = 0x04000000; /* SA_RESTORER */
  action[2] = (Word)restorer;
#endif
  system_call(kSignal, (Word)action, 0, 8, kSetAction);
  large_frame(interrupted);
  ++sink;
}
