#include "sample_dictionary.h"

#include <fmt/format.h>

#include "output/wording.h"
#include "stacks/hardware_text.h"
#include "streams/script/frame_printer.h"

namespace perfsym::core {

py::List SampleDictionaries::call_chain(const StackedSample& sample) {
  py::List chain;
  if (sample.stack->end == StackEnd::no_stack_recorded) return chain;
  for (const StackFrame& frame : sample.stack->frames) {
    const Resolution& resolution = code_.symbolizer.resolve(*frame.location);
    for (const SourceFrame& source : resolution.frames) {
      const py::Dict entry;
      set(entry, "ip", printed_address(frame).value);
      if (frame.location->image != nullptr) set(entry, "dso", dso_of(*frame.location));
      if (resolution.address) set(entry, "vaddr", resolution.address->value);
      if (!source.name.empty()) {
        const Symbol real = resolution.symbol != nullptr ? *resolution.symbol : Symbol();
        const py::Dict symbol;
        set(symbol, "start", real.start.value);
        set(symbol, "end", real.start.value + real.size);
        set(symbol, "binding", static_cast<int>(real.binding));
        set(symbol, "name", texts_.of(source.name));
        set(entry, "sym", symbol);
        if (resolution.symbol != nullptr && resolution.address)
          set(entry, "sym_off", *resolution.address - real.start + (printed_address(frame) - frame.lookup_address()));
        py::Object& line = lines_[&source];
        if (!line) line = py::from(position_text(source.position.file, source.position.line, has_full_paths_));
        if (!source.position.file.empty()) set(entry, "sym_srcline", line);
      }
      chain.append(entry);
    }
  }
  return chain;
}

py::Dict SampleDictionaries::sample_fields(const StackedSample& sample) {
  py::Dict fields;
  using Entry = std::pair<std::string_view, std::uint64_t>;
  for (const auto& [key, value] : std::initializer_list<Entry>{{"id", sample.id},
                                                               {"stream_id", sample.stream_id},
                                                               {"ip", sample.ip},
                                                               {"time", sample.time},
                                                               {"period", sample.period},
                                                               {"phys_addr", sample.physical_address},
                                                               {"addr", sample.address},
                                                               {"weight", sample.weight},
                                                               {"ins_lat", sample.instruction_latency},
                                                               {"transaction", sample.transaction},
                                                               {"datasrc", sample.data_source},
                                                               {"cpumode", static_cast<std::uint64_t>(sample.mode)}}) {
    set(fields, key, value);
  }
  set(fields, "pid", sample.pid);
  set(fields, "tid", sample.tid);
  set(fields, "cpu", sample.cpu);
  set(fields, "datasrc_decode", sample.event->has(PERF_SAMPLE_DATA_SRC) ? data_source_text(sample.data_source) : "");
  if (const std::uint64_t format = sample.event->read_format; format != 0) {
    py::List values;
    // perf has one counter of zeros where none was read.
    for (const CounterValue& counter :
         sample.counters.empty() ? std::vector<CounterValue>(1) : read_counters(*sample.event, sample.counters)) {
      set(fields, "time_enabled", counter.time_enabled);
      set(fields, "time_running", counter.time_running);
      values.append((format & PERF_FORMAT_LOST) != 0 ? py::tuple(counter.id, counter.value, counter.lost)
                                                     : py::tuple(counter.id, counter.value));
    }
    set(fields, "values", values);
  }
  if (sample.event->origin == Event::Origin::traced_branches) {
    set(fields, "addr_correlates_sym", true);
    add_place(fields, "addr_", sample, sample.address);
  }
  return fields;
}

void SampleDictionaries::add_place(const py::Dict& dictionary, const std::string& prefix, const StackedSample& sample,
                                   std::uint64_t address) {
  const Mapping* mapping = space_holding(sample, {address}).find({address});
  if (mapping == nullptr) return;
  const auto add = [&](const char* key, const auto& value) { dictionary.set(prefix + key, value); };
  const Location& location = locate(sample, {address}, code_.locations);
  const Resolution& resolution = code_.symbolizer.resolve(location);
  add("dso", dso_of(location));
  add("dso_bid", mapping->image->build_id().hex());
  add("dso_map_start", mapping->start.value);
  add("dso_map_end", mapping->end.value);
  add("map_pgoff", mapping->offset.value);
  if (resolution.address) add("vaddr", resolution.address->value);
  if (resolution.function().name.empty()) return;
  add("symbol", texts_.of(resolution.function().name));
  if (resolution.symbol != nullptr && resolution.address) add("symoff", *resolution.address - resolution.symbol->start);
}

void SampleDictionaries::add_branches(const py::Dict& dictionary, const StackedSample& sample) {
  py::List plain;
  py::List named;
  for (std::size_t index = 0; index < sample.branches.size(); ++index) {
    const Branch branch = sample.branches[index];
    const py::Dict entry;
    const py::Dict names;
    for (const auto& [key, dso_key, address] :
         {std::tuple("from", "from_dsoname", branch.from), std::tuple("to", "to_dsoname", branch.to)}) {
      const Location& location = locate(sample, {address}, code_.locations);
      const Resolution& resolution = code_.symbolizer.resolve(location);
      set(entry, key, address);
      set(entry, dso_key, dso_of(location));
      set(names, key, FramePrinter::symbol_text(resolution, resolution.function(), true));
    }
    set(entry, "mispred", branch.mispredicted);
    set(entry, "predicted", branch.predicted);
    set(entry, "in_tx", branch.in_transaction);
    set(entry, "abort", branch.aborted);
    set(entry, "cycles", branch.cycles);
    const std::string_view otherwise = branch.predicted ? "P" : "-";
    set(names, "pred", branch.mispredicted ? "M" : otherwise);
    set(names, "in_tx", branch.in_transaction ? "X" : "-");
    set(names, "abort", branch.aborted ? "A" : "-");
    plain.append(entry);
    named.append(names);
  }
  set(dictionary, "brstack", plain);
  set(dictionary, "brstacksym", named);
}

py::Dict SampleDictionaries::of(const StackedSample& sample) {
  py::Dict dictionary;
  set(dictionary, "ev_name", texts_.of(sample.event->name));
  set(dictionary, "attr", Bytes(sample.event->attributes));
  set(dictionary, "sample", sample_fields(sample));
  set(dictionary, "raw_buf", sample.raw);
  set(dictionary, "comm", texts_.of(sample.view->comm));
  add_place(dictionary, "", sample, sample.ip);
  set(dictionary, "callchain", call_chain(sample));
  add_branches(dictionary, sample);
  const Architecture* architecture = architecture_named(metadata_.architecture, false);
  set(dictionary, "iregs", registers_text(sample.interrupt_registers, architecture));
  set(dictionary, "uregs", registers_text(sample.user_registers, architecture));
  return dictionary;
}

}  // namespace perfsym::core
