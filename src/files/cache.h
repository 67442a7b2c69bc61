#pragma once

#include "files/file_finder.h"

namespace perfsym::core {

inline constexpr std::string_view kIndexEnding = ".index";

/// Takes work on the cache that no answer waits for. Only the commands set it; the library does such work on closing.
inline void (*defer_cache_work)(std::function<void()>) = nullptr;

/// perfsym's own; "" if there is none.
std::string usual_cache_folder();
/// Throws Error if PERFSYM_CACHE_SIZE is no size.
std::uint64_t cache_size_limit();
void make_cache_folder(const std::string& folder);
/// Removes the entries that were used longest ago.
void trim_cache(const std::string& folder, std::uint64_t limit);

/// Copies the binaries that were found, so that their recordings outlast the next build. What fails is left out.
void keep_binaries(const FileFinder& finder);
/// Where `keep_binaries` puts one.
std::string kept_binary_path(const std::string& folder, const BuildId& id);

}  // namespace perfsym::core
