#include "streams/trace_listing.h"

#include "base/text_buffer.h"
#include "ingest/code_reader.h"
#include "output/tables/json_lines.h"
#include "output/wording.h"
#include "query/instruction_table.h"
#include "symbols/source_files.h"

namespace perfsym::core {
namespace {

class TraceLister {
 public:
  TraceLister(CodeKnowledge& code, const SampleFilter& filter, bool is_json, bool shows_source, OutputFile& output)
      : code_(code),
        filter_(filter),
        is_json_(is_json),
        shows_source_(shows_source),
        output_(output),
        sources_(code.symbolizer, code.diagnostics) {}

  void add(const TracedRun& run) {
    if (filter_.looks_at_origin() && !filter_.allows({.pid = run.pid, .tid = run.tid, .cpu = run.cpu, .time = run.time},
                                                     run.view ? run.view->comm : ""))
      return;
    if (run.kind == TracedRun::Kind::instructions) {
      add_instructions(run);
    } else {
      add_gap(run);
    }
    write_if_large(text_, output_);
  }

  void finish() { output_.write(text_.view()); }

 private:
  /// What the headings so far have said. Equal texts have equal addresses.
  struct Context {
    const char* function = nullptr;
    const char* source = nullptr;
  };
  struct Line {
    std::string_view function;
    std::string_view source;
    std::string text;
  };
  /// A run's instructions, formatted once. Loops make the same runs over and over.
  struct Block {
    std::vector<std::pair<RuntimeAddress, const Line*>> lines;
    std::string text;  ///< For people: all after the first instruction's headings.
  };

  const Line* line_of(const Location& location, bool is_thumb) {
    if (location.image == nullptr || (filter_.looks_at_code() && !filter_.allows(location, code_.symbolizer)))
      return nullptr;
    return &lines_.get(location.id, [&]() -> Line {
      const Instruction& instruction = disassembler_.at(location, is_thumb);
      const Resolution& resolution = code_.symbolizer.resolve(location);
      ListedInstruction listed = listed_instruction(
          instruction, *location.image, resolution.address.value_or(ElfAddress()), &resolution, code_.symbolizer);
      const SourceFrame& frame = resolution.frames.front();
      if (shows_source_) listed.source = sources_.line(frame.position);
      if (is_json_) {
        Table table("instruction");
        add_instruction_columns(table, {listed});
        return {.text = json_of({&table, 0}).members()};
      }
      const std::string_view name = resolution.function().name;
      const std::string source = source_heading(frame.position.file, frame.position.line,
                                                frame.is_inlined ? frame.name : "", listed.source.value_or(""));
      return {
          headings_.intern(
              fmt::format("{} ({})\n", printable(name.empty() ? "[unknown]" : name), printable(listed.binary))),
          headings_.intern(source.empty() ? "" : "  " + source + "\n"),
          fmt::format(" {:8x}  {:08x}  {}\n", listed.address, listed.opcode.value_or(0), listed.text_with_target())};
    });
  }

  static void add_headings(TextBuffer& text, const Line& line, Context& context) {
    if (std::exchange(context.function, line.function.data()) != line.function.data()) {
      text.add(line.function);
      context.source = nullptr;
    }
    if (std::exchange(context.source, line.source.data()) != line.source.data()) text.add(line.source);
  }

  Block make_block(const TracedRun& run) {
    Block block;
    TextBuffer text;
    Context context;
    for (RuntimeAddress at = run.start; at < run.end; at = at + instruction_size(run, at)) {
      const Line* line = line_of(code_.locations.at(run.space(), at, is_kernel(run.mode)), run.is_thumb);
      if (line == nullptr) continue;
      if (block.lines.empty()) context = {line->function.data(), line->source.data()};
      block.lines.emplace_back(at, line);
      if (is_json_) continue;
      add_headings(text, *line, context);
      text.add_hex(at.value, 20);
      text.add(line->text);
    }
    block.text = text.view();
    return block;
  }

  void add_instructions(const TracedRun& run) {
    constexpr std::size_t kMostBlocks = 1 << 17;
    if (blocks_.size() == kMostBlocks) blocks_.clear();
    const auto [entry, is_new] = blocks_.try_emplace({run.space().version(), run.start.value, run.end.value});
    if (is_new) entry->second = make_block(run);
    const Block& block = entry->second;
    if (block.lines.empty()) return;
    announce_thread(run);
    if (!is_json_) {
      add_headings(text_, *block.lines.front().second, context_);
      text_.add(block.text);
      context_ = {block.lines.back().second->function.data(), block.lines.back().second->source.data()};
      return;
    }
    for (const auto& [address, line] : block.lines) {
      text_.add(json_start_);
      text_.add(R"(,"ip":"0x)");
      text_.add_hex(address.value);
      text_.add("\",");
      text_.add(line->text);
      text_.add("}\n");
    }
  }

  void announce_thread(const TracedRun& run) {
    const std::tuple now(run.pid, run.tid, run.cpu, is_json_ ? run.time : 0);
    if (std::exchange(thread_, now) == now) return;
    context_ = {};
    if (is_json_) {
      JsonObject json;
      json.number("pid", run.pid)
          .number("tid", run.tid)
          .raw("cpu", run.cpu < 0 ? "null" : std::to_string(run.cpu))
          .number_or_null("time", run.time);
      json_start_ = "{" + json.members();
      return;
    }
    text_.print("== {} {}/{}{}{} ==\n", printable(run.view ? run.view->comm : ""), run.pid, run.tid,
                run.cpu < 0 ? "" : fmt::format(" on CPU {}", run.cpu), run.time == 0 ? "" : " at " + seconds(run.time));
  }

  void add_gap(const TracedRun& run) {
    announce_thread(run);
    std::string_view event = "trace-lost";
    std::string text = "trace lost";
    if (run.kind == TracedRun::Kind::trace_off) {
      event = "trace-off";
      text = "trace off";
    } else if (run.kind == TracedRun::Kind::exception) {
      event = "exception";
      text = run.branch == TracedRun::Branch::system_call ? "system call" : "exception";
    } else if (run.kind == TracedRun::Kind::code_missing) {
      const Location& location = code_.locations.at(run.space(), run.start, is_kernel(run.mode));
      event = "code-missing";
      text = fmt::format(
          "no code at {:#x} ({}): {}", run.start.value,
          location.image == nullptr ? "[unknown]" : location.image->name(),
          location.address() ? "there is no file with its instructions" : describe(location.why_no_address()));
    }
    if (is_json_) {
      text_.print("{},{}}}\n", json_start_, JsonObject().text("event", event).text("text", text).members());
    } else {
      text_.print("-- {} --\n", printable(text));
    }
  }

  CodeKnowledge& code_;
  const SampleFilter& filter_;
  bool is_json_;
  bool shows_source_;
  OutputFile& output_;
  SourceFiles sources_;
  Disassembler disassembler_;
  StringPool headings_;
  OnceTable<Line> lines_;
  HashMap<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>, Block> blocks_;
  std::optional<std::tuple<std::int32_t, std::int32_t, std::int32_t, std::uint64_t>> thread_;
  std::string json_start_;
  Context context_;
  TextBuffer text_;
};

}  // namespace

void write_trace_listing(SampleSource& source, CodeKnowledge& code, bool is_json, bool shows_source,
                         OutputFile& output) {
  TraceLister lister(code, source.filter(), is_json, shows_source, output);
  for (TracedRun run; source.next_run(run);) lister.add(run);
  lister.finish();
}

}  // namespace perfsym::core
