#include "store/code_tables.h"

#include <fmt/format.h>

#include "base/text.h"

namespace perfsym::core {

std::set<std::string_view> CodeTables::used_binaries() const {
  Rows<BinaryId, bool> is_used(binaries.size());
  for (const PlaceId place : places.ids()) is_used[host_of(place).binary] = true;
  std::set<std::string_view> paths;
  for (const BinaryId binary : binaries.ids()) {
    if (is_used[binary] && !binaries[binary].path.empty()) paths.insert(binaries[binary].path);
  }
  return paths;
}

BinaryId CodeTables::add_binary(Binary binary) {
  const std::string_view name = base_name(binary.path);
  // Generated code goes by a file with the pid in its name.
  binary.identity = texts->intern(binary.is_generated ? "[generated code]" : name);
  binary.unknown = texts->intern(binary.path.empty() ? "[unknown]" : fmt::format("[unknown] ({})", name));
  binary.path = texts->intern(binary.path);
  binary.build_id = texts->intern(binary.build_id);

  return binaries.add(std::move(binary));
}

FunctionId CodeTables::function_for(std::string_view title, BinaryId binary) {
  const Function function{title.empty() ? binaries[binary].unknown : title, binaries[binary].identity};
  const auto [known, is_new] = function_ids_.try_emplace({function.title.data(), function.binary.data()});
  return is_new ? known->second = functions.add(function) : known->second;
}

}  // namespace perfsym::core
