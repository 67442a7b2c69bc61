#include "streams/hotspot.h"

#include "base/text_buffer.h"
#include "recording/side_records.h"

namespace perfsym::core {

HotspotSink::HotspotSink(const Metadata& metadata, Symbolizer& symbolizer, unsigned minor_version, OutputFile& output)
    : TimelineSink(symbolizer), minor_version_(minor_version), output_(output) {
  // A newer reader takes a missing string for number 0.
  stream_.event(Type::string, static_cast<std::int32_t>(strings_.of("", [](std::uint32_t) {})), std::string_view());
  send_features(metadata);
  for (const Event& event : metadata.events.all()) {
    if (!event.is_dummy()) attributes_of(event);
  }
}

void HotspotSink::send_features(const Metadata& metadata) {
  stream_.begin(Type::features);
  stream_.put(metadata.hostname, metadata.os_release, metadata.perf_version, metadata.architecture,
              metadata.cpus_online, metadata.cpus_available, metadata.cpu_description, metadata.cpu_id,
              metadata.memory_kibibytes);
  // Hotspot drops the first word without looking whether there is one.
  const std::vector<std::string> words =
      metadata.command_line.empty() ? std::vector<std::string>{"perf"} : metadata.command_line;
  stream_.put(static_cast<std::uint32_t>(words.size()));
  for (const std::string& word : words) stream_.put(word);
  stream_.put(static_cast<std::uint32_t>(metadata.build_ids.size()));
  for (const RecordedBuildId& entry : metadata.build_ids)
    stream_.put(entry.machine, as_text(entry.id.bytes()), entry.path);
  stream_.put(0, 0, 0, 0, 0);  // empty lists of cores, threads, nodes, PMUs and groups
  stream_.end();
}

std::int32_t HotspotSink::string(std::string_view text) {
  if (text.empty()) return -1;
  return static_cast<std::int32_t>(
      strings_.of(std::string(text), [&](std::uint32_t id) { stream_.event(Type::string, id, printable(text)); }));
}

std::int32_t HotspotSink::attributes_of(const Event& event) {
  return static_cast<std::int32_t>(attributes_.of(&event, [&](std::uint32_t id) {
    stream_.event(Type::attributes, id, event.type, event.config, string(event.name),
                  event.has(abi::AttrFlag::frequency), event.period_or_frequency);
  }));
}

std::int32_t HotspotSink::send_location(std::uint64_t address, std::uint64_t elf_address,
                                        const SourcePosition& position, std::int32_t pid, std::int32_t parent) {
  const std::int32_t file = string(position.file);
  stream_.begin(Type::location);
  stream_.put(location_count_, address, file, pid, position.line, position.column, parent);
  if (minor_version_ >= 4) stream_.put(elf_address);
  stream_.end();
  return location_count_++;
}

/// The location that carries a function's symbol. An inlined function has one for each call site.
std::int32_t HotspotSink::entry_of(const StackFrame& at, const SourceFrame& frame, std::int32_t pid,
                                   std::int32_t call_site) {
  const Image* image = at.location->image;
  const Resolution& resolution = symbolizer().resolve(*at.location);
  const auto [known, is_new] = entries_.try_emplace({image, resolution.symbol, frame.name.data(), call_site});
  if (!is_new) return known->second;
  const Symbol real = resolution.symbol != nullptr ? *resolution.symbol : Symbol();
  const std::uint64_t offset =
      resolution.symbol != nullptr && resolution.address ? *resolution.address - real.start : 0;
  const std::int32_t id = send_location(at.lookup_address().value - offset, real.start.value,
                                        {frame.position.file, frame.declaration_line}, pid, call_site);
  const std::string_view path = image == nullptr ? "" : image->name();
  const std::int32_t name_id = string(frame.name);
  const std::int32_t binary_id = string(base_name(path));
  const std::int32_t path_id = string(path);
  const std::int32_t opened_id =
      string(image != nullptr && image->binary() != nullptr ? image->binary()->path() : path);
  stream_.begin(Type::symbol);
  stream_.put(id, name_id, binary_id, path_id, at.location->is_in_kernel());
  if (minor_version_ >= 4) stream_.put(real.start.value, real.size, opened_id);
  if (minor_version_ >= 5) stream_.put(frame.is_inlined);
  stream_.end();
  return known->second = id;
}

std::int32_t HotspotSink::location_of(const StackFrame& frame, std::int32_t pid) {
  const Location& location = *frame.location;
  if (location.id >= locations_.size()) locations_.resize(2 * std::size_t{location.id} + 1, -1);
  std::int32_t& id = locations_[location.id];
  if (id >= 0) return id;
  const Resolution& resolution = symbolizer().resolve(location);
  if (resolution.reason != Reason::none)
    unknown_.emplace(location.image == nullptr ? "[unknown]" : location.image->name(), resolution.reason);
  for (auto source = resolution.frames.rbegin(); source != resolution.frames.rend(); ++source) {
    const std::int32_t entry = entry_of(frame, *source, pid, id);
    const auto send = [&] {
      return send_location(frame.lookup_address().value, resolution.address.value_or(ElfAddress()).value,
                           source->position, pid, entry);
    };
    if (&*source == &resolution.frames.front()) return id = send();
    const auto [site, is_new] = call_sites_.try_emplace({entry, source->position.file.data(), source->position.line});
    if (is_new) site->second = send();
    id = site->second;
  }
  return id;
}

void HotspotSink::on_sample(const TimedSample& sample) {
  stack_.clear();
  for (const StackFrame& frame : sample.frames) stack_.push_back(location_of(frame, sample.pid));
  if (is_cut(sample.end)) ++cut_stacks_[sample.end];
  const std::int32_t attributes = attributes_of(*sample.event);
  stream_.begin(Type::sample);
  stream_.put(static_cast<const SampleId&>(sample), static_cast<std::uint32_t>(stack_.size()));
  for (const std::int32_t location : stack_) stream_.put(location);
  stream_.put(std::uint8_t{0}, 1, attributes, sample.period);
  stream_.end();
}

void HotspotSink::on_record(const Record& record) {
  SampleId id = read_sample_id(record);
  if (record.type == PERF_RECORD_COMM) {
    const CommRecord comm = CommRecord::read(record);
    stream_.event(Type::command, SampleId{comm.pid, comm.tid, id.cpu, id.time}, string(comm.name));
  } else if (record.type == PERF_RECORD_FORK) {
    const TaskRecord task = TaskRecord::read(record);
    stream_.event(Type::thread_start, SampleId{task.pid, task.tid, id.cpu, id.time}, task.parent_pid);
  } else if (record.type == PERF_RECORD_EXIT) {
    const TaskRecord task = TaskRecord::read(record);
    stream_.event(Type::thread_end, SampleId{task.pid, task.tid, id.cpu, id.time});
  } else if (record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_SWITCH_CPU_WIDE) {
    stream_.event(Type::context_switch, id, SwitchRecord::read(record).is_out);
  } else if (record.type == PERF_RECORD_LOST && minor_version_ >= 4) {
    stream_.event(Type::lost, id, read_lost_count(record));
  } else if (record.type == PERF_RECORD_LOST) {
    stream_.event(Type::lost, id);
  }
}

void HotspotSink::note_progress(double share) {
  const std::lock_guard lock(progress_mutex_);
  progress_.push_back(share);
}

void HotspotSink::commit(unsigned slot) {
  TimelineSink::commit(slot);
  if (const std::lock_guard lock(progress_mutex_); !progress_.empty()) {
    if (progress_.front() >= sent_progress_ + 0.01) stream_.event(Type::progress, sent_progress_ = progress_.front());
    progress_.pop_front();
  }
  write_if_large(stream_.buffer, output_);
}

void HotspotSink::finish(const std::vector<std::string>& warnings) {
  constexpr std::int32_t kMissingFile = 2;
  const auto send = [&](const std::string& text) {
    stream_.event(Type::error, kMissingFile, HotspotStream::Text{text});
  };
  for (const std::string& warning : warnings) send(warning);
  for (const auto& [binary, reason] : unknown_)
    send(fmt::format("{}: frames without names: {}", binary, describe(reason)));
  for (const auto& [end, count] : cut_stacks_) send(fmt::format("{} cut: {}", counted(count, "stack"), describe(end)));
  stream_.event(Type::progress, 1.0);
  output_.write(stream_.buffer.view());
}

}  // namespace perfsym::core
