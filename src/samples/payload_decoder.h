#pragma once

#include <functional>
#include <memory>
#include <variant>

#include "base/bytes.h"
#include "recording/tracing_data.h"

namespace perfsym::core {

struct PayloadField {
  std::string_view name;
  std::variant<std::int64_t, std::uint64_t, std::string_view, Bytes> content;
};

/// Applies the formats of tracepoints to their payloads, through libtraceevent. One thread at a time may use it.
class PayloadDecoder {
 public:
  /// The function at a kernel address, or "". It moves the address to the function's start.
  using FunctionNamer = std::function<std::string_view(std::uint64_t& address)>;

  virtual ~PayloadDecoder() = default;
  /// `data` must outlive the decoder. Throws MissingPart.
  static std::unique_ptr<PayloadDecoder> create(const TracingData& data);

  /// False if the format is missing or damaged. The other methods are for the ids for which it is true.
  virtual bool knows(std::uint64_t id) = 0;
  /// What the format's own print statement makes of the payload.
  virtual std::string text(std::uint64_t id, Bytes payload, const FunctionNamer& namer) = 0;
  /// The fields after the common ones. They point into the payload.
  virtual std::vector<PayloadField> fields(std::uint64_t id, Bytes payload) = 0;
};

}  // namespace perfsym::core
