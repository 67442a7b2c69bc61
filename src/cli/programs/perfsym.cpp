#include "cli/dispatch.h"
#include "cli/terminal.h"

int main(int count, char** words) {
  perfsym::core::run_and_exit(
      [&] { return count < 1 ? 2 : perfsym::core::run_perfsym(words[0], {words + 1, words + count}); });
}
