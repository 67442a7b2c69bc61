#pragma once

#include <memory>

#include "trace/coresight/trace_units.h"
#include "trace/traced_run.h"

namespace perfsym::core {

/// Turns the bytes of one trace buffer into what was executed, through OpenCSD.
class EtmDecoder {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    /// The run does not say who ran it, or when.
    virtual void on_run(const TraceUnit& unit, TracedRun run) = 0;
    virtual void on_context(const TraceUnit& unit, std::optional<CpuMode> mode, std::optional<std::uint32_t> tid) = 0;
    virtual void on_timestamp(const TraceUnit& unit, std::uint64_t ticks) = 0;
    /// The instructions from `address` on, or nothing.
    virtual Bytes code_at(const TraceUnit& unit, std::uint64_t address) = 0;
    virtual bool is_aarch64_code(const TraceUnit& unit, std::uint64_t address) = 0;
  };

  virtual ~EtmDecoder() = default;
  /// Throws MissingPart now, if `create` would later.
  static void require();
  /// Framed data may mix all of `units`. Other data is from one. Throws Error.
  static std::unique_ptr<EtmDecoder> create(std::vector<TraceUnit> units, bool is_framed, Listener& listener);

  [[nodiscard]] virtual const std::vector<TraceUnit>& units() const = 0;
  /// Forgets all state, as is needed before each piece.
  virtual void reset() = 0;
  /// For framed data, the size must be a multiple of 16. False if the data is damaged; the decoder has then been reset.
  virtual bool decode(Bytes bytes) = 0;
  virtual void finish() = 0;
};

}  // namespace perfsym::core
