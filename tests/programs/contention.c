/* A lock holder, its victim, a sleeper and busy threads, all on one CPU. It prints how long two of them were blocked.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#define APART __attribute__((noinline))
enum { kRounds = 10, kBusyThreads = 3 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int round_held, round_done;
static long blocked, slept;

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

APART static void pause_for(long nanoseconds) { nanosleep(&(struct timespec){0, nanoseconds}, NULL); }
APART static void release(void) { pthread_mutex_unlock(&lock); }

APART static void acquire(void) {
  const long start = now();
  pthread_mutex_lock(&lock);
  blocked += now() - start;
}

static void* holder(void* name) {
  pthread_setname_np(pthread_self(), name);
  for (int round = 1; round <= kRounds; ++round) {
    pthread_mutex_lock(&lock);
    round_held = round;
    pause_for(40000000);
    release();
    while (round_done < round) pause_for(1000000);
  }
  return NULL;
}

static void* victim(void* name) {
  pthread_setname_np(pthread_self(), name);
  for (int round = 1; round <= kRounds; ++round) {
    while (round_held < round) pause_for(1000000);
    acquire();
    pthread_mutex_unlock(&lock);
    round_done = round;
  }
  return NULL;
}

static void* sleeper(void* name) {
  pthread_setname_np(pthread_self(), name);
  const long start = now();
  pause_for(300000000);
  slept = now() - start;
  return NULL;
}

static void* busy(void* name) {
  pthread_setname_np(pthread_self(), name);
  while (round_done < kRounds) {
  }
  return NULL;
}

int main(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  pthread_t threads[3 + kBusyThreads];
  pthread_create(&threads[0], NULL, holder, "holder");
  pthread_create(&threads[1], NULL, victim, "victim");
  pthread_create(&threads[2], NULL, sleeper, "sleeper");
  for (int index = 3; index < 3 + kBusyThreads; ++index) pthread_create(&threads[index], NULL, busy, "busy");
  for (int index = 0; index < 3 + kBusyThreads; ++index) pthread_join(threads[index], NULL);
  printf("%ld %ld\n", blocked, slept);
  return 0;
}
