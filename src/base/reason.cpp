#include "base/reason.h"

#include <utility>

namespace perfsym::core {
namespace {

std::pair<std::string_view, std::string_view> texts_of(Reason reason) {
  switch (reason) {
    case Reason::none: break;
    case Reason::no_mapping: return {"no-mapping", "no recorded mapping covers the address"};
    case Reason::not_code: return {"not-code", "the address lies in memory that holds data"};
    case Reason::file_missing: return {"file-missing", "the mapped file was not found"};
    case Reason::file_unreadable: return {"file-unreadable", "the mapped file cannot be read as ELF"};
    case Reason::build_id_mismatch: return {"build-id-mismatch", "the file is not the build that was recorded"};
    case Reason::file_mismatch: return {"file-mismatch", "the file at that path is not the one that was mapped"};
    case Reason::outside_segments: return {"outside-segments", "no loadable segment holds that part of the file"};
    case Reason::no_symbol: return {"no-symbol", "no symbol covers the address"};
    case Reason::no_jit_symbols: return {"no-jit-symbols", "no perf map or jitdump names this generated code"};
    case Reason::kernel_not_mapped:
      return {"kernel-not-mapped", "the recording does not say what kernel code lay there"};
    case Reason::no_kernel_symbols:
      return {"no-kernel-symbols", "no kallsyms or vmlinux of the recorded kernel was found"};
    case Reason::kallsyms_restricted: return {"kallsyms-restricted", "kptr_restrict hides the addresses in kallsyms"};
    case Reason::no_module_symbols: return {"no-module-symbols", "neither kallsyms nor a .ko file has this module"};
    case Reason::module_replaced:
      return {"module-replaced",
              "the module is gone from there, and another may have taken its place during the recording"};
    case Reason::reused_address:
      return {"reused-address", "the perf map has several names for the address, and no times"};
  }
  return {"", ""};
}

}  // namespace

std::string_view name_of(Reason reason) { return texts_of(reason).first; }
std::string_view describe(Reason reason) { return texts_of(reason).second; }

}  // namespace perfsym::core
