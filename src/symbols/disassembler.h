#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "address_space/location.h"
#include "base/once_table.h"

namespace perfsym::core {

struct Instruction {
  Bytes bytes;                       ///< Empty if the code is not there.
  std::string text;                  ///< Addresses in it are those of the file.
  std::optional<ElfAddress> target;  ///< Of a direct branch or call.
};

/// "fd 7b bf a9".
std::string spaced_hex(Bytes bytes);

/// Decodes instructions with LLVM, which is loaded at the first use. Safe on any thread; throws Error without LLVM.
class Disassembler {
 public:
  /// Fails now, if it would fail later.
  static void require();

  const Instruction& at(const Location& location, bool is_thumb = false);
  /// As `at(location).bytes`, but without LLVM where instructions have one size.
  Bytes bytes_at(const Location& location);
  /// Not cached.
  Instruction decode(const Image& image, ElfAddress address, bool is_thumb = false);

 private:
  using Context = std::unique_ptr<void, void (*)(void*)>;

  void* context_for(const Image& image, bool is_thumb);

  std::mutex mutex_;
  std::map<std::string_view, Context> contexts_;
  std::optional<ElfAddress> target_;
  OnceTable<Instruction> instructions_;
};

}  // namespace perfsym::core
