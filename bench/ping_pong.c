/* Two processes hand a byte back and forth, with a few microseconds of work between, as a server and its client do.
 * With an argument, one process only computes. It prints the seconds that a fixed amount of work took. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noinline)) void work(int depth) {
  volatile char room[200] = {0};
  if (depth > 0) work(depth - 1);
  for (int step = 0; depth == 0 && step < 5000; ++step) sink += step;
  sink += room[0];
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char** words) {
  (void)words;
  const int has_partner = count == 1;
  int there[2];
  int back[2];
  char byte = 0;
  if (pipe(there) != 0 || pipe(back) != 0) return 1;
  if (has_partner && fork() == 0) {
    close(there[1]);
    while (read(there[0], &byte, 1) == 1) {
      work(30);
      if (write(back[1], &byte, 1) != 1) return 1;
    }
    return 0;
  }
  const double start = now();
  for (int round = 0; round < (has_partner ? 100000 : 600000); ++round) {
    work(30);
    if (has_partner && (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)) return 1;
  }
  printf("took %f\n", now() - start);
  return 0;
}
