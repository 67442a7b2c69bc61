/* Runs a command with perf_event_open refused, as it is in most containers. */

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char** arguments) {
  struct sock_filter steps[] = {{BPF_LD | BPF_W | BPF_ABS, 0, 0, 0},
                                {BPF_JMP | BPF_JEQ, 0, 1, SYS_perf_event_open},
                                {BPF_RET, 0, 0, SECCOMP_RET_ERRNO | EPERM},
                                {BPF_RET, 0, 0, SECCOMP_RET_ALLOW}};
  const struct sock_fprog program = {4, steps};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return count < 2 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) || execvp(arguments[1], &arguments[1]);
}
