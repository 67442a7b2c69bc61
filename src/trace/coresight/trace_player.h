#pragma once

#include "trace/coresight/etm_decoder.h"
#include "trace/coresight/run_merger.h"
#include "trace/coresight/trace_buffers.h"
#include "trace/space_history.h"
#include "trace/trace_decoder.h"

namespace perfsym::core {

/// Decodes the CoreSight trace of a recording while its records are replayed.
class TracePlayer : public TraceDecoder, private EtmDecoder::Listener {
 public:
  TracePlayer(std::vector<TraceUnit> units, const Metadata& metadata, Damage& damage, Machines& machines,
              Diagnostics& diagnostics);

  void add(const Record& record, const ChunkRef& chunk) override;
  void finish() override;
  bool next(TracedRun& run) override;

 private:
  /// What a CPU was doing, as far as its trace has shown.
  struct Context {
    std::int32_t pid = -1;
    std::int32_t tid = -1;
    CpuMode mode = CpuMode::user;
    std::optional<std::uint64_t> time;
    ViewRef view;
    TracedRun::Kind last_kind = TracedRun::Kind::trace_off;
  };

  void on_run(const TraceUnit& unit, TracedRun run) override { emit(unit.cpu, std::move(run)); }
  void on_context(const TraceUnit& unit, std::optional<CpuMode> mode, std::optional<std::uint32_t> tid) override;
  void on_timestamp(const TraceUnit& unit, std::uint64_t ticks) override;
  Bytes code_at(const TraceUnit& unit, std::uint64_t address) override;
  bool is_aarch64_code(const TraceUnit& unit, std::uint64_t address) override;

  void assign_trace_id(const Record& record);
  bool decode_more();
  void start_piece();
  void end_piece();
  EtmDecoder* decoder_for(const TracePiece& piece);
  void set_thread(Context& context, std::int32_t tid);
  void update_view(Context& context, std::uint64_t time);
  void emit(std::int32_t cpu, TracedRun run);
  void emit_loss();

  std::vector<TraceUnit> units_;
  const Metadata& metadata_;
  Damage& damage_;
  Machines& machines_;
  Diagnostics& diagnostics_;
  SpaceHistory history_;
  TraceBuffers buffers_;
  RunMerger merger_;
  std::map<std::pair<bool, std::int64_t>, std::unique_ptr<EtmDecoder>> decoders_;  ///< By framing, and sink or CPU.
  std::map<std::int32_t, Context> contexts_;
  TracePiece piece_;
  EtmDecoder* decoder_ = nullptr;
  bool is_finished_ = false;
};

}  // namespace perfsym::core
