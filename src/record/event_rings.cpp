#include "record/event_rings.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/input_stream.h"
#include "base/limits.h"
#include "base/text.h"
#include "recording/sample.h"

namespace perfsym::core {
namespace {

File open_event(const perf_event_attr& attributes, std::int32_t tid, int cpu) {
  return {static_cast<int>(syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC)), ""};
}

int refusal_of(perf_event_attr attributes) {
  attributes.disabled = 1;
  return open_event(attributes, 0, -1).descriptor() < 0 ? errno : 0;
}

std::vector<int> online_cpus() {
  const std::string list = read_small_file("/sys/devices/system/cpu/online");
  std::vector<int> cpus;
  for (const std::string_view range : split(trimmed(list), ',')) {
    const std::vector<std::string_view> ends = split(range, '-');
    for (std::uint64_t cpu = parse_decimal(ends.front()).value_or(0);
         cpu <= parse_decimal(ends.back()).value_or(sysconf(_SC_NPROCESSORS_ONLN) - 1); ++cpu)
      cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

perf_event_attr plain_clock() {
  perf_event_attr attributes{
      .type = PERF_TYPE_SOFTWARE, .size = PERF_ATTR_SIZE_VER5, .config = PERF_COUNT_SW_CPU_CLOCK};
  attributes.exclude_kernel = attributes.exclude_hv = 1;
  return attributes;
}

}  // namespace

int EventRings::refusal(bool includes_kernel) {
  perf_event_attr attributes = plain_clock();
  attributes.exclude_kernel = includes_kernel ? 0 : 1;
  return refusal_of(attributes);
}

bool EventRings::gives_build_ids() {
  perf_event_attr attributes = plain_clock();
  attributes.build_id = 1;
  return refusal_of(attributes) == 0;
}

void EventRings::Unmap::operator()(perf_event_mmap_page* page) const { munmap(page, size); }

/// Only root may lock more than its limit, and in a container not even that.
void EventRings::choose_size(std::size_t most) {
  ring_size_ = std::bit_floor(std::clamp(16 * most / rings_.size(), 2 * limits::kMebibyte, most));
  for (; ring_size_ >= 16 * page_size(); ring_size_ /= 2) {
    std::vector<std::unique_ptr<perf_event_mmap_page, Unmap>> tried;
    for (const Ring& ring : rings_) {
      void* start = mmap(nullptr, page_size() + ring_size_, PROT_READ | PROT_WRITE, MAP_SHARED,
                         open_event(plain_clock(), 0, ring.cpu).descriptor(), 0);
      if (start == MAP_FAILED) break;
      tried.emplace_back(static_cast<perf_event_mmap_page*>(start), Unmap{page_size() + ring_size_});
    }
    if (tried.size() == rings_.size()) return;
  }
  throw Error("this user may lock no more memory for the kernel's buffers; end another recording, or raise ulimit -l");
}

EventRings::EventRings(std::vector<EventSpec>& events, bool wants_switches) {
  for (const int cpu : online_cpus()) rings_.push_back({cpu});
  // Events that are counted come in bursts.
  const bool has_rate = events.front().attributes.freq != 0;
  choose_size((has_rate ? 8 : 64) * limits::kMebibyte);
  const std::uint64_t highest_rate =
      parse_decimal(trimmed(read_small_file("/proc/sys/kernel/perf_event_max_sample_rate"))).value_or(UINT32_MAX);
  // One that takes no samples tells of tasks and mappings, so that the others can pause.
  perf_event_attr& tracking = events.emplace_back(EventSpec::named("dummy").value_or(EventSpec())).attributes;
  tracking.mmap = tracking.mmap2 = tracking.comm = tracking.comm_exec = tracking.task = tracking.ksymbol =
      tracking.build_id = 1;
  tracking.context_switch = wants_switches ? 1 : 0;
  for (EventSpec& event : events) {
    perf_event_attr& attributes = event.attributes;
    if (refusal(true) != 0 && attributes.exclude_kernel == 0) {
      attributes.exclude_kernel = 1;
      event.name += ":u";
    }
    attributes.exclude_callchain_kernel = attributes.exclude_kernel;
    attributes.exclude_callchain_user = attributes.freq != 0 ? 0 : 1;
    attributes.inherit = attributes.watermark = 1;
    attributes.wakeup_watermark =
        static_cast<std::uint32_t>(std::min<std::size_t>(ring_size_ / 4, 2 * limits::kMebibyte));
    if (attributes.freq != 0) attributes.sample_freq = std::min<std::uint64_t>(attributes.sample_freq, highest_rate);
    // A buffer must hold the samples of some moments. Each takes all of its room there, however little it fills.
    const std::size_t samples = attributes.freq != 0 ? 32 : has_rate ? 512 : 8192;
    attributes.sample_stack_user =
        static_cast<std::uint32_t>(std::clamp<std::size_t>(ring_size_ / samples, 8192, kLargestDump));
    // Linux has had these since 5.12 and 5.1.
    if (refusal_of(attributes) == EINVAL) attributes.build_id = 0;
    if (refusal_of(attributes) == EINVAL) attributes.ksymbol = 0;
    if (const int error = refusal_of(attributes); error != 0)
      throw Error(fmt::format("{}: {}", event.name,
                              error == ENOENT || error == EOPNOTSUPP ? "this machine cannot sample that event"
                                                                     : std::generic_category().message(error)));
    layouts_.push_back(
        Event::from_attributes(std::as_bytes(std::span(&attributes, 1)).first(attributes.size), std::endian::native));
    layouts_.back().index = static_cast<std::uint32_t>(layouts_.size() - 1);
  }
  events_ = events;
}

bool EventRings::follow(std::int32_t tid, bool starts_at_exec) {
  for (Ring& ring : rings_) {
    for (std::size_t index = 0; index < events_.size(); ++index) {
      perf_event_attr attributes = events_[index].attributes;
      attributes.disabled = 1;
      attributes.enable_on_exec = starts_at_exec ? 1 : 0;
      const int descriptor = files_.emplace_back(index, open_event(attributes, tid, ring.cpu)).second.descriptor();
      if (descriptor < 0 && errno == ESRCH) return false;
      if (descriptor < 0)
        throw FileError(tid < 0 ? "recording the whole machine" : fmt::format("recording thread {}", tid), errno);
      if (ring.page) {
        ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring.descriptor);
      } else {
        void* start = mmap(nullptr, page_size() + ring_size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        if (start == MAP_FAILED) throw FileError("the kernel's buffer", errno);
        ring = {ring.cpu, descriptor, {static_cast<perf_event_mmap_page*>(start), Unmap{page_size() + ring_size_}}};
      }
      std::uint64_t id = 0;
      ioctl(descriptor, PERF_EVENT_IOC_ID, &id);
      event_of_id_[id] = index;
      if (index == 0) first_events_.push_back(descriptor);
      if (!starts_at_exec) ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0);
    }
  }
  return true;
}

void EventRings::stop() { turn(0, events_.size(), false); }

void EventRings::turn(std::size_t first_event, std::size_t end, bool is_on) {
  for (const auto& [event, file] : files_) {
    if (event >= first_event && event < end)
      ioctl(file.descriptor(), is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
  }
}

std::vector<int> EventRings::descriptors() const { return first_events_; }

bool EventRings::has_ended() const {
  return std::ranges::all_of(first_events_, [](int descriptor) {
    pollfd state{descriptor, 0, 0};
    return poll(&state, 1, 0) > 0;
  });
}

std::uint64_t EventRings::count() const {
  std::uint64_t sum = 0;
  for (const int descriptor : first_events_) {
    if (std::uint64_t value = 0; read(descriptor, &value, sizeof(value)) > 0) sum += value;
  }
  return sum;
}

void EventRings::copy_record(Bytes stored, std::string& bytes, const std::function<bool(const Record&)>& keeps) {
  Record record;
  record.type = load<std::uint32_t>(stored.data());
  record.misc = load<std::uint16_t>(&stored[4]);
  record.body = stored.subspan(abi::kRecordHeaderSize);
  const bool is_sample = record.type == PERF_RECORD_SAMPLE;
  const std::size_t id_at = is_sample ? abi::kRecordHeaderSize : stored.size() - 8;
  const std::size_t event = event_of_id_[load<std::uint64_t>(&stored[id_at])];
  record.event = &layouts_[event];
  if (!keeps(record)) return;
  const std::size_t start = bytes.size();
  const auto put = [&](std::size_t at, auto number) { std::memcpy(&bytes[start + at], &number, sizeof(number)); };
  const std::size_t dump_at = is_sample ? abi::kRecordHeaderSize + find_stack_fields(record).dump_start : 0;
  const std::uint64_t room = is_sample ? load<std::uint64_t>(&stored[dump_at]) : 0;
  const auto filled = load<std::uint64_t>(&stored[stored.size() - 8]);
  // A dump that fills its room counts as cut.
  if (const std::uint64_t kept = filled / 8 * 8 + 8; room > 0 && kept < room) {
    append_numbers(bytes += as_text(stored.first(dump_at + 8 + filled)), std::uint64_t{0});
    bytes.resize(start + dump_at + 8 + kept);
    append_numbers(bytes, filled);
    put(dump_at, kept);
    put(offsetof(perf_event_header, size), static_cast<std::uint16_t>(bytes.size() - start));
  } else {
    bytes += as_text(stored);
  }
  put(id_at, std::uint64_t{event + 1});
}

void EventRings::drain(std::string& bytes, const std::function<bool(const Record&)>& keeps) {
  for (const Ring& ring : rings_) {
    if (!ring.page) continue;
    const Bytes data(reinterpret_cast<const std::byte*>(ring.page.get()) + page_size(), ring_size_);
    const std::uint64_t head = __atomic_load_n(&ring.page->data_head, __ATOMIC_ACQUIRE);
    for (std::uint64_t tail = ring.page->data_tail; tail < head;) {
      const std::size_t size = load<std::uint16_t>(&data[tail % ring_size_ + offsetof(perf_event_header, size)]);
      Bytes stored = clamped(data, tail % ring_size_, size);
      if (stored.size() < size) {
        joined_.assign(stored.begin(), stored.end());
        joined_.insert(joined_.end(), data.begin(), data.begin() + static_cast<std::ptrdiff_t>(size - stored.size()));
        stored = joined_;
      }
      copy_record(stored, bytes, keeps);
      tail += size;
    }
    __atomic_store_n(&ring.page->data_tail, head, __ATOMIC_RELEASE);
  }
}

}  // namespace perfsym::core
