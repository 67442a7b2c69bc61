#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/reason.h"
#include "elf/elf_file.h"
#include "elf/go_table.h"
#include "elf/symbol_table.h"
#include "files/file_identity.h"

namespace perfsym::core {

/// An .eh_frame with its index, either of which may be empty.
struct ExceptionFrames {
  Bytes frames;
  ElfAddress frames_address;
  Bytes index;
  ElfAddress index_address;
  std::endian order = std::endian::little;
  unsigned word_size = 8;
};

struct SourcePosition {
  std::string_view file;  ///< Empty if unknown.
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

/// A body of code that never changes, wherever and whenever it is mapped. It opens its files when it is first asked,
/// and all its methods are safe on any thread.
class Image {
 public:
  enum class Kind : std::uint8_t { file, data, generated, kernel, module, kernel_generated };

  /// `name` must outlive the image.
  Image(Kind kind, std::string_view name) : name_(name), kind_(kind) {}
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  virtual ~Image() = default;

  /// Small, and in the order in which the recording mentions images.
  [[nodiscard]] std::uint32_t id() const { return id_; }
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_in_kernel() const {
    return kind_ == Kind::kernel || kind_ == Kind::module || kind_ == Kind::kernel_generated;
  }
  [[nodiscard]] bool is_vdso() const { return name_ == kVdsoPath; }
  [[nodiscard]] bool is_c_library() const { return name_.find("/libc.so") != std::string_view::npos; }
  /// As perf prints it.
  [[nodiscard]] std::string_view name() const { return name_; }

  /// The step from a position in what was mapped to the address that symbols, rules and lines go by.
  [[nodiscard]] virtual std::optional<ElfAddress> address_of(FileOffset offset) const {
    return ElfAddress{offset.value};
  }
  [[nodiscard]] virtual const Symbol* symbol_at(ElfAddress /*address*/) const { return nullptr; }
  [[nodiscard]] virtual std::span<const Symbol> symbols() const { return {}; }
  /// Why it has no file or no symbols, or `none`.
  [[nodiscard]] virtual Reason failure() const { return Reason::none; }

  /// For an address that no symbol covers.
  [[nodiscard]] virtual Reason why_unnamed(ElfAddress /*address*/) const {
    if (failure() != Reason::none) return failure();
    return kind_ == Kind::generated ? Reason::no_jit_symbols : Reason::no_symbol;
  }
  /// Why its names may be those of another file, or "". It opens no file.
  [[nodiscard]] virtual std::string doubt() const { return {}; }
  /// What was inferred of this code, such as where it lies, or "" if all was recorded. It ends in a NUL.
  [[nodiscard]] virtual std::string_view inference() const { return {}; }

  /// The recorded one, or else that of the file.
  [[nodiscard]] virtual BuildId build_id() const { return {}; }
  [[nodiscard]] virtual const ElfFile* binary() const { return nullptr; }
  /// Where the DWARF is: the binary or a separate file.
  [[nodiscard]] virtual const ElfFile* debug_file() const { return nullptr; }
  /// The folder that stands for / when such a file refers to another.
  [[nodiscard]] virtual std::string root() const { return {}; }

  /// An ELF machine number, or 0.
  [[nodiscard]] virtual std::uint16_t machine() const { return binary() == nullptr ? 0 : binary()->machine(); }
  /// The instructions from `address` on.
  [[nodiscard]] virtual Bytes code_at(ElfAddress address) const {
    return binary() == nullptr ? Bytes() : binary()->bytes_at(address);
  }
  [[nodiscard]] virtual ExceptionFrames exception_frames() const;
  /// The whole file in the format of Windows that holds this code, or nothing; and where address 0 lies in it.
  [[nodiscard]] virtual std::pair<Bytes, FileOffset> pe_file() const { return {}; }
  /// Whether HotSpot has generated it.
  [[nodiscard]] virtual bool is_of_hotspot() const { return false; }
  /// The one that is packed into the binary.
  [[nodiscard]] virtual const ElfFile* mini_debug_file() const { return nullptr; }
  [[nodiscard]] virtual const GoTable* go_table() const { return nullptr; }
  /// Whether this is an interpreter's code, whose frames have the address of an instruction and never one to return to.
  [[nodiscard]] virtual bool is_bytecode() const { return false; }
  /// Not 0 for one function of a script, whose file is the name of the image and whose addresses are lines.
  [[nodiscard]] virtual std::uint32_t first_line() const { return 0; }
  /// For code whose inlined functions are not in DWARF; from the innermost.
  [[nodiscard]] virtual std::vector<GoTable::Frame> listed_frames_at(ElfAddress address) const {
    return go_table() == nullptr ? std::vector<GoTable::Frame>() : go_table()->frames_at(address);
  }
  /// For code whose lines are not in DWARF.
  [[nodiscard]] virtual SourcePosition position_at(ElfAddress /*address*/) const { return {}; }

 private:
  friend class ImageCatalog;

  std::string_view name_;
  std::uint32_t id_ = 0;
  Kind kind_;
};

/// Memory that is neither a file nor executable, such as [stack].
class DataImage : public Image {
 public:
  explicit DataImage(std::string_view name) : Image(Kind::data, name) {}

  [[nodiscard]] std::optional<ElfAddress> address_of(FileOffset /*offset*/) const override { return std::nullopt; }
  [[nodiscard]] Reason failure() const override { return Reason::not_code; }
};

/// Code that is known to be another than its name now stands for.
class LostImage : public Image {
 public:
  LostImage(Kind kind, std::string_view name, Reason reason) : Image(kind, name), reason_(reason) {}
  [[nodiscard]] std::optional<ElfAddress> address_of(FileOffset /*offset*/) const override { return std::nullopt; }
  [[nodiscard]] Reason failure() const override { return reason_; }

 private:
  Reason reason_;
};

/// Code whose symbols the recording itself gives, such as a BPF program.
class ListedImage : public Image {
 public:
  /// An offset plus `shift` is an address.
  ListedImage(Kind kind, std::string_view name, std::shared_ptr<const SymbolTable> symbols, std::uint64_t shift = 0,
              bool is_bytecode = false)
      : Image(kind, name), symbols_(std::move(symbols)), shift_(shift), is_bytecode_(is_bytecode) {}

  [[nodiscard]] std::optional<ElfAddress> address_of(FileOffset offset) const override {
    return ElfAddress{offset.value + shift_};
  }
  [[nodiscard]] const Symbol* symbol_at(ElfAddress address) const override { return symbols_->find(address); }
  [[nodiscard]] std::span<const Symbol> symbols() const override { return symbols_->all(); }
  [[nodiscard]] bool is_bytecode() const override { return is_bytecode_; }

 private:
  std::shared_ptr<const SymbolTable> symbols_;
  std::uint64_t shift_;
  bool is_bytecode_;
};

}  // namespace perfsym::core
