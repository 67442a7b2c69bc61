/* Names an address in one mapping, as an mmap event gives it: resolve PATH START LENGTH OFFSET ADDRESS */

#include <inttypes.h>
#include <perfsym/perfsym.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t number(const char* text) { return strtoull(text, NULL, 0); }

int main(int count, char** arguments) {
  if (count != 6) return 2;
  perfsym_space* space = NULL;
  perfsym_stack* frames = NULL;
  perfsym_status status = perfsym_space_new(NULL, &space);
  if (status == PERFSYM_OK)
    status =
        perfsym_space_map(space, number(arguments[2]), number(arguments[3]), number(arguments[4]), arguments[1], NULL);
  if (status == PERFSYM_OK) status = perfsym_space_resolve(space, number(arguments[5]), &frames);
  if (status != PERFSYM_OK) puts(perfsym_last_error());

  for (size_t index = 0; index < perfsym_stack_size(frames); ++index) {
    const perfsym_frame* frame = perfsym_stack_frame(frames, index);
    printf("%#" PRIx64 " %s %s:%" PRIu32 "\n", frame->vaddr, *frame->sym ? frame->sym : frame->reason, frame->file,
           frame->line);
  }
  perfsym_stack_free(frames);
  perfsym_space_free(space);
  return status != PERFSYM_OK;
}
