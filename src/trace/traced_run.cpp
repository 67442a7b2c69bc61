#include "trace/traced_run.h"

#include "address_space/location.h"

namespace perfsym::core {

unsigned instruction_size(const TracedRun& run, RuntimeAddress address) {
  if (!run.is_thumb) return 4;
  constexpr unsigned kFirstWideThumbByte = 0xe8;
  const Bytes code = code_at(run.space(), address);
  return code.size() >= 2 && static_cast<unsigned>(code[1]) >= kFirstWideThumbByte ? 4 : 2;
}

}  // namespace perfsym::core
