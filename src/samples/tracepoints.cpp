#include "samples/tracepoints.h"

#include <fmt/format.h>

#include "base/parts.h"
#include "base/text.h"

namespace perfsym::core {

const TracingData& Tracepoints::formats() {
  return data_.get([this] { return TracingData::read(recording_.metadata().tracing_data); });
}

PayloadDecoder* Tracepoints::decoder_for(const Event& event) {
  Diagnostics& diagnostics = code_.diagnostics;
  const auto create = [&]() -> std::unique_ptr<PayloadDecoder> {
    try {
      return PayloadDecoder::create(formats());
    } catch (const MissingPart& error) {
      diagnostics.warn(fmt::format("payloads are left out: {}", error.what()));
      return nullptr;
    }
  };
  PayloadDecoder* decoder = decoder_.get(create).get();
  if (decoder == nullptr || decoder->knows(event.config)) return decoder;
  diagnostics.warn(fmt::format("{}: the format of {} is missing or damaged, so its payloads are left out",
                               recording_.name(), event.name));
  return nullptr;
}

std::string Tracepoints::text(const Sample& sample, const ThreadView& view) {
  if (sample.raw.empty()) return "";
  const auto name_function = [&](std::uint64_t& address) -> std::string_view {
    const Location& location = code_.locations.at(view.kernel, {address}, true);
    const Resolution& resolution = code_.symbolizer.resolve(location);
    if (resolution.symbol == nullptr || !resolution.address) return "";
    address -= *resolution.address - resolution.symbol->start;
    return resolution.function().name;
  };
  const std::lock_guard lock(mutex_);
  PayloadDecoder* decoder = decoder_for(*sample.event);
  return decoder == nullptr ? "" : printable(decoder->text(sample.event->config, sample.raw, name_function));
}

std::vector<std::string_view> Tracepoints::field_names(const Event& event) {
  std::vector<std::string_view> names;
  Sample empty;
  empty.event = &event;
  for (const PayloadField& field : values(empty)) names.push_back(field.name);
  return names;
}

std::vector<PayloadField> Tracepoints::values(const Sample& sample) {
  if (!sample.event->is_tracepoint()) return {};
  const std::lock_guard lock(mutex_);
  PayloadDecoder* decoder = decoder_for(*sample.event);
  return decoder == nullptr ? std::vector<PayloadField>() : decoder->fields(sample.event->config, sample.raw);
}

}  // namespace perfsym::core
