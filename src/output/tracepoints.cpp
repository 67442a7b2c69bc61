#include "output/tracepoints.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/text.h"

extern "C" {
#include <traceevent/event-parse.h>
}

namespace perfsym::core {
namespace {

// A field's 16-bit offset and 16-bit length reach this far, whatever a payload says.
constexpr std::size_t kPayloadRoom = std::size_t{1} << 18U;

tep_event* parse_format(tep_handle* handle, const TracingData::Format& format) {
  tep_event* event = nullptr;
  tep_parse_format(handle, &event, format.text.data(), format.text.size(), std::string(format.system).c_str());
  return event;
}

std::string printed_payload(tep_event* format, std::span<std::byte> payload) {
  tep_record record{};
  record.data = payload.data();
  record.size = static_cast<int>(payload.size());
  trace_seq sequence{};
  trace_seq_init(&sequence);
  if (tep_data_type(format->tep, &record) == format->id)
    tep_print_event(format->tep, &sequence, &record, "%s", TEP_PRINT_INFO);
  std::string text(sequence.buffer, sequence.len);
  trace_seq_destroy(&sequence);
  return text;
}

/// libtraceevent trusts formats, and damaged ones can crash it. So each is tried in a process of its own first.
bool is_safe_to_use(tep_handle* handle, const TracingData::Format& format, std::span<std::byte> room) {
  const pid_t child = fork();
  if (child == 0) {
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGALRM})
      static_cast<void>(std::signal(signal, [](int) { _exit(1); }));
    dup2(::open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    alarm(5);
    tep_event* event = parse_format(handle, format);
    if (event == nullptr || event->format.common_fields == nullptr) _exit(1);
    for (const std::byte fill : {std::byte{0}, std::byte{1}}) {
      std::ranges::fill(room.first(1024), fill);
      room[tep_is_file_bigendian(handle) ? 1 : 0] = static_cast<std::byte>(event->id);
      room[tep_is_file_bigendian(handle) ? 0 : 1] = static_cast<std::byte>(event->id >> 8);
      printed_payload(event, room.first(1024));
    }
    _exit(0);
  }
  int status = 1;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

bool has_flag(const tep_format_field& field, tep_format_flags flag) { return (field.flags & flag) != 0; }

/// Throws CorruptInput.
Bytes bytes_of_field(const tep_format_field& field, Bytes payload, std::endian order) {
  ByteCursor cursor(payload, order, static_cast<std::uint32_t>(field.offset));
  if (!has_flag(field, TEP_FIELD_IS_DYNAMIC))
    return field.size == 0 ? cursor.rest() : cursor.take(static_cast<std::uint32_t>(field.size));
  const std::uint32_t place = cursor.u32();
  if (!has_flag(field, TEP_FIELD_IS_RELATIVE)) cursor = {payload, order};
  cursor.skip(place & 0xffffU);
  return cursor.take(place >> 16U);
}

Tracepoints::Value value_of_field(const tep_format_field& field, Bytes payload, std::endian order) {
  const Bytes bytes = bytes_of_field(field, payload, order);
  if (has_flag(field, TEP_FIELD_IS_STRING)) return {field.name, text_until_nul(bytes)};
  if (has_flag(field, TEP_FIELD_IS_ARRAY) || bytes.empty() || bytes.size() > 8) return {field.name, bytes};
  const std::uint64_t number = ByteCursor(bytes, order).sized(static_cast<unsigned>(bytes.size()));
  if (!has_flag(field, TEP_FIELD_IS_SIGNED)) return {field.name, number};
  const std::size_t unused_bits = 64 - 8 * bytes.size();
  return {field.name, static_cast<std::int64_t>(number << unused_bits) >> unused_bits};
}

/// Lines such as `0xffffffff82a1b2c3 : "Start scheduler-tick"`, for payloads that point to constant strings.
void register_strings(tep_handle* handle, std::string_view lines) {
  while (!lines.empty()) {
    std::string_view line = take_line(lines);
    const auto address = parse_hex(take_word(line));
    const std::size_t quote = line.find('"');
    if (address && quote != std::string_view::npos && line.size() > quote + 4)
      tep_register_print_string(handle, std::string(line.substr(quote)).c_str(), *address);
  }
}

}  // namespace

void Tracepoints::Free::operator()(tep_handle* handle) const { tep_free(handle); }

void Tracepoints::open() {
  if (handle_) return;
  data_ = TracingData::read(session_.metadata().tracing_data);
  handle_.reset(tep_alloc());
  if (!handle_) throw std::bad_alloc();
  tep_set_loglevel(TEP_LOG_NONE);
  tep_set_file_bigendian(handle_.get(), data_.order == std::endian::big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
  tep_set_long_size(handle_.get(), data_.long_size == 4 ? 4 : 8);
  tep_set_function_resolver(handle_.get(), name_function, this);
  register_strings(handle_.get(), data_.printk_formats);
  payload_.resize(kPayloadRoom);
}

const TracingData& Tracepoints::formats() {
  const std::lock_guard lock(mutex_);
  open();
  return data_;
}

tep_event* Tracepoints::format_of(const Event& event) {
  open();
  const auto [entry, is_new] = parsed_.try_emplace(event.config);
  if (is_new) {
    const TracingData::Format* format = data_.format_with_id(event.config);
    view_ = nullptr;
    if (format != nullptr && is_safe_to_use(handle_.get(), *format, payload_))
      entry->second = parse_format(handle_.get(), *format);
  }
  if (entry->second == nullptr) {
    session_.code().diagnostics.warn(
        fmt::format("{}: the format of {} is missing or damaged, so its payloads are left out",
                    session_.recording().name(), event.name));
  }
  return entry->second;
}

char* Tracepoints::name_function(void* self, unsigned long long* address, char** module) {
  auto& tracepoints = *static_cast<Tracepoints*>(self);
  if (tracepoints.view_ == nullptr) return nullptr;
  const Location& location = tracepoints.session_.code().locations.at(tracepoints.view_->kernel, {*address}, true);
  const Resolution& resolution = tracepoints.session_.symbolizer().resolve(location);
  if (resolution.symbol == nullptr || !resolution.address) return nullptr;
  *address -= *resolution.address - resolution.symbol->start;
  *module = nullptr;
  tracepoints.function_name_ = resolution.function().name;
  return tracepoints.function_name_.data();
}

std::string Tracepoints::text(const StackedSample& sample) {
  if (sample.raw.empty()) return "";
  const std::lock_guard lock(mutex_);
  tep_event* format = format_of(*sample.event);
  if (format == nullptr) return "";
  try {
    for (const tep_format_field* fields : {format->format.common_fields, format->format.fields}) {
      for (const tep_format_field* field = fields; field != nullptr; field = field->next)
        bytes_of_field(*field, sample.raw, data_.order);
    }
  } catch (const CorruptInput&) {
    return "[the payload does not fit its format]";
  }
  const std::span<std::byte> copy = std::span(payload_).first(std::min(sample.raw.size(), kPayloadRoom / 2));
  std::ranges::copy(sample.raw.first(copy.size()), copy.begin());
  view_ = sample.view;
  std::string text = printed_payload(format, copy);
  std::ranges::fill(copy, std::byte{0});
  if (text.ends_with('\n')) text.pop_back();
  return printable(text);
}

std::vector<Tracepoints::Value> Tracepoints::values(const Sample& sample) {
  const std::lock_guard lock(mutex_);
  const tep_event* format = sample.event->is_tracepoint() ? format_of(*sample.event) : nullptr;
  std::vector<Value> values;
  for (const tep_format_field* field = format == nullptr ? nullptr : format->format.fields; field != nullptr;
       field = field->next) {
    try {
      values.push_back(value_of_field(*field, sample.raw, data_.order));
    } catch (const CorruptInput&) {
      values.push_back({field->name, Bytes()});
    }
  }
  return values;
}

}  // namespace perfsym::core
