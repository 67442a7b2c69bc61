#pragma once

#include "files/file_finder.h"

/// The folder beside a recording that keeps its perf maps and jitdumps. It is made only if there are any.
namespace perfsym::core {

/// Throws Error.
void keep_jit_file(const std::string& recording, std::string_view path, Bytes content);
/// Copies those that were found. Throws Error.
void keep_jit_files(const FileFinder& finder, const std::string& recording);
/// Copies all that another recording has. Throws Error.
void copy_jit_files(const std::string& original, const std::string& recording);

}  // namespace perfsym::core
