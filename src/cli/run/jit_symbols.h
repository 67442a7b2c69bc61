#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace perfsym::core {

/// The variables of the environment with which runtimes name the code that they generate.
std::vector<std::pair<std::string, std::string>> jit_settings();
/// A running JVM writes its map on request. Other runtimes cannot be asked.
void ask_for_jit_symbols(pid_t pid);
/// Removes the useless logs that Node leaves here for one of these processes when it writes a map.
void remove_node_logs(const std::set<std::int32_t>& pids);

}  // namespace perfsym::core
