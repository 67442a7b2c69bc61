#pragma once

#include <dlfcn.h>

#include <string>

#include "base/parts.h"

namespace perfsym::core {

/// The library of an optional part. It is loaded only by the runs that need it, and stays loaded.
class SharedLibrary {
 public:
  /// Throws MissingPart.
  SharedLibrary(const Part& part, const std::string& name)
      : part_(part), handle_(checked(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL))) {}

  /// `Function` is the type of a declaration from the library's header. Throws MissingPart.
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(checked(dlsym(handle_, name)));
  }

 private:
  void* checked(void* result) const {
    if (result != nullptr) return result;
    throw MissingPart(part_, dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
  }

  const Part& part_;
  void* handle_;
};

/// A library that the portable command carries within itself, and that other builds load.
#if PERFSYM_PORTABLE
struct CarriedLibrary {
  CarriedLibrary(const Part& /*part*/, const char* /*name*/) {}
};
#else
using CarriedLibrary = SharedLibrary;
#endif

}  // namespace perfsym::core

// NOLINTBEGIN(bugprone-macro-parentheses): a name that is declared cannot be in parentheses
/// Declares a member that points to the function of the same name in a SharedLibrary.
#define PERFSYM_IMPORT(library, name) decltype(&::name) name = (library).function<decltype(::name)>(#name)
/// The same for a CarriedLibrary.
#if PERFSYM_PORTABLE
#define PERFSYM_IMPORT_CARRIED(library, name) decltype(&::name) name = &::name
#else
#define PERFSYM_IMPORT_CARRIED PERFSYM_IMPORT
#endif
// NOLINTEND(bugprone-macro-parentheses)
