#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "profile/stack_builder.h"
#include "recording/tracing_data.h"

struct tep_handle;
struct tep_event;

namespace perfsym::core {

/// Decodes the payloads of tracepoints with libtraceevent. Safe on any thread.
class Tracepoints {
 public:
  struct Value {
    std::string_view name;
    std::variant<std::int64_t, std::uint64_t, std::string_view, Bytes> content;
  };

  explicit Tracepoints(Session& session) : session_(session) {}

  /// What the format's own print statement makes of the payload, safe for a terminal.
  std::string text(const StackedSample& sample);
  /// The fields after the common ones. They point into the sample.
  std::vector<Value> values(const Sample& sample);
  /// The formats as the recording has them.
  const TracingData& formats();

 private:
  struct Free {
    void operator()(tep_handle* handle) const;
  };

  void open();
  tep_event* format_of(const Event& event);
  static char* name_function(void* self, unsigned long long* address, char** module);

  Session& session_;
  std::mutex mutex_;
  TracingData data_;
  std::unique_ptr<tep_handle, Free> handle_;
  std::map<std::uint64_t, tep_event*> parsed_;
  std::vector<std::byte> payload_;
  const ThreadView* view_ = nullptr;
  std::string function_name_;
};

}  // namespace perfsym::core
