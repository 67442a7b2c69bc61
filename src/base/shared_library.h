#pragma once

#include <dlfcn.h>

#include <string>

#include "base/error.h"

namespace perfsym::core {

/// A library that is loaded only by the runs that need it, and stays loaded.
class SharedLibrary {
 public:
  /// Throws Error.
  explicit SharedLibrary(const std::string& name) : name_(name), handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Error(dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
  }

  /// `Function` is the type of a declaration from the library's header. Throws Error.
  template <class Function>
  Function* function(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw Error(name_ + " lacks " + name);
    return reinterpret_cast<Function*>(address);
  }

 private:
  std::string name_;
  void* handle_;
};

}  // namespace perfsym::core

/// Declares a member that points to the function of the same name in a SharedLibrary.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a name that is declared cannot be in parentheses
#define PERFSYM_IMPORT(library, name) decltype(&::name) name = (library).function<decltype(::name)>(#name)
