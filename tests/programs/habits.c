/* Does what its argument names. Each way is one that a recorder or a debugger may get wrong. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile long sink;
static pthread_mutex_t locks[2];
static char* own_path;

/* Uses 0.3 s of this thread's CPU time. */
__attribute__((noinline)) void work(int in_kernel) {
  static char page[1 << 16];
  const int zeros = open("/dev/urandom", O_RDONLY);
  for (struct timespec used = {0}; used.tv_sec == 0 && used.tv_nsec < 300000000;
       clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used)) {
    for (long round = 0; round < (in_kernel ? 1 : 100000); ++round)
      sink += in_kernel ? read(zeros, page, sizeof page) : round;
  }
}

static void* work_in_thread(void* unused) { return work(0), unused; }
static void* exec_in_thread(void* unused) { return execl(own_path, own_path, "work", NULL), unused; }

__attribute__((noinline)) void nap(void) { sink += usleep(300000); }

static void count_signal(int number) { sink += number; }

static int count_disturbances(void) {
  (void)signal(SIGUSR1, count_signal);
  struct epoll_event event;
  int failures = 0;
  for (int round = 0, poller = epoll_create1(0); round < 300; ++round) {
    for (volatile int step = 0; step < 200000; ++step) continue;
    failures += raise(SIGUSR1) != 0 || epoll_wait(poller, &event, 1, 1) != 0;
  }
  return failures != 0 || sink != 300L * SIGUSR1;
}

__attribute__((noinline)) void descend(int depth) { /* NOLINT(misc-no-recursion) */
  volatile char room[512] = {0};
  sink += depth > 0 ? (descend(depth - 1), room[0]) : pause();
}

static void on_other_stack(int number) { descend(number - SIGUSR2), ++sink; }

static void* park(void* depth) { return descend(*(int*)depth), NULL; }

static void* park_in_handler(void* unused) {
  const stack_t other = {.ss_sp = malloc(1 << 17), .ss_size = 1 << 17};
  const struct sigaction action = {.sa_handler = on_other_stack, .sa_flags = SA_ONSTACK};
  sink += sigaltstack(&other, NULL) + sigaction(SIGUSR2, &action, NULL) + raise(SIGUSR2);
  return unused;
}

static void* lock_both(void* first) {
  pthread_mutex_lock(first);
  usleep(100000);
  sink += pthread_mutex_lock(first == locks ? &locks[1] : locks);
  return NULL;
}

static void hang(void) {
  static int depths[] = {0, 0, 0, 1000};
  pthread_t thread = 0;
  for (int index = 0; index < 4; ++index) pthread_create(&thread, NULL, park, &depths[index]);
  for (int index = 0; index < 2; ++index) pthread_create(&thread, NULL, lock_both, &locks[index]);
  pthread_create(&thread, NULL, park_in_handler, NULL);
  usleep(400000);
  close(STDOUT_FILENO);
  pause();
}

int main(int count, char** arguments) {
  const char* way = arguments[count - 1];
  pthread_t thread = 0;
  own_path = arguments[0];
  if (!strcmp(way, "work") || !strcmp(way, "kernel") || (!strcmp(way, "daemon") && !daemon(1, 0))) work(way[0] == 'k');
  if (!strcmp(way, "orphaned-thread")) pthread_create(&thread, NULL, work_in_thread, NULL), pthread_exit(NULL);
  if (!strcmp(way, "exec-in-thread")) pthread_create(&thread, NULL, exec_in_thread, NULL), pause();
  if (!strcmp(way, "child")) fork() ? (void)wait(NULL) : work(0);
  if (!strcmp(way, "nap")) nap();
  if (!strcmp(way, "hang")) hang();
  return !strcmp(way, "undisturbed") ? count_disturbances() : 0;
}
