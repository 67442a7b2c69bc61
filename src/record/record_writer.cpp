#include "record/record_writer.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <fstream>

#include "base/address.h"
#include "base/input_stream.h"
#include "base/text.h"
#include "build_config.h"
#include "files/this_machine.h"
#include "recording/perf_abi.h"

namespace perfsym::core {
namespace {

std::string sized_text(std::string text) {
  constexpr std::size_t kLongest = 4000;
  text.resize(std::min(text.size(), kLongest));
  text.resize(align_up(text.size() + 1, 8));
  std::string bytes;
  append_numbers(bytes, static_cast<std::uint32_t>(text.size()));
  return bytes + text;
}

std::string_view attributes_of(const EventSpec& event) {
  return {reinterpret_cast<const char*>(&event.attributes), event.attributes.size};
}

}  // namespace

RecordWriter::System RecordWriter::System::own() {
  const RecordedSystem system = RecordedSystem::this_machine();
  return {system.hostname, system.os_release, system.architecture, {}, true};
}

void RecordWriter::begin(std::uint32_t type, std::uint16_t misc) {
  start_ = bytes.size();
  append_numbers(bytes, type, misc, std::uint16_t{0});
}

void RecordWriter::add_text(std::string_view text) {
  text = text.substr(0, PATH_MAX - 1);
  bytes.append(text).append(8 - text.size() % 8, '\0');
}

void RecordWriter::end(const Stamp* stamp) {
  if (stamp != nullptr)
    append_numbers(bytes, stamp->pid, stamp->tid, stamp->time, std::uint64_t{stamp->cpu}, std::uint64_t{1});
  const auto size = static_cast<std::uint16_t>(bytes.size() - start_);
  std::memcpy(&bytes[start_ + offsetof(perf_event_header, size)], &size, sizeof(size));
}

void RecordWriter::add_feature(unsigned feature, std::string_view content) {
  if (content.empty() || content.size() > UINT16_MAX - 32) return;
  begin(abi::kHeaderFeature);
  append_numbers(bytes, std::uint64_t{feature});
  bytes.append(content).append(-content.size() % 8, '\0');
  end();
}

void RecordWriter::start(std::span<const EventSpec> events, const System& system) {
  append_numbers(bytes += "PERFILE2", std::uint64_t{16});
  std::string descriptions;
  append_numbers(descriptions, static_cast<std::uint32_t>(events.size()), events.front().attributes.size);
  for (const EventSpec& event : events) {
    events_.push_back(event.attributes);
    const std::uint64_t id = events_.size();
    begin(abi::kHeaderAttr);
    append_numbers(bytes += attributes_of(event), id);
    end();
    append_numbers(descriptions += attributes_of(event), std::uint32_t{1});
    append_numbers(descriptions += sized_text(event.name), id);
  }
  add_feature(abi::kEventDescriptions, descriptions);
  add_feature(abi::kTracingData, tracing_data_for(events));
  add_feature(abi::kHostname, sized_text(system.host));
  add_feature(abi::kOsRelease, sized_text(system.kernel));
  add_feature(abi::kArch, sized_text(system.architecture));
  add_feature(abi::kVersion, sized_text(std::string(abi::kOwnRecorder) + PERFSYM_VERSION));
  std::string content;
  append_numbers(content, static_cast<std::uint32_t>(system.command_line.size()));
  for (const std::string& word : system.command_line) content += sized_text(word);
  add_feature(abi::kCommandLine, content);
  if (system.is_live) {
    append_numbers(content.erase(), static_cast<std::uint32_t>(sysconf(_SC_NPROCESSORS_CONF)),
                   static_cast<std::uint32_t>(sysconf(_SC_NPROCESSORS_ONLN)));
    add_feature(abi::kCpuCount, content);
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    append_numbers(content.erase(), std::uint32_t{1}, std::uint32_t{CLOCK_MONOTONIC}, now.count(), monotonic_time());
    add_feature(abi::kClockData, content);
    std::ifstream processors("/proc/cpuinfo");
    while (std::getline(processors, content) && !content.starts_with("model name")) continue;
    if (processors)
      add_feature(abi::kCpuDescription, sized_text(std::string(trimmed(content.substr(content.find(':') + 1)))));
  }
  for (const auto& [address, name] : {std::pair(kInKernel, "[kernel]"), {kUnsampled, "[unsampled]"}}) {
    begin(PERF_RECORD_KSYMBOL, PERF_RECORD_MISC_KERNEL);
    append_numbers(bytes, address, std::uint32_t{1}, std::uint16_t{PERF_RECORD_KSYMBOL_TYPE_OOL}, std::uint16_t{0});
    add_text(name);
    const Stamp nobody;
    end(&nobody);
  }
}

void RecordWriter::add_sample(const Sample& sample) {
  const auto& [event, stamp, period, kernel_address, registers, interpreted, stack, is_stack_cut] = sample;
  const bool is_in_kernel = kernel_address != 0;
  begin(PERF_RECORD_SAMPLE, is_in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
  append_numbers(bytes, std::uint64_t{event + 1}, is_in_kernel ? kernel_address : registers->instruction_pointer,
                 stamp.pid, stamp.tid, stamp.time, std::uint64_t{stamp.cpu}, period,
                 std::uint64_t{(is_in_kernel ? 2 : 0) + (interpreted.empty() ? 0 : 1 + interpreted.size())});
  if (is_in_kernel) append_numbers(bytes, std::uint64_t{PERF_CONTEXT_KERNEL}, kernel_address);
  if (!interpreted.empty()) append_numbers(bytes, std::uint64_t{PERF_CONTEXT_USER});
  bytes += as_text(std::as_bytes(interpreted));
  if (registers == nullptr) {
    append_numbers(bytes, std::uint64_t{PERF_SAMPLE_REGS_ABI_NONE}, std::uint64_t{0});
    return end();
  }
  append_numbers(bytes, std::uint64_t{registers->is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64});
  for (std::uint64_t left = events_[event].sample_regs_user; left != 0; left &= left - 1)
    append_numbers(bytes, registers->values.at(std::countr_zero(left)));
  const std::uint64_t size = std::min(stack.size(), kLargestDump - (bytes.size() - start_) - 24) / 8 * 8;
  // A dump that fills its room counts as cut.
  const std::uint64_t room = size + (is_stack_cut || size + 8 <= stack.size() ? 0 : 8);
  append_numbers(bytes, room);
  append_numbers(bytes.append(as_text(stack.first(size))).append(room - size, '\0'), size);
  end();
}

void RecordWriter::add_comm(const Stamp& stamp, std::string_view name, bool is_exec) {
  begin(PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
  append_numbers(bytes, stamp.pid, stamp.tid);
  add_text(name);
  end(&stamp);
}

void RecordWriter::add_task(std::uint32_t type, const Stamp& stamp, const Task& parent) {
  begin(type);
  append_numbers(bytes, stamp.pid, parent.pid, stamp.tid, parent.tid, stamp.time);
  end(&stamp);
}

void RecordWriter::add_mapping(const Stamp& stamp, const ListedMapping& mapping, Bytes build_id) {
  constexpr std::size_t kLongestId = 20;
  const bool has_id = !build_id.empty() && build_id.size() <= kLongestId;
  begin(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | (has_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0) |
                               ((mapping.protection & PROT_EXEC) == 0 ? PERF_RECORD_MISC_MMAP_DATA : 0));
  append_numbers(bytes, stamp.pid, stamp.tid, mapping.start, mapping.end - mapping.start, mapping.offset);
  if (has_id) {
    append_numbers(bytes, static_cast<std::uint32_t>(build_id.size()));
    bytes.append(as_text(build_id)).append(kLongestId - build_id.size(), '\0');
  } else {
    append_numbers(bytes, mapping.device_major, mapping.device_minor, mapping.inode, std::uint64_t{0});
  }
  append_numbers(bytes, mapping.protection, static_cast<std::uint32_t>(mapping.is_shared ? MAP_SHARED : MAP_PRIVATE));
  add_text(mapping.path);
  end(&stamp);
}

void RecordWriter::add_own_stop(const Stamp& stamp) {
  begin(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
  end(&stamp);
}

void RecordWriter::add_switch(const Stamp& stamp, bool is_out) {
  begin(PERF_RECORD_SWITCH, is_out ? PERF_RECORD_MISC_SWITCH_OUT : 0);
  end(&stamp);
}

void RecordWriter::add_memory(std::uint64_t address, Bytes content) {
  constexpr std::size_t kPiece = 65000;
  for (std::size_t at = 0; at + 8 <= content.size(); at += kPiece) {
    begin(abi::kStackMemory);
    append_numbers(bytes, address + at);
    bytes += as_text(content.subspan(at, std::min(kPiece, (content.size() - at) / 8 * 8)));
    end();
  }
}

void RecordWriter::add_loss(std::uint64_t time, std::uint64_t count) {
  begin(PERF_RECORD_LOST);
  append_numbers(bytes, std::uint64_t{1}, count);
  const Stamp stamp{.time = time};
  end(&stamp);
}

void RecordWriter::add_kernel_mapping(std::uint64_t address, std::uint64_t size, std::uint64_t offset,
                                      std::string_view name) {
  begin(PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
  append_numbers(bytes, std::int32_t{-1}, std::int32_t{0}, address, size, offset);
  add_text(name);
  const Stamp nobody;
  end(&nobody);
}

void RecordWriter::add_kernel() {
  std::ifstream symbols("/proc/kallsyms");
  std::array<std::uint64_t, 2> text{};
  for (std::string line; text[1] == 0 && std::getline(symbols, line);) {
    if (line.ends_with(" _text") || line.ends_with(" _etext"))
      text.at(line.ends_with(" _text") ? 0 : 1) = parse_hex(split(line, ' ').front()).value_or(0);
  }
  add_kernel_mapping(text[0], text[1] - text[0], text[0], "[kernel.kallsyms]_text");
  const std::string modules = read_small_file("/proc/modules");
  for (const std::string_view line : split(modules, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (const std::uint64_t address = words.size() < 6 ? 0 : parse_hex(words[5]).value_or(0); address != 0)
      add_kernel_mapping(address, parse_decimal(words[1]).value_or(0), 0, fmt::format("[{}]", words[0]));
  }
}

std::vector<ListedMapping> RecordWriter::add_process(std::int32_t pid) {
  const std::vector<Task> threads = threads_of(pid);
  if (threads.empty()) return {};
  for (const Task& thread : threads) add_comm({thread}, thread.comm());
  std::vector<ListedMapping> mappings = mappings_of(threads.front());
  std::erase_if(mappings, [](const ListedMapping& mapping) { return (mapping.protection & PROT_EXEC) == 0; });
  for (const ListedMapping& mapping : mappings) add_mapping({threads.front()}, mapping);
  return mappings;
}

void RecordWriter::finish_round() {
  begin(abi::kFinishedRound);
  end();
}

}  // namespace perfsym::core
