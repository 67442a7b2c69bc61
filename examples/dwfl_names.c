/* Lets libdwfl name each sample's address, in the modules that were live then: dwfl_names PERF.DATA [SYMFS] */

#include <inttypes.h>
#include <perfsym/dwfl.h>
#include <stdio.h>

static perfsym_status print_name(const perfsym_recording* recording, const perfsym_sample* sample,
                                 perfsym_dwfl* bridge) {
  const perfsym_frame* frame = perfsym_stack_frame(sample->stack, 0);
  perfsym_space* space = NULL;
  perfsym_status status = perfsym_recording_space(recording, &space);
  if (status == PERFSYM_OK) status = perfsym_dwfl_update(bridge, space);
  perfsym_space_free(space);

  Dwfl_Module* module = frame ? perfsym_dwfl_module(bridge, frame->ip) : NULL;
  const char* name = module ? dwfl_module_addrname(module, frame->ip) : NULL;
  printf("%" PRIu64 " %s\n", sample->time, name ? name : "??");
  return status;
}

int main(int count, char** arguments) {
  perfsym_options* options = NULL;
  perfsym_recording* recording = NULL;
  perfsym_dwfl* bridge = NULL;
  const perfsym_sample* sample = NULL;
  const int failed =
      perfsym_options_new(&options) || (count > 2 && perfsym_options_set(options, "symfs", arguments[2])) ||
      perfsym_recording_open(count > 1 ? arguments[1] : "perf.data", options, &recording) || perfsym_dwfl_new(&bridge);
  perfsym_status status = PERFSYM_OK;
  while (!failed && !status && !(status = perfsym_recording_next(recording, &sample)) && sample)
    status = print_name(recording, sample, bridge);
  if (failed || status) puts(perfsym_last_error());

  perfsym_dwfl_free(bridge);
  perfsym_recording_free(recording);
  perfsym_options_free(options);
  return failed || status;
}
