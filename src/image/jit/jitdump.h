#pragma once

#include <deque>
#include <vector>

#include "base/hash_map.h"
#include "image/image.h"

namespace perfsym::core {

/// One piece of code that a runtime generated. Its views point into the dump.
struct JitCode {
  struct Line {
    std::uint64_t offset = 0;
    SourcePosition position;
  };

  [[nodiscard]] SourcePosition position_at(std::uint64_t offset) const;

  Symbol symbol;  ///< It starts at 0.
  Bytes instructions;
  std::vector<Line> lines;
  Bytes unwind_frames;
  Bytes inlining;  ///< As perfsym's agent for the JVM writes it.
};

/// A jit-PID.dump file.
struct Jitdump {
  /// The moment at which code came to lie at an address.
  struct Arrival {
    std::uint64_t time = 0;
    RuntimeAddress address;
    std::size_t code = 0;
    std::optional<RuntimeAddress> moved_from;
  };

  /// Throws CorruptInput if this is no jitdump. Damage after the header ends the records and sets `damage`.
  /// `usual_machine` is for a header that names none, as that of CPython 3.13.0.
  static Jitdump parse(Bytes bytes, std::uint16_t usual_machine = EM_NONE);
  /// Reads the whole records among `more`, which are the file's bytes from `read_size` on.
  void append(Bytes more);

  std::uint16_t machine = 0;
  std::endian order = std::endian::little;
  std::uint64_t opened = 0;  ///< Some runtimes take this time from another clock than the others.
  bool times_are_ticks = false;
  bool is_of_v8 = false;
  bool is_attached = false;  ///< The JVM compiled code before the agent came, and kept lines only for its safepoints.
  std::uint64_t read_size = 0;
  std::deque<JitCode> code;
  HashMap<std::uint64_t, std::size_t> methods;  ///< The bytecode of each, by the JVM's id.
  std::vector<Arrival> arrivals;                ///< In time order.
  std::string damage;
};

class JitImage : public Image {
 public:
  /// `holder` is what is mapped where the code lies, at `offset`: .NET also announces the methods of its files.
  JitImage(std::string_view name, const Jitdump& dump, const JitCode& code, const Image* holder = nullptr,
           FileOffset offset = {})
      : Image(Kind::generated, name), dump_(dump), code_(code), holder_(holder), offset_(offset) {}

  [[nodiscard]] const Symbol* symbol_at(ElfAddress address) const override {
    return address.value < code_.symbol.size ? &code_.symbol : nullptr;
  }
  [[nodiscard]] std::span<const Symbol> symbols() const override { return {&code_.symbol, 1}; }
  [[nodiscard]] std::uint16_t machine() const override { return dump_.machine; }
  [[nodiscard]] Bytes code_at(ElfAddress address) const override { return clamped(code_.instructions, address.value); }
  [[nodiscard]] ExceptionFrames exception_frames() const override;
  [[nodiscard]] std::pair<Bytes, FileOffset> pe_file() const override {
    return {holder_ == nullptr ? Bytes() : holder_->pe_file().first, offset_};
  }
  [[nodiscard]] bool is_of_hotspot() const override { return !dump_.methods.empty(); }
  [[nodiscard]] std::string_view inference() const override { return dump_.is_attached ? "safepoint-lines" : ""; }
  [[nodiscard]] SourcePosition position_at(ElfAddress address) const override {
    return code_.position_at(address.value);
  }
  [[nodiscard]] std::vector<GoTable::Frame> listed_frames_at(ElfAddress address) const override;

 private:
  const Jitdump& dump_;
  const JitCode& code_;
  const Image* holder_;
  FileOffset offset_;
};

}  // namespace perfsym::core
