/* Spends its time in the kernel, below main > copy_zeros > read. */

#include <fcntl.h>
#include <unistd.h>

__attribute__((noinline)) long copy_zeros(int zeros) {
  static char buffer[1 << 16];
  long total = 0;
  for (int round = 0; round < 60000; ++round) total += read(zeros, buffer, sizeof buffer);
  return total;
}

int main(void) { return copy_zeros(open("/dev/zero", O_RDONLY)) == 0; }
