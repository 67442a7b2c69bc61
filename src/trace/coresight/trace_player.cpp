#include "trace/coresight/trace_player.h"

#include <fmt/format.h>

#include "base/error.h"

namespace perfsym::core {
namespace {

bool is_framed(const TracePiece& piece) { return (piece.extent.flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW) == 0; }

}  // namespace

TracePlayer::TracePlayer(std::vector<TraceUnit> units, const Metadata& metadata, Damage& damage, Machines& machines,
                         Diagnostics& diagnostics)
    : units_(std::move(units)),
      metadata_(metadata),
      damage_(damage),
      machines_(machines),
      diagnostics_(diagnostics),
      merger_(std::ranges::any_of(units_, &TraceUnit::has_timestamps)) {
  EtmDecoder::require();
  if (std::ranges::any_of(units_, &TraceUnit::commits_with_cycle_counts))
    diagnostics.warn("the trace has cycle counts and speculation, so OpenCSD may leave out its last instructions");
  machines.changes().observe([this](const Change& change) { history_.add(change); });
}

void TracePlayer::add(const Record& record, const ChunkRef& chunk) {
  if (record.type == abi::kAuxtrace) buffers_.add_bytes(AuxtraceRecord::read(record), chunk);
  if (record.type == PERF_RECORD_AUX)
    buffers_.add_piece({AuxRecord::read(record), read_sample_id(record), machines_.changes().count()});
  if (record.type == PERF_RECORD_AUX_OUTPUT_HW_ID) assign_trace_id(record);
  if (record.type == PERF_RECORD_ITRACE_START) {
    ByteCursor cursor = record.cursor();
    const std::int32_t pid = cursor.s32();
    machines_.host().view(pid, cursor.s32(), record.time);
  }
}

void TracePlayer::assign_trace_id(const Record& record) {
  const std::uint64_t word = record.cursor().u64();
  const auto unit = std::ranges::find(units_, read_sample_id(record).cpu, &TraceUnit::cpu);
  if (unit == units_.end()) return;
  const auto id = static_cast<std::uint8_t>(word & 0x7fU);
  const auto sink = (word >> 56U & 0xfU) >= 1 ? static_cast<std::uint32_t>(word >> 8U) : 0;
  if (id == unit->trace_id && sink == unit->sink) return;
  while (decoder_ != nullptr) decode_more();
  unit->trace_id = id;
  unit->sink = sink;
  decoders_.clear();
}

void TracePlayer::finish() {
  is_finished_ = true;
  buffers_.finish();
}

bool TracePlayer::next(TracedRun& run) {
  while (!merger_.next(run, false)) {
    if (!decode_more()) return is_finished_ && merger_.next(run, true);
  }
  return true;
}

bool TracePlayer::decode_more() {
  constexpr std::size_t kSliceSize = 4096;
  if (decoder_ == nullptr) {
    std::optional<TracePiece> piece = buffers_.next();
    if (!piece) return false;
    piece_ = std::move(*piece);
    start_piece();
  } else if (piece_.parts.empty()) {
    end_piece();
  } else {
    Bytes& bytes = piece_.parts.front().bytes;
    const Bytes slice =
        clamped(bytes, 0, is_framed(piece_) ? std::min(kSliceSize, bytes.size() / 16 * 16) : kSliceSize);
    if (!decoder_->decode(slice)) emit_loss();
    bytes = bytes.subspan(slice.size());
    if (slice.empty()) piece_.parts.pop_front();
  }
  return true;
}

EtmDecoder* TracePlayer::decoder_for(const TracePiece& piece) {
  const auto own = std::ranges::find(units_, piece.origin.cpu, &TraceUnit::cpu);
  if (units_.empty()) return nullptr;
  const TraceUnit& unit = own == units_.end() ? units_.front() : *own;
  const bool framed = is_framed(piece);
  const auto [entry, is_new] = decoders_.try_emplace({framed, framed ? std::int64_t{unit.sink} : unit.cpu});
  if (is_new) {
    // With a shared sink, the buffer of one CPU holds the trace of all.
    std::vector<TraceUnit> sources{unit};
    for (const TraceUnit& other : units_) {
      if (framed && other.sink == unit.sink && &other != &unit) sources.push_back(other);
    }
    try {
      entry->second = EtmDecoder::create(std::move(sources), framed, *this);
    } catch (const Error& error) {
      diagnostics_.warn(fmt::format("some trace is not decoded: {}", error.what()));
    }
  }
  return entry->second.get();
}

void TracePlayer::start_piece() {
  decoder_ = piece_.parts.empty() ? nullptr : decoder_for(piece_);
  if (decoder_ == nullptr) {
    emit_loss();
    return;
  }
  decoder_->reset();
  for (const TraceUnit& unit : decoder_->units()) {
    Context& context = contexts_[unit.cpu];
    context.time.reset();
    set_thread(context, piece_.origin.cpu == -1 || piece_.origin.cpu == unit.cpu || !unit.has_timestamps()
                            ? piece_.origin.tid
                            : context.tid);
  }
}

void TracePlayer::end_piece() {
  decoder_->finish();
  if ((piece_.extent.flags & PERF_AUX_FLAG_TRUNCATED) != 0) emit_loss();
  for (const TraceUnit& unit : decoder_->units()) merger_.close(unit.cpu);
  decoder_ = nullptr;
}

void TracePlayer::emit_loss() {
  Context& context = contexts_[piece_.origin.cpu];
  if (context.tid != piece_.origin.tid || !context.view) set_thread(context, piece_.origin.tid);
  emit(piece_.origin.cpu, {.kind = TracedRun::Kind::trace_lost});
}

void TracePlayer::set_thread(Context& context, std::int32_t tid) {
  context.tid = tid;
  context.pid = machines_.host().pid_of(tid);
  context.view.reset();
  update_view(context, context.time.value_or(UINT64_MAX));
}

void TracePlayer::update_view(Context& context, std::uint64_t time) {
  const AddressSpace user =
      context.pid == kKernelPid ? AddressSpace() : history_.at(context.pid, piece_.last_change, time);
  const AddressSpace kernel = history_.at(kKernelPid, piece_.last_change, time);
  if (context.view && context.view->user.version() == user.version() &&
      context.view->kernel.version() == kernel.version())
    return;
  context.view = std::make_shared<const ThreadView>(
      ThreadView{machines_.host().view(context.pid, context.tid, 0)->comm, user, kernel});
}

void TracePlayer::on_context(const TraceUnit& unit, std::optional<CpuMode> mode, std::optional<std::uint32_t> tid) {
  Context& context = contexts_[unit.cpu];
  context.mode = mode.value_or(context.mode);
  // A buffer that belongs to a thread needs no help, and its recorder may see other ids than the hardware does.
  const bool is_per_thread = piece_.origin.cpu == -1 && piece_.origin.tid > 0;
  if (tid && !is_per_thread && static_cast<std::int32_t>(*tid) != context.tid)
    set_thread(context, static_cast<std::int32_t>(*tid));
}

Bytes TracePlayer::code_at(const TraceUnit& unit, std::uint64_t address) {
  Context& context = contexts_[unit.cpu];
  // The last timestamp may be older than the mapping that is in use by now.
  if (context.time && context.view->space(context.mode).find({address}) == nullptr) update_view(context, UINT64_MAX);
  return core::code_at(context.view->space(context.mode), {address});
}

bool TracePlayer::is_aarch64_code(const TraceUnit& unit, std::uint64_t address) {
  const Context& context = contexts_[unit.cpu];
  const Mapping* mapping = context.view->space(context.mode).find({address});
  return mapping != nullptr && mapping->image->machine() == EM_AARCH64;
}

void TracePlayer::emit(std::int32_t cpu, TracedRun run) {
  Context& context = contexts_[cpu];
  if (run.kind == context.last_kind && run.kind != TracedRun::Kind::instructions) return;
  context.last_kind = run.kind;
  if (run.kind == TracedRun::Kind::trace_lost) ++damage_.trace_gaps;
  run.mode = context.mode;
  run.pid = context.pid;
  run.tid = context.tid;
  run.cpu = cpu;
  run.time = context.time.value_or(piece_.origin.time);
  run.view = context.view;
  merger_.add(std::move(run));
}

void TracePlayer::on_timestamp(const TraceUnit& unit, std::uint64_t ticks) {
  Context& context = contexts_[unit.cpu];
  if (unit.shares_clock && metadata_.time_conversion) {
    context.time = metadata_.time_conversion->nanoseconds(ticks);
    update_view(context, *context.time);
  }
  merger_.date(unit.cpu, ticks, context.time);
}

std::unique_ptr<TraceDecoder> open_trace(Recording& recording, Machines& machines, Diagnostics& diagnostics) {
  TraceSetup setup = TraceSetup::read(recording.metadata());
  if (!setup.undecodable.empty())
    diagnostics.warn(fmt::format("{}: its {} trace is not decoded; only plain samples are used", recording.name(),
                                 setup.undecodable));
  if (setup.units.empty()) return nullptr;
  return std::make_unique<TracePlayer>(std::move(setup.units), recording.metadata(), recording.damage(), machines,
                                       diagnostics);
}

}  // namespace perfsym::core
