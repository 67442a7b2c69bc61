#include "base/parts.h"

#include <fmt/format.h>

namespace perfsym::core {

MissingPart::MissingPart(const Part& part, std::string_view cause)
    : Error(
          part.is_built
              ? fmt::format("{} needs {}; install it (Debian: {}): {}", part.purpose, part.library, part.package, cause)
              : fmt::format("{} is not supported by this build; install {} (Debian: {}) and build perfsym again",
                            part.purpose, part.library, part.package)) {}

std::string version_text() {
  std::string with;
  std::string without;
  for (const Part& part : parts::kAll) (part.is_built ? with : without).append(" ").append(part.name);
  return fmt::format("perfsym " PERFSYM_VERSION "\nwith: core{}\n{}", with,
                     without.empty() ? "" : "without:" + without + "\n");
}

}  // namespace perfsym::core
