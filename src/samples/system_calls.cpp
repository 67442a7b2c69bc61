#include "samples/system_calls.h"

#include <memory>

#include "base/shared_library.h"

namespace perfsym::core {

std::string system_call_name(std::string architecture, std::int32_t number) {
  static const SharedLibrary library(parts::kSystemCalls, "libseccomp.so.2");
  constexpr std::int32_t kX32Call = 0x40000000;
  if (architecture == "x86_64" && (number & kX32Call) != 0) architecture = "x32";
  if (architecture.starts_with("armv")) architecture = "arm";
  if (architecture.starts_with('i') && architecture.ends_with("86")) architecture = "x86";
  const std::uint32_t token =
      library.function<std::uint32_t(const char*)>("seccomp_arch_resolve_name")(architecture.c_str());
  const auto resolve = library.function<char*(std::uint32_t, int)>("seccomp_syscall_resolve_num_arch");
  const std::unique_ptr<char, decltype(&std::free)> name(token == 0 || number < 0 ? nullptr : resolve(token, number),
                                                         std::free);
  return name ? name.get() : "";
}

}  // namespace perfsym::core
