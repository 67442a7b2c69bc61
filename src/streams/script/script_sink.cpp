#include "streams/script/script_sink.h"

#include <fmt/format.h>

#include "base/text.h"
#include "recording/side_records.h"
#include "stacks/hardware_text.h"
#include "streams/script/branch_listing.h"
#include "streams/script/header_text.h"

namespace perfsym::core {
namespace {

bool addresses_code(const Event& event) {
  return event.type == PERF_TYPE_SOFTWARE &&
         (event.config == PERF_COUNT_SW_PAGE_FAULTS || event.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
          event.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

bool names_function(const std::pair<const Fields, FramePrinter>& printer) {
  return printer.first.has(Field::sym) && printer.first.has(Field::ip);
}

}  // namespace

ScriptSink::ScriptSink(const SampleSource& source, CodeKnowledge& code, const ScriptOptions& options,
                       OutputFile& output)
    : TextSink(output),
      metadata_(source.recording().metadata()),
      filter_(source.filter()),
      code_(code),
      options_(options),
      tracepoints_(source.recording(), code) {
  if (options.fields.asks_for(Field::tod) && !metadata_.clock) {
    throw MissingField("Can't provide 'tod' time, missing clock data. Please record with -k/--clockid option.");
  }
  if (options.fields.asks_for(Field::disasm)) Disassembler::require();
  for (const Event* event : source.events()) event_width_ = std::max(event_width_, event->name.size());
  for (const Event* event : source.events()) {
    const bool is_lenient = !metadata_.auxtrace_info.empty() || event->is_dummy() || !filter_.allows(*event);
    prints_chains_ |= layouts_.get(event->index, [&] { return make_layout(*event, is_lenient); }).prints_chain;
  }
}

bool ScriptSink::has_chain(const Event& event) const {
  return !options_.hides_chains &&
         (event.has(PERF_SAMPLE_CALLCHAIN) || event.has_stack_dumps() || event.has_branch_call_stacks());
}

bool ScriptSink::names_functions() const { return std::ranges::any_of(printers_, names_function); }

SampleSink::Needs ScriptSink::needs() const {
  return {.order = true,
          .records = options_.records.any(),
          .names = std::ranges::all_of(printers_, names_function),
          .callers = prints_chains_};
}

ScriptSink::Layout ScriptSink::make_layout(const Event& event, bool is_lenient) {
  const Fields fields = options_.fields.for_event(event, has_chain(event), is_lenient);
  const std::lock_guard lock(printers_mutex_);
  FramePrinter& frames = printers_.try_emplace(fields, code_.symbolizer, fields, options_.has_full_paths).first->second;
  return {fields, has_chain(event) && fields.has(Field::ip),
          fmt::format("{:>{}}: ", printable(event.name), event_width_), &frames};
}

const ScriptSink::Layout& ScriptSink::layout_of(const Event& event) {
  return layouts_.get(event.index, [&] { return make_layout(event, true); });
}

const Location& ScriptSink::locate(const StackedSample& sample, std::uint64_t address) const {
  return core::locate(sample, {address}, code_.locations);
}

void ScriptSink::add_origin(TextBuffer& text, const Layout& layout, const SampleId& id, std::string_view comm) const {
  const Fields fields = layout.fields;
  if (fields.has(Field::comm)) {
    text.add_right_aligned(printable(comm), layout.prints_chain ? 0 : 16);
    text.add(' ');
  }
  if (fields.has(Field::pid) && fields.has(Field::tid)) {
    text.print("{:7}/{:<7} ", id.pid, id.tid);
  } else if (fields.has_any({Field::pid, Field::tid})) {
    text.add_decimal(fields.has(Field::pid) ? id.pid : id.tid, 7);
    text.add(' ');
  }
  if (fields.has(Field::cpu)) text.print("[{:03}] ", id.cpu);
  if (const auto& clock = metadata_.clock; clock && fields.has(Field::tod))
    text.add(time_of_day(*clock, id.time, options_.has_nanoseconds) + " ");
  if (fields.has(Field::time)) {
    const std::uint64_t fraction = id.time % 1'000'000'000;
    text.add_decimal(id.time / 1'000'000'000, 5);
    text.add('.');
    text.add_decimal(options_.has_nanoseconds ? fraction : fraction / 1000, options_.has_nanoseconds ? 9 : 6, '0');
    text.add(": ");
  }
}

void ScriptSink::add(WorkerSlot worker_slot, const StackedSample& sample) {
  const Layout& layout = layout_of(*sample.event);
  const Fields fields = layout.fields;
  if (fields.empty()) return;
  TextBuffer& text = text_of(worker_slot);
  add_origin(text, layout, sample, sample.view->comm);
  if (fields.has(Field::period)) {
    text.add_decimal(sample.period, 10);
    text.add(' ');
  }
  if (fields.has(Field::event)) text.add(layout.event_text);
  if (fields.has(Field::flags)) text.print("  {:<21} ", sample.branch_kind);
  if (sample.event->origin == Event::Origin::traced_branches) {
    add_traced_branch(text, layout, sample);
  } else {
    if (fields.has(Field::trace)) text.add(tracepoints_.text(sample, *sample.view));
    add_memory_access(text, layout, sample);
    if (layout.prints_chain) {
      text.add('\n');
      layout.frames->add_chain(text, *sample.stack);
    } else if (fields.has(Field::ip)) {
      const auto& frames = sample.stack->frames;
      const Location& location = !frames.empty() && frames.front().ip.value == sample.ip ? *frames.front().location
                                                                                         : locate(sample, sample.ip);
      text.add(' ');
      layout.frames->add_address(text, sample.ip, location);
      layout.frames->add_source_line(text, location);
    }
    add_processor_state(text, layout, sample);
  }
  if (fields.has(Field::brstackinsn)) text.add(branch_listing(sample, code_, disassembler_));
  if (fields.has_any({Field::insnlen, Field::insn, Field::disasm})) add_instruction(text, layout, sample);
  if (fields.has(Field::phys_addr)) text.add_hex(sample.physical_address, 16);
  text.add('\n');
}

void ScriptSink::add_traced_branch(TextBuffer& text, const Layout& layout, const StackedSample& sample) const {
  if (layout.fields.has(Field::ip)) {
    text.add(' ');
    layout.frames->add_address(text, sample.ip, locate(sample, sample.ip));
  }
  if (layout.fields.has(Field::addr)) {
    text.add(" => ");
    layout.frames->add_address(text, sample.address, locate(sample, sample.address));
  }
  if (layout.fields.has(Field::ip)) layout.frames->add_source_line(text, locate(sample, sample.ip));
}

void ScriptSink::add_memory_access(TextBuffer& text, const Layout& layout, const StackedSample& sample) const {
  const Fields fields = layout.fields;
  if (fields.has(Field::addr) && addresses_code(*sample.event)) {
    layout.frames->add_address(text, sample.address, locate(sample, sample.address));
  } else if (fields.has(Field::addr)) {
    text.add_hex(sample.address, 16);
  }
  if (fields.has(Field::data_src))
    text.print("{:16x} {:<66}", sample.data_source, data_source_text(sample.data_source));
  if (fields.has(Field::weight)) text.add_decimal(sample.weight, 16);
  if (fields.has(Field::ins_lat)) text.add_decimal(sample.instruction_latency, 16);
  if (fields.has(Field::retire_lat)) text.add_decimal(sample.retire_latency, 16);
}

std::string ScriptSink::branch_end_text(const Layout& layout, const StackedSample& sample,
                                        std::uint64_t address) const {
  const Fields fields = layout.fields;
  if (fields.has(Field::brstack) && !fields.has(Field::dso)) return fmt::format("{:#x}", address);
  const Location& location = locate(sample, address);
  const std::string file = layout.frames->file_text(location);
  if (fields.has(Field::brstack)) return fmt::format("{:#x}{}", address, file);
  if (!fields.has(Field::brstacksym)) {
    const Mapping* mapping = space_holding(sample, {address}).find({address});
    return fmt::format(
        "{:#x}{}",
        mapping != nullptr && location.is_in_kernel() ? address - mapping->start.value : location.offset.value, file);
  }
  const Resolution& resolution = code_.symbolizer.resolve(location);
  return FramePrinter::symbol_text(resolution, resolution.function(), true) + file;
}

void ScriptSink::add_processor_state(TextBuffer& text, const Layout& layout, const StackedSample& sample) const {
  const Fields fields = layout.fields;
  if (fields.has_any({Field::iregs, Field::uregs})) {
    const Architecture* architecture = architecture_named(metadata_.architecture, false);
    if (fields.has(Field::iregs)) text.add(registers_text(sample.interrupt_registers, architecture));
    if (fields.has(Field::uregs)) text.add(registers_text(sample.user_registers, architecture));
  }
  if (!fields.has_any({Field::brstack, Field::brstacksym, Field::brstackoff})) return;
  for (std::size_t index = 0; index < sample.branches.size(); ++index) {
    const Branch branch = sample.branches[index];
    text.print("{}{}/{}{}", fields.has(Field::brstack) || !fields.has(Field::brstacksym) ? " " : "",
               branch_end_text(layout, sample, branch.from), branch_end_text(layout, sample, branch.to),
               branch_flags_text(branch));
  }
}

void ScriptSink::add_instruction(TextBuffer& text, const Layout& layout, const StackedSample& sample) {
  const Location& location = locate(sample, sample.ip);
  const bool needs_text = layout.fields.has(Field::disasm);
  const Bytes bytes = needs_text ? disassembler_.at(location).bytes : disassembler_.bytes_at(location);
  if (layout.fields.has(Field::insnlen)) text.print(" ilen: {}", bytes.size());
  if (bytes.empty()) return;
  if (layout.fields.has(Field::insn)) text.print(" insn: {}", spaced_hex(bytes));
  if (needs_text) text.print("\t\t{}", disassembler_.at(location).text);
}

void ScriptSink::add_record(WorkerSlot worker_slot, const Record& record, const ThreadView& view) {
  const std::string line = record_text(record, options_.records);
  if (line.empty()) return;
  SampleId id = read_sample_id(record);
  std::string_view comm = view.comm;
  if (record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT) {
    const TaskRecord task = TaskRecord::read(record);
    if (!record.event->has(abi::AttrFlag::sample_id_all)) id = {.pid = task.pid, .tid = task.tid, .cpu = 0};
  }
  if (id.tid == 0 && record.mode() == CpuMode::kernel) comm = "swapper";
  if (record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_SWITCH_CPU_WIDE) {
    if (!filter_.allows(id, comm)) return;
  }
  TextBuffer& text = text_of(worker_slot);
  add_origin(text, layout_of(*record.event), id, comm);
  text.add(line);
  text.add('\n');
}

}  // namespace perfsym::core
