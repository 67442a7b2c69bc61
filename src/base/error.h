#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace perfsym::core {

/// A failure whose message is fit for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bytes that break their format. Whoever catches it adds the file's name and the position.
class CorruptInput : public Error {
 public:
  using Error::Error;
};

/// A failed system call on a named file.
class FileError : public Error {
 public:
  FileError(const std::string& path, int code)
      : Error(path + ": " + std::generic_category().message(code)), code_(code) {}

  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

}  // namespace perfsym::core
