#include "samples/payload_decoder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "base/byte_cursor.h"
#include "base/shared_library.h"
#include "base/text.h"
#include "symbols/disassembler.h"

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

// A field's 16-bit offset and 16-bit length reach less far, whatever a payload says, also if that counts words.
constexpr std::size_t kPayloadRoom = std::size_t{1} << 21U;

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

/// This macro of newer kernels is spelled out, for the versions of libtraceevent that do not know it.
std::string without_newer_macros(std::string text) {
  constexpr std::string_view kMacro = "__print_dynamic_array(";
  for (std::size_t at = 0; (at = text.find(kMacro, at)) != std::string::npos; ++at) {
    const std::size_t end = text.find(')', at);
    const std::string inside = text.substr(at + kMacro.size(), end - at - kMacro.size());
    const std::vector<std::string_view> arguments = split(inside, ',');
    if (end == std::string::npos || arguments.size() != 2) continue;
    text.replace(at, end + 1 - at,
                 fmt::format("__print_array(__get_dynamic_array({0}), __get_dynamic_array_len({0}) / {1}, {1})",
                             arguments[0], trimmed(arguments[1])));
  }
  return text;
}

/// The most that a length in a print format can come to for this payload.
std::uint64_t highest_value(const tep_print_arg* term, const tep_event& format, Bytes payload, std::endian order) {
  constexpr std::uint64_t kUnbounded = UINT32_MAX;
  const auto inner = [&](const tep_print_arg* part) { return highest_value(part, format, payload, order); };
  if (term == nullptr) return kUnbounded;
  if (term->type == TEP_PRINT_TYPE) return inner(term->typecast.item);
  if (term->type == TEP_PRINT_DYNAMIC_ARRAY_LEN) return UINT16_MAX;
  if (term->type == TEP_PRINT_ATOM)
    return std::min<std::uint64_t>(std::strtoull(term->atom.atom, nullptr, 0), kUnbounded);
  if (term->type == TEP_PRINT_OP) {
    const std::string_view operation = term->op.op;
    if (operation == "?") return inner(term->op.right);
    if (operation == ":") return std::max(inner(term->op.left), inner(term->op.right));
    if (operation == "&") return std::min(inner(term->op.left), inner(term->op.right));
    if (operation == "+") return std::min(inner(term->op.left) + inner(term->op.right), kUnbounded);
    if (operation == "*") return std::min(inner(term->op.left) * inner(term->op.right), kUnbounded);
    return operation == "/" || operation == ">>" || operation == "-" ? inner(term->op.left) : kUnbounded;
  }
  for (const tep_format_field* field = format.format.fields; term->type == TEP_PRINT_FIELD && field != nullptr;
       field = field->next) {
    if (std::string_view(field->name) != term->field.name) continue;
    const Bytes bytes = bytes_of_field(*field, payload, order);
    if (bytes.size() <= 8)
      return std::min(ByteCursor(bytes, order).sized(static_cast<unsigned>(bytes.size())), kUnbounded);
  }
  return kUnbounded;
}

/// libtraceevent prints as much of an array as the payload says, wherever that leads. Throws CorruptInput.
bool arrays_fit(const tep_print_arg* term, const tep_event& format, Bytes payload, std::endian order) {
  const auto highest = [&](const tep_print_arg* part) { return highest_value(part, format, payload, order); };
  const auto fit = [&](const tep_print_arg* part) { return arrays_fit(part, format, payload, order); };
  for (; term != nullptr; term = term->next) {
    std::uint64_t bytes = 0;
    if (term->type == TEP_PRINT_HEX || term->type == TEP_PRINT_HEX_STR) bytes = highest(term->hex.size);
    if (term->type == TEP_PRINT_INT_ARRAY) bytes = highest(term->int_array.count) * highest(term->int_array.el_size);
    if (bytes > kPayloadRoom / 2 || (term->type == TEP_PRINT_OP && (!fit(term->op.left) || !fit(term->op.right))))
      return false;
  }
  return true;
}

/// For a payload that its print format cannot show.
std::string listed_fields(const tep_event& format, Bytes payload, std::endian order) {
  std::string text;
  for (const tep_format_field* field = format.format.fields; field != nullptr; field = field->next) {
    text += fmt::format("{}{}=", text.empty() ? "" : " ", field->name);
    std::visit(
        [&]<class Content>(const Content& content) {
          if constexpr (std::is_same_v<Content, Bytes>) {
            text += fmt::format("[{}]", spaced_hex(content));
          } else {
            text += fmt::format("{}", content);
          }
        },
        value_of_field(*field, payload, order).content);
  }
  return text;
}

tep_event* parse_format(tep_handle* handle, const TracingData::Format& format) {
  tep_event* event = nullptr;
  const std::string text = without_newer_macros(std::string(format.text));
  traceevent().tep_parse_format(handle, &event, text.data(), text.size(), std::string(format.system).c_str());
  return event;
}

std::string printed_payload(tep_event* format, std::span<std::byte> payload) {
  const std::endian order = traceevent().tep_is_file_bigendian(format->tep) ? std::endian::big : std::endian::little;
  try {
    for (const tep_format_field* fields : {format->format.common_fields, format->format.fields}) {
      for (const tep_format_field* field = fields; field != nullptr; field = field->next)
        bytes_of_field(*field, payload, order);
    }
    if ((format->flags & TEP_EVENT_FL_FAILED) != 0 || !arrays_fit(format->print_fmt.args, *format, payload, order))
      return listed_fields(*format, payload, order);
  } catch (const CorruptInput&) {
    return "[the payload does not fit its format]";
  }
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

/// Without the hooks that sanitizers put on `_exit`, which would judge the parent's threads and change the status.
[[noreturn]] void end_child(int status) {
  while (true) syscall(SYS_exit_group, status);
}

/// libtraceevent trusts formats, and damaged ones can crash it. So each is tried in a process of its own first.
bool is_safe_to_use(tep_handle* handle, const TracingData::Format& format, std::span<std::byte> room) {
  const pid_t child = fork();
  if (child == 0) {
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGALRM})
      static_cast<void>(std::signal(signal, [](int) { end_child(1); }));
    dup2(::open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    alarm(5);
    tep_event* event = parse_format(handle, format);
    if (event == nullptr || event->format.common_fields == nullptr) end_child(1);
    for (const std::byte fill : {std::byte{0}, std::byte{1}}) {
      std::ranges::fill(room.first(1024), fill);
      room[traceevent().tep_is_file_bigendian(handle) ? 1 : 0] = static_cast<std::byte>(event->id);
      room[traceevent().tep_is_file_bigendian(handle) ? 0 : 1] = static_cast<std::byte>(event->id >> 8);
      printed_payload(event, room.first(1024));
    }
    end_child(0);
  }
  int status = 1;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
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
