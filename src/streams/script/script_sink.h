#pragma once

#include <map>
#include <optional>

#include "samples/tracepoints.h"
#include "streams/script/fields.h"
#include "streams/script/frame_printer.h"
#include "streams/script/record_text.h"
#include "streams/text_sink.h"
#include "symbols/disassembler.h"

namespace perfsym::core {

struct ScriptOptions {
  FieldChoice fields;
  ShownRecords records;
  bool has_nanoseconds = false;
  bool hides_chains = false;
  bool has_full_paths = false;
};

/// The text of `perf script`.
class ScriptSink : public TextSink {
 public:
  /// Throws Error.
  ScriptSink(const SampleSource& source, CodeKnowledge& code, const ScriptOptions& options, OutputFile& output);

  [[nodiscard]] Needs needs() const override;
  void add(WorkerSlot worker_slot, const StackedSample& sample) override;
  void add_record(WorkerSlot worker_slot, const Record& record, const ThreadView& view) override;
  /// Whether any function's name was printed.
  [[nodiscard]] bool names_functions() const;

 private:
  struct Layout {
    Fields fields;
    bool prints_chain = false;
    std::string event_text;
    FramePrinter* frames = nullptr;
  };

  [[nodiscard]] bool has_chain(const Event& event) const;
  Layout make_layout(const Event& event, bool is_lenient);
  const Layout& layout_of(const Event& event);
  [[nodiscard]] const Location& locate(const StackedSample& sample, std::uint64_t address) const;
  void add_origin(TextBuffer& text, const Layout& layout, const SampleId& id, std::string_view comm) const;
  void add_traced_branch(TextBuffer& text, const Layout& layout, const StackedSample& sample) const;
  void add_memory_access(TextBuffer& text, const Layout& layout, const StackedSample& sample) const;
  void add_processor_state(TextBuffer& text, const Layout& layout, const StackedSample& sample) const;
  [[nodiscard]] std::string branch_end_text(const Layout& layout, const StackedSample& sample,
                                            std::uint64_t address) const;
  void add_instruction(TextBuffer& text, const Layout& layout, const StackedSample& sample);

  const Metadata& metadata_;
  const SampleFilter& filter_;
  CodeKnowledge& code_;
  const ScriptOptions& options_;
  std::size_t event_width_ = 0;
  bool prints_chains_ = false;
  OnceTable<Layout> layouts_;
  std::mutex printers_mutex_;
  std::map<Fields, FramePrinter> printers_;
  Tracepoints tracepoints_;
  Disassembler disassembler_;
};

}  // namespace perfsym::core
