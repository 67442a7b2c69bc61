/* Spends its time in main > interrupted > a signal > handler > spin. */

#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

static volatile sig_atomic_t is_done;

static __attribute__((noinline)) void spin(void) {
  for (volatile long round = 0; round < 100000000; ++round) {
  }
}

static void handler(int number) {
  spin();
  is_done = number;
}

static __attribute__((noinline)) void interrupted(void) {
  while (!is_done) {
  }
}

int main(void) {
  const struct sigaction action = {.sa_handler = handler};
  const struct itimerval soon = {.it_value = {.tv_usec = 5000}};
  sigaction(SIGVTALRM, &action, NULL);
  setitimer(ITIMER_VIRTUAL, &soon, NULL);
  interrupted();
  return 0;
}
