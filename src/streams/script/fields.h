#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/error.h"
#include "recording/event.h"

namespace perfsym::core {

/// The fields of `perf script -F`, by perf's names.
enum class Field : std::uint8_t {
  comm,
  pid,
  tid,
  cpu,
  tod,
  time,
  period,
  event,
  flags,
  trace,
  addr,
  data_src,
  weight,
  ins_lat,
  retire_lat,
  ip,
  sym,
  symoff,
  dso,
  dsoff,
  srcline,
  iregs,
  uregs,
  brstack,
  brstacksym,
  brstackoff,
  insnlen,
  insn,
  disasm,
  phys_addr,
  brstackinsn,
};

class Fields {
 public:
  Fields() = default;
  Fields(std::initializer_list<Field> fields) {
    for (const Field field : fields) bits_ |= 1U << static_cast<unsigned>(field);
  }

  [[nodiscard]] bool has(Field field) const { return (bits_ >> static_cast<unsigned>(field) & 1U) != 0; }
  [[nodiscard]] bool has_any(Fields others) const { return (bits_ & others.bits_) != 0; }
  [[nodiscard]] bool empty() const { return bits_ == 0; }
  void add(Fields others) { bits_ |= others.bits_; }
  void remove(Fields others) { bits_ &= ~others.bits_; }
  friend auto operator<=>(Fields, Fields) = default;

 private:
  std::uint32_t bits_ = 0;
};

/// A field was asked for that the samples lack. Programs that run perf match this message word for word.
class MissingField : public Error {
 public:
  using Error::Error;
};

/// What a series of -F options has chosen.
class FieldChoice {
 public:
  /// `[TYPE:]FIELD,...` or `[TYPE:]+FIELD,-FIELD,...`. Throws Error.
  void apply(std::string_view argument);
  [[nodiscard]] bool asks_for(Field field) const;
  /// Fields that the event lacks are dropped, or throw MissingField if they were asked for and `is_lenient` is false.
  [[nodiscard]] Fields for_event(const Event& event, bool prints_chain, bool is_lenient) const;

 private:
  struct Choice {
    bool replaces_default = false;
    Fields added;
    Fields removed;
  };

  std::array<Choice, 6> by_type_;
};

}  // namespace perfsym::core
