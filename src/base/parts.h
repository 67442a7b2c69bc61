#pragma once

#include <array>
#include <string_view>

#include "base/error.h"
#include "build_config.h"

namespace perfsym::core {

/// Something that a build may be without, since it needs a library that the core does not.
struct Part {
  std::string_view name;     ///< As `perfsym --version` lists it.
  std::string_view purpose;  ///< The subject of a sentence.
  std::string_view library;
  std::string_view package;  ///< Debian's.
  bool is_built;
};

namespace parts {

inline constexpr Part kCoreSight{"coresight", "decoding a CoreSight trace", "OpenCSD", "libopencsd-dev",
                                 PERFSYM_WITH_CORESIGHT};
inline constexpr Part kTracepoints{"tracepoints", "decoding tracepoints", "libtraceevent", "libtraceevent-dev",
                                   PERFSYM_WITH_TRACEPOINTS};
inline constexpr Part kDisassembly{"disassembly", "disassembly", "LLVM 15 or later", "llvm-dev",
                                   PERFSYM_WITH_DISASSEMBLY};
inline constexpr Part kConcepts{"concepts", "demangling constrained templates", "LLVM 18 or later", "llvm-dev",
                                PERFSYM_WITH_CONCEPTS};
inline constexpr Part kDebuginfod{"debuginfod", "downloading debug files", "libdebuginfod", "libdebuginfod-dev",
                                  PERFSYM_WITH_DEBUGINFOD};
inline constexpr Part kArchives{"archives", "an archive", "libarchive", "libarchive-dev", PERFSYM_WITH_ARCHIVES};
inline constexpr Part kSqlite{"sqlite", "an SQLite file", "SQLite", "libsqlite3-dev", PERFSYM_WITH_SQLITE};
inline constexpr Part kDwfl{"dwfl", "the libdwfl bridge", "libdw", "libdw-dev", PERFSYM_WITH_DWFL};
inline constexpr Part kPython{"python", "a Python script", "Python's headers", "python3-dev", PERFSYM_WITH_PYTHON};
/// It is only loaded, and so is in every build.
inline constexpr Part kSystemCalls{"system-calls", "naming system calls", "libseccomp", "libseccomp2", true};
inline constexpr Part kTerminal{"terminal", "browsing in a terminal", "ncurses", "libncursesw6", true};
inline constexpr std::array kAll{kCoreSight, kTracepoints, kDisassembly, kConcepts, kDebuginfod,
                                 kArchives,  kDwfl,        kPython,      kSqlite};

}  // namespace parts

/// A part is not in this build, or its library is not on this machine. The message says what to install.
class MissingPart : public Error {
 public:
  /// `cause` is why the library does not load.
  explicit MissingPart(const Part& part, std::string_view cause = "");
};

/// The version, then the parts that are in this build and those that are not.
std::string version_text();

}  // namespace perfsym::core
