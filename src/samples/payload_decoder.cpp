#include "samples/payload_decoder.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "base/byte_cursor.h"
#include "base/shared_library.h"
#include "base/text.h"

#if PERFSYM_WITH_TRACEPOINTS
extern "C" {
#include <event-parse.h>
}
#endif

namespace perfsym::core {

#if PERFSYM_WITH_TRACEPOINTS

namespace {

struct TraceEventLibrary {
  CarriedLibrary library{parts::kTracepoints, PERFSYM_TRACEPOINTS_SONAME};
  PERFSYM_IMPORT_CARRIED(library, tep_alloc);
  PERFSYM_IMPORT_CARRIED(library, tep_free);
  PERFSYM_IMPORT_CARRIED(library, tep_set_loglevel);
  PERFSYM_IMPORT_CARRIED(library, tep_set_file_bigendian);
  PERFSYM_IMPORT_CARRIED(library, tep_is_file_bigendian);
  PERFSYM_IMPORT_CARRIED(library, tep_set_long_size);
  PERFSYM_IMPORT_CARRIED(library, tep_set_function_resolver);
  PERFSYM_IMPORT_CARRIED(library, tep_register_print_string);
  PERFSYM_IMPORT_CARRIED(library, tep_parse_format);
  PERFSYM_IMPORT_CARRIED(library, tep_data_type);
  PERFSYM_IMPORT_CARRIED(library, tep_print_event);
  PERFSYM_IMPORT_CARRIED(library, trace_seq_init);
  PERFSYM_IMPORT_CARRIED(library, trace_seq_destroy);
};

const TraceEventLibrary& traceevent() {
  static const TraceEventLibrary library;
  return library;
}

// A field's 16-bit offset and 16-bit length reach this far, whatever a payload says.
constexpr std::size_t kPayloadRoom = std::size_t{1} << 18U;

tep_event* parse_format(tep_handle* handle, const TracingData::Format& format) {
  tep_event* event = nullptr;
  traceevent().tep_parse_format(handle, &event, format.text.data(), format.text.size(),
                                std::string(format.system).c_str());
  return event;
}

std::string printed_payload(tep_event* format, std::span<std::byte> payload) {
  tep_record record{};
  record.data = payload.data();
  record.size = static_cast<int>(payload.size());
  trace_seq sequence{};
  traceevent().trace_seq_init(&sequence);
  if (traceevent().tep_data_type(format->tep, &record) == format->id)
    traceevent().tep_print_event(format->tep, &sequence, &record, "%s", TEP_PRINT_INFO);
  std::string text(sequence.buffer, sequence.len);
  traceevent().trace_seq_destroy(&sequence);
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
      room[traceevent().tep_is_file_bigendian(handle) ? 1 : 0] = static_cast<std::byte>(event->id);
      room[traceevent().tep_is_file_bigendian(handle) ? 0 : 1] = static_cast<std::byte>(event->id >> 8);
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

PayloadField value_of_field(const tep_format_field& field, Bytes payload, std::endian order) {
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
      traceevent().tep_register_print_string(handle, std::string(line.substr(quote)).c_str(), *address);
  }
}

class TraceEventDecoder final : public PayloadDecoder {
 public:
  explicit TraceEventDecoder(const TracingData& data) : data_(data), payload_(kPayloadRoom) {
    if (!handle_) throw std::bad_alloc();
    const TraceEventLibrary& library = traceevent();
    library.tep_set_loglevel(TEP_LOG_NONE);
    library.tep_set_file_bigendian(handle_.get(), data.order == std::endian::big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    library.tep_set_long_size(handle_.get(), data.long_size == 4 ? 4 : 8);
    library.tep_set_function_resolver(handle_.get(), name_function, this);
    register_strings(handle_.get(), data.printk_formats);
  }

  bool knows(std::uint64_t id) override {
    const auto [entry, is_new] = parsed_.try_emplace(id);
    const TracingData::Format* format = is_new ? data_.format_with_id(id) : nullptr;
    if (format != nullptr && is_safe_to_use(handle_.get(), *format, payload_))
      entry->second = parse_format(handle_.get(), *format);
    return entry->second != nullptr;
  }

  std::string text(std::uint64_t id, Bytes payload, const FunctionNamer& namer) override {
    tep_event* format = parsed_.at(id);
    try {
      for (const tep_format_field* fields : {format->format.common_fields, format->format.fields}) {
        for (const tep_format_field* field = fields; field != nullptr; field = field->next)
          bytes_of_field(*field, payload, data_.order);
      }
    } catch (const CorruptInput&) {
      return "[the payload does not fit its format]";
    }
    const std::span<std::byte> copy = std::span(payload_).first(std::min(payload.size(), kPayloadRoom / 2));
    std::ranges::copy(payload.first(copy.size()), copy.begin());
    namer_ = &namer;
    std::string text = printed_payload(format, copy);
    namer_ = nullptr;
    std::ranges::fill(copy, std::byte{0});
    if (text.ends_with('\n')) text.pop_back();
    return text;
  }

  std::vector<PayloadField> fields(std::uint64_t id, Bytes payload) override {
    std::vector<PayloadField> values;
    for (const tep_format_field* field = parsed_.at(id)->format.fields; field != nullptr; field = field->next) {
      try {
        values.push_back(value_of_field(*field, payload, data_.order));
      } catch (const CorruptInput&) {
        values.push_back({field->name, Bytes()});
      }
    }
    return values;
  }

 private:
  static char* name_function(void* self, unsigned long long* address, char** module) {
    auto& decoder = *static_cast<TraceEventDecoder*>(self);
    std::uint64_t start = *address;
    decoder.function_name_ = decoder.namer_ == nullptr ? "" : (*decoder.namer_)(start);
    *address = start;
    *module = nullptr;
    return decoder.function_name_.empty() ? nullptr : decoder.function_name_.data();
  }

  const TracingData& data_;
  std::unique_ptr<tep_handle, void (*)(tep_handle*)> handle_{traceevent().tep_alloc(), traceevent().tep_free};
  std::map<std::uint64_t, tep_event*> parsed_;
  std::vector<std::byte> payload_;
  const FunctionNamer* namer_ = nullptr;
  std::string function_name_;
};

}  // namespace

std::unique_ptr<PayloadDecoder> PayloadDecoder::create(const TracingData& data) {
  return std::make_unique<TraceEventDecoder>(data);
}

#else

std::unique_ptr<PayloadDecoder> PayloadDecoder::create(const TracingData&) { throw MissingPart(parts::kTracepoints); }

#endif

}  // namespace perfsym::core
