#include "recording/sample.h"

#include <array>

#include "base/error.h"

namespace perfsym::core {
namespace {

std::uint64_t size_of_fields(std::uint64_t present, std::uint64_t fields) {
  return std::uint64_t{8} * static_cast<unsigned>(std::popcount(present & fields));
}

std::uint64_t sample_id_size(const Event& event) {
  if (!event.has(abi::AttrFlag::sample_id_all)) return 0;
  return size_of_fields(event.sample_type, PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                               PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
}

/// The two layouts differ only in the address that a sample has after its time.
[[gnu::always_inline]] inline void read_identity(ByteCursor& cursor, std::uint64_t fields, SampleId& id,
                                                 std::uint64_t& address) {
  if ((fields & PERF_SAMPLE_TID) != 0) {
    id.pid = cursor.s32();
    id.tid = cursor.s32();
  }
  if ((fields & PERF_SAMPLE_TIME) != 0) id.time = cursor.u64();
  if ((fields & PERF_SAMPLE_ADDR) != 0) address = cursor.u64();
  if ((fields & PERF_SAMPLE_ID) != 0) id.id = cursor.u64();
  if ((fields & PERF_SAMPLE_STREAM_ID) != 0) id.stream_id = cursor.u64();
  if ((fields & PERF_SAMPLE_CPU) != 0) {
    id.cpu = cursor.s32();
    cursor.skip(4);
  }
}

Bytes take_counters(ByteCursor& cursor, std::uint64_t format) {
  const std::byte* start = cursor.position();
  const std::uint64_t count = (format & PERF_FORMAT_GROUP) != 0 ? cursor.u64() : 1;
  cursor.skip(size_of_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  cursor.take(count, 8 + size_of_fields(format, PERF_FORMAT_ID | PERF_FORMAT_LOST));
  return {start, cursor.position()};
}

BranchStack take_branches(ByteCursor& cursor, const Event& event) {
  const std::uint64_t count = cursor.u64();
  if ((event.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0) cursor.skip(8);
  const Words entries(cursor.take(count, 24), cursor.order());
  if ((event.branch_sample_type & abi::kBranchCounters) != 0) cursor.take(count, 8);
  return {entries, cursor.order()};
}

SampledRegisters take_registers(ByteCursor& cursor, std::uint64_t mask) {
  const std::uint64_t layout = cursor.u64();
  if (layout == PERF_SAMPLE_REGS_ABI_NONE) return {};
  const SampledRegisters registers{.abi = layout, .mask = mask, .values = cursor.words(std::popcount(mask))};
  if ((layout & abi::kRegistersAbiSimd) != 0) {
    const Words shape = cursor.words(4);
    cursor.take(shape[0], 8 * shape[1]);
    cursor.take(shape[2], 8 * shape[3]);
  }
  return registers;
}

void take_stack(ByteCursor& cursor, Sample& sample) {
  const Bytes dump = cursor.take(cursor.u64());
  const std::uint64_t filled = dump.empty() ? 0 : cursor.u64();
  if (filled > dump.size()) throw CorruptInput("a stack dump is larger than its room");
  sample.stack_dump = dump.first(filled);
  sample.unwinding_note = filled == 0 && !sample.user_registers.is_present() ? dump : Bytes();
  sample.stack_was_cut = filled == dump.size() && filled > 0;
}

void take_tail(ByteCursor& cursor, const Event& event, Sample& sample) {
  if (event.has(PERF_SAMPLE_WEIGHT_TYPE)) sample.weight = cursor.u64();
  if (event.has(PERF_SAMPLE_WEIGHT_STRUCT)) {
    sample.instruction_latency = static_cast<std::uint16_t>(sample.weight >> 32U);
    sample.retire_latency = static_cast<std::uint16_t>(sample.weight >> 48U);
    sample.weight &= UINT32_MAX;
  }
  if (event.has(PERF_SAMPLE_DATA_SRC)) sample.data_source = cursor.u64();
  if (event.has(PERF_SAMPLE_TRANSACTION)) sample.transaction = cursor.u64();
  if (event.has(PERF_SAMPLE_REGS_INTR))
    sample.interrupt_registers = take_registers(cursor, event.interrupt_register_mask);
  if (event.has(PERF_SAMPLE_PHYS_ADDR)) sample.physical_address = cursor.u64();
  if (event.has(PERF_SAMPLE_CGROUP)) sample.cgroup = cursor.u64();
  if (event.has(PERF_SAMPLE_DATA_PAGE_SIZE)) sample.data_page_size = cursor.u64();
  if (event.has(PERF_SAMPLE_CODE_PAGE_SIZE)) sample.code_page_size = cursor.u64();
}

}  // namespace

Branch BranchStack::operator[](std::size_t index) const {
  const std::uint64_t flags = words_[3 * index + 2];
  const auto field = [&](unsigned first, unsigned width) {
    const unsigned shift = order_ == std::endian::little ? first : 64 - first - width;
    return static_cast<unsigned>(flags >> shift) & ((1U << width) - 1);
  };
  return {.from = words_[3 * index],
          .to = words_[3 * index + 1],
          .mispredicted = field(0, 1) != 0,
          .predicted = field(1, 1) != 0,
          .in_transaction = field(2, 1) != 0,
          .aborted = field(3, 1) != 0,
          .not_taken = field(33, 1) != 0,
          .cycles = field(4, 16),
          .type = field(20, 4),
          .speculation = field(24, 2),
          .new_type = field(26, 4)};
}

ByteCursor without_sample_id(const Record& record) {
  const std::uint64_t trailer = sample_id_size(*record.event);
  if (trailer > record.body.size()) throw_truncated(trailer, record.body.size());
  return {record.body.first(record.body.size() - trailer), record.order};
}

[[gnu::flatten, gnu::noinline]] SampleId read_sample_id(const Record& record) {
  const Event& event = *record.event;
  ByteCursor cursor = record.cursor();
  SampleId id;
  std::uint64_t address = 0;
  if (record.type == PERF_RECORD_SAMPLE) {
    if (event.has(PERF_SAMPLE_IDENTIFIER)) id.id = cursor.u64();
    if (event.has(PERF_SAMPLE_IP)) cursor.skip(8);
    read_identity(cursor, event.sample_type, id, address);
  } else if (event.has(abi::AttrFlag::sample_id_all)) {
    cursor.skip(without_sample_id(record).left());
    read_identity(cursor, event.sample_type & ~std::uint64_t{PERF_SAMPLE_ADDR}, id, address);
    if (event.has(PERF_SAMPLE_IDENTIFIER)) id.id = cursor.u64();
  }
  return id;
}

bool identify(Record& record, const EventTable& events) {
  const Event& event = events.of_record(record.type, record.body);
  record.event = &event;
  record.pid = record.tid = -1;
  record.time = 0;
  if (record.type != PERF_RECORD_SAMPLE) {
    if (event.has(PERF_SAMPLE_TIME)) record.time = read_sample_id(record).time;
  } else if (event.has(PERF_SAMPLE_TID | PERF_SAMPLE_TIME)) {
    ByteCursor cursor(record.body, record.order, offset_of_ip(event) + (event.has(PERF_SAMPLE_IP) ? 8 : 0));
    if (event.has(PERF_SAMPLE_TID)) {
      record.pid = cursor.s32();
      record.tid = cursor.s32();
    }
    if (event.has(PERF_SAMPLE_TIME)) record.time = cursor.u64();
  }
  return record.time != 0 && record.time != UINT64_MAX;
}

Sample read_sample(const Record& record) {
  Sample sample;
  read_sample(record, sample);
  return sample;
}

[[gnu::flatten]] void read_sample(const Record& record, Sample& sample) {
  const Event& event = *record.event;
  ByteCursor cursor = record.cursor();
  if (sample.event != &event) sample = {};
  sample.event = &event;
  sample.mode = record.mode();
  sample.misc = record.misc;
  if (event.has(PERF_SAMPLE_IDENTIFIER)) sample.id = cursor.u64();
  if (event.has(PERF_SAMPLE_IP)) sample.ip = cursor.u64();
  read_identity(cursor, event.sample_type, sample, sample.address);
  sample.period = event.has(PERF_SAMPLE_PERIOD) ? cursor.u64() : event.period_or_frequency;
  if (event.has(PERF_SAMPLE_READ)) sample.counters = take_counters(cursor, event.read_format);
  if (event.has(PERF_SAMPLE_CALLCHAIN)) sample.call_chain = cursor.words(cursor.u64());
  if (event.has(PERF_SAMPLE_RAW)) sample.raw = cursor.take(cursor.u32());
  if (event.has(PERF_SAMPLE_BRANCH_STACK)) sample.branches = take_branches(cursor, event);
  if (event.has(PERF_SAMPLE_REGS_USER)) sample.user_registers = take_registers(cursor, event.user_register_mask);
  if (event.has(PERF_SAMPLE_STACK_USER)) take_stack(cursor, sample);
  if (event.sample_type >= PERF_SAMPLE_WEIGHT) take_tail(cursor, event, sample);
}

StackFields find_stack_fields(const Record& record) {
  const Event& event = *record.event;
  ByteCursor cursor = record.cursor();
  const auto position = [&] { return record.body.size() - cursor.left(); };
  cursor.skip(size_of_fields(event.sample_type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                    PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                                    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD));
  if (event.has(PERF_SAMPLE_READ)) take_counters(cursor, event.read_format);
  StackFields fields{position()};
  if (event.has(PERF_SAMPLE_CALLCHAIN)) cursor.words(cursor.u64());
  fields.chain_end = position();
  if (event.has(PERF_SAMPLE_RAW)) cursor.skip(cursor.u32());
  if (event.has(PERF_SAMPLE_BRANCH_STACK)) take_branches(cursor, event);
  fields.registers_start = position();
  if (event.has(PERF_SAMPLE_REGS_USER)) take_registers(cursor, event.user_register_mask);
  fields.dump_start = position();
  if (event.has(PERF_SAMPLE_STACK_USER) && !cursor.take(cursor.u64()).empty()) cursor.skip(8);
  fields.dump_end = position();
  return fields;
}

std::vector<CounterValue> read_counters(const Event& event, Bytes counters) {
  const auto has = [&](std::uint64_t field) { return (event.read_format & field) != 0; };
  ByteCursor cursor(counters, event.order);
  CounterValue counter;
  std::uint64_t count = 1;
  (has(PERF_FORMAT_GROUP) ? count : counter.value) = cursor.u64();
  if (has(PERF_FORMAT_TOTAL_TIME_ENABLED)) counter.time_enabled = cursor.u64();
  if (has(PERF_FORMAT_TOTAL_TIME_RUNNING)) counter.time_running = cursor.u64();
  std::vector<CounterValue> values;
  for (; count > 0; --count) {
    if (has(PERF_FORMAT_GROUP)) counter.value = cursor.u64();
    if (has(PERF_FORMAT_ID)) counter.id = cursor.u64();
    if (has(PERF_FORMAT_LOST)) counter.lost = cursor.u64();
    values.push_back(counter);
  }
  return values;
}

}  // namespace perfsym::core
