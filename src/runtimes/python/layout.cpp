#include "runtimes/python/layout.h"

namespace perfsym::core {

std::optional<PythonLayout> PythonLayout::of_version(unsigned minor) {
  static constexpr auto kLayouts = std::to_array<PythonLayout>({
#include "runtimes/python/layouts.inc"
  });
  const auto* found = std::ranges::find(kLayouts, minor, &PythonLayout::minor);
  return found == kLayouts.end() ? std::nullopt : std::optional(*found);
}

bool PythonLayout::fill_in(const Memory& memory, std::uint64_t runtime) {
  constexpr unsigned kFirstWithTable = 13;
  if (minor < kFirstWithTable) return true;
  if (memory.text_at(runtime, 8) != "xdebugpy") return false;
  for (std::uint32_t* field : {&first_interpreter,
                               &next_interpreter,
                               &first_thread,
                               &next_thread,
                               &pthread,
                               &tid,
                               &current_frame,
                               &outer_frame,
                               &code,
                               &instruction,
                               &owner,
                               &copy_index,
                               &file,
                               &name,
                               &lines,
                               &first_line,
                               &bytecode,
                               &copies,
                               &type,
                               &type_name,
                               &length,
                               &bytes,
                               &text_state,
                               &ascii_text}) {
    if (*field != 0) *field = memory.number_at<std::uint32_t>(runtime + *field).value_or(0);
  }
  return true;
}

}  // namespace perfsym::core
