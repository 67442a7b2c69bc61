#include "trace/coresight/etm_decoder.h"

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include <array>
#include <exception>
#include <mutex>

#include "base/address.h"
#include "base/shared_library.h"

#if PERFSYM_WITH_CORESIGHT
#include <opencsd/c_api/opencsd_c_api.h>
#endif

namespace perfsym::core {

#if PERFSYM_WITH_CORESIGHT

namespace {

struct OpenCsd {
  static const OpenCsd& get() {
    static const OpenCsd instance;
    return instance;
  }

  CarriedLibrary library{parts::kCoreSight, PERFSYM_CORESIGHT_SONAME};
  PERFSYM_IMPORT_CARRIED(library, ocsd_get_version);
  PERFSYM_IMPORT_CARRIED(library, ocsd_get_version_str);
  PERFSYM_IMPORT_CARRIED(library, ocsd_create_dcd_tree);
  PERFSYM_IMPORT_CARRIED(library, ocsd_destroy_dcd_tree);
  PERFSYM_IMPORT_CARRIED(library, ocsd_dt_create_decoder);
  PERFSYM_IMPORT_CARRIED(library, ocsd_dt_set_gen_elem_outfn);
  PERFSYM_IMPORT_CARRIED(library, ocsd_dt_add_callback_trcid_mem_acc);
  PERFSYM_IMPORT_CARRIED(library, ocsd_dt_process_data);
};

/// OpenCSD keeps its trees in global lists without a lock.
std::mutex& opencsd_mutex() {
  static std::mutex mutex;
  return mutex;
}

void* create_tree(bool is_framed) {
  const std::lock_guard lock(opencsd_mutex());
  // The driver marks where a buffer has wrapped with four frame syncs.
  return is_framed ? OpenCsd::get().ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
                                                         OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC)
                   : OpenCsd::get().ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
}

void destroy_tree(void* tree) {
  const std::lock_guard lock(opencsd_mutex());
  OpenCsd::get().ocsd_destroy_dcd_tree(tree);
}

template <class Configuration>
Configuration configuration_of(const TraceUnit& unit) {
  constexpr unsigned kFirstWithPointerAuthentication = 0x44;
  Configuration configuration{};
  configuration.reg_idr0 = unit.id0;
  configuration.reg_idr1 = unit.id1;
  configuration.reg_idr2 = unit.id2;
  configuration.reg_idr8 = unit.id8;
  configuration.reg_configr = unit.configuration;
  configuration.reg_traceidr = unit.trace_id;
  configuration.arch_ver = (unit.id1 >> 4U & 0xffU) >= kFirstWithPointerAuthentication ? ARCH_AA64 : ARCH_V8;
  configuration.core_prof = profile_CortexA;
  return configuration;
}

/// OpenCSD runs past a branch that it does not know, into instructions that never ran. This gives an older AArch64
/// instruction that branches in the same way.
std::uint32_t older_equivalent(std::uint32_t word) {
  if ((word & 0xffc0001fU) == 0x5500001f || (word & 0xfffffbe0U) == 0xd65f0be0) return 0xd65f03c0;  // retaasppc: ret
  if ((word & 0xfffffbffU) == 0xd6ff03e0) return 0xd69f03e0;                                        // texit: eret
  if ((word & 0x7e000000U) != 0x74000000) return word;
  const auto distance = static_cast<std::uint32_t>(static_cast<std::int32_t>(word << 18U) >> 23);
  return 0x54000000U | (distance & 0x7ffffU) << 5U;  // compare and branch: b.eq
}

void check_version_for(const TraceUnit& unit) {
  constexpr std::uint32_t kKnownToBeRight = 0x010505;
  if (unit.has_q_elements() && OpenCsd::get().ocsd_get_version() < kKnownToBeRight) {
    throw Error(fmt::format("CPU {} traced with Q elements, which OpenCSD {} misreads; install 1.5.5 or later",
                            unit.cpu, OpenCsd::get().ocsd_get_version_str()));
  }
}

TracedRun::Branch branch_at_end(const ocsd_generic_trace_elem& range) {
  using enum TracedRun::Branch;
  if (range.last_instr_exec == 0 || (range.last_i_type != OCSD_INSTR_BR && range.last_i_type != OCSD_INSTR_BR_INDIRECT))
    return none;
  if (range.last_i_subtype == OCSD_S_INSTR_BR_LINK) return call;
  if (range.last_i_subtype == OCSD_S_INSTR_V8_RET || range.last_i_subtype == OCSD_S_INSTR_V7_IMPLIED_RET)
    return return_from_call;
  if (range.last_i_subtype == OCSD_S_INSTR_V8_ERET) return return_from_exception;
  return range.last_instr_cond != 0 ? conditional : jump;
}

void tell_context(EtmDecoder::Listener& listener, const TraceUnit& unit, const ocsd_pe_context& entered) {
  std::optional<CpuMode> mode;
  if (entered.el_valid != 0) mode = entered.exception_level == ocsd_EL0 ? CpuMode::user : CpuMode::kernel;
  std::optional<std::uint32_t> tid;
  if (unit.traces_context_id() && entered.ctxt_id_valid != 0) tid = entered.context_id;
  if (unit.traces_vmid_as_thread()) tid = entered.vmid_valid != 0 ? std::optional(entered.vmid) : std::nullopt;
  listener.on_context(unit, mode, tid);
}

void tell(EtmDecoder::Listener& listener, const TraceUnit& unit, const ocsd_generic_trace_elem& element) {
  using enum TracedRun::Kind;
  constexpr std::uint32_t kCallException = 2;
  switch (element.elem_type) {
    case OCSD_GEN_TRC_ELEM_PE_CONTEXT: tell_context(listener, unit, element.context); break;
    case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
      listener.on_run(unit, {.branch = branch_at_end(element),
                             .is_aarch64 = element.isa == ocsd_isa_aarch64,
                             .is_thumb = element.isa == ocsd_isa_thumb2,
                             .last_size = static_cast<std::uint8_t>(element.last_instr_sz),
                             .count = element.num_instr_range,
                             .start{element.st_addr},
                             .end{element.en_addr}});
      break;
    case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH: listener.on_run(unit, {.kind = trace_lost}); break;
    case OCSD_GEN_TRC_ELEM_ADDR_NACC: listener.on_run(unit, {.kind = code_missing, .start{element.st_addr}}); break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION:
      listener.on_run(unit, {.kind = exception,
                             .branch = element.exception_number == kCallException ? TracedRun::Branch::system_call
                                                                                  : TracedRun::Branch::interrupt});
      break;
    case OCSD_GEN_TRC_ELEM_TRACE_ON:
      listener.on_run(unit, {.kind = element.trace_on_reason == TRACE_ON_OVERFLOW ? trace_lost : trace_off});
      break;
    case OCSD_GEN_TRC_ELEM_NO_SYNC: {
      const bool is_loss = element.unsync_eot_info == UNSYNC_OVERFLOW || element.unsync_eot_info == UNSYNC_BAD_PACKET;
      listener.on_run(unit, {.kind = is_loss ? trace_lost : trace_off});
      break;
    }
    case OCSD_GEN_TRC_ELEM_EO_TRACE: listener.on_run(unit, {.kind = trace_off}); break;
    case OCSD_GEN_TRC_ELEM_TIMESTAMP: listener.on_timestamp(unit, element.timestamp); break;
    default: break;
  }
}

class OpenCsdDecoder final : public EtmDecoder {
 public:
  OpenCsdDecoder(std::vector<TraceUnit> units, bool is_framed, Listener& listener);

  [[nodiscard]] const std::vector<TraceUnit>& units() const override { return units_; }
  void reset() override;
  bool decode(Bytes bytes) override;
  void finish() override { run(OCSD_OP_EOT); }

 private:
  static ocsd_datapath_resp_t deliver(const void* self, ocsd_trc_index_t index, std::uint8_t id,
                                      const ocsd_generic_trace_elem* element);
  static std::uint32_t read_memory(const void* self, ocsd_vaddr_t address, ocsd_mem_space_acc_t space, std::uint8_t id,
                                   std::uint32_t size, std::uint8_t* buffer);
  void add_decoder(const TraceUnit& unit);
  ocsd_datapath_resp_t run(ocsd_datapath_op_t operation, Bytes bytes = {}, std::uint32_t* consumed = nullptr);
  [[nodiscard]] const TraceUnit* unit_with_id(std::uint8_t id) const {
    return is_framed_ ? by_id_[id % by_id_.size()] : &units_.front();
  }

  std::vector<TraceUnit> units_;
  bool is_framed_;
  Listener& listener_;
  std::array<const TraceUnit*, 128> by_id_{};
  std::unique_ptr<void, void (*)(void*)> tree_;
  ocsd_trc_index_t position_ = 0;
  mutable std::exception_ptr failure_;  ///< Of the listener. It must not pass through OpenCSD.
};

OpenCsdDecoder::OpenCsdDecoder(std::vector<TraceUnit> units, bool is_framed, Listener& listener)
    : units_(std::move(units)),
      is_framed_(is_framed),
      listener_(listener),
      tree_(create_tree(is_framed), destroy_tree) {
  if (!tree_) throw Error("OpenCSD cannot make a decoder");
  for (TraceUnit& unit : units_) {
    if (!is_framed_ && !OCSD_IS_VALID_CS_SRC_ID(unit.trace_id)) unit.trace_id = 1;  // without frames it is never used
    if (OCSD_IS_VALID_CS_SRC_ID(unit.trace_id) && by_id_[unit.trace_id] == nullptr) add_decoder(unit);
  }
  OpenCsd::get().ocsd_dt_set_gen_elem_outfn(tree_.get(), deliver, this);
  OpenCsd::get().ocsd_dt_add_callback_trcid_mem_acc(tree_.get(), 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_memory, this);
}

void OpenCsdDecoder::add_decoder(const TraceUnit& unit) {
  check_version_for(unit);
  const auto etm = configuration_of<ocsd_etmv4_cfg>(unit);
  auto ete = configuration_of<ocsd_ete_cfg>(unit);
  ete.reg_devarch = unit.device_architecture;
  unsigned char id = 0;
  const ocsd_err_t result = unit.is_ete
                                ? OpenCsd::get().ocsd_dt_create_decoder(tree_.get(), OCSD_BUILTIN_DCD_ETE,
                                                                        OCSD_CREATE_FLG_FULL_DECODER, &ete, &id)
                                : OpenCsd::get().ocsd_dt_create_decoder(tree_.get(), OCSD_BUILTIN_DCD_ETMV4I,
                                                                        OCSD_CREATE_FLG_FULL_DECODER, &etm, &id);
  if (result != OCSD_OK)
    throw Error(fmt::format("OpenCSD does not support the configuration of CPU {} (error {})", unit.cpu,
                            static_cast<int>(result)));
  by_id_[unit.trace_id] = &unit;
}

ocsd_datapath_resp_t OpenCsdDecoder::deliver(const void* self, ocsd_trc_index_t /*index*/, std::uint8_t id,
                                             const ocsd_generic_trace_elem* element) {
  const auto& decoder = *static_cast<const OpenCsdDecoder*>(self);
  try {
    if (const TraceUnit* unit = decoder.unit_with_id(id)) tell(decoder.listener_, *unit, *element);
    return OCSD_RESP_CONT;
  } catch (...) {
    decoder.failure_ = std::current_exception();
    return OCSD_RESP_FATAL_SYS_ERR;
  }
}

std::uint32_t OpenCsdDecoder::read_memory(const void* self, ocsd_vaddr_t address, ocsd_mem_space_acc_t /*space*/,
                                          std::uint8_t id, std::uint32_t size, std::uint8_t* buffer) {
  const auto& decoder = *static_cast<const OpenCsdDecoder*>(self);
  try {
    const TraceUnit* unit = decoder.unit_with_id(id);
    const Bytes code = unit == nullptr ? Bytes() : clamped(decoder.listener_.code_at(*unit, address), 0, size);
    std::ranges::copy(code, reinterpret_cast<std::byte*>(buffer));
    if (!code.empty() && unit->is_ete && address % 4 == 0 && decoder.listener_.is_aarch64_code(*unit, address)) {
      for (std::size_t at = 0; at + 4 <= code.size(); at += 4)
        boost::endian::store_little_u32(buffer + at, older_equivalent(boost::endian::load_little_u32(buffer + at)));
    }
    // OpenCSD reads four bytes for each instruction, also for a Thumb one of two at the very end.
    const std::size_t padding = !code.empty() && code.size() + 2 <= size ? 2 : 0;
    std::fill_n(buffer + code.size(), padding, 0);
    return static_cast<std::uint32_t>(code.size() + padding);
  } catch (...) {
    decoder.failure_ = std::current_exception();
    return 0;
  }
}

ocsd_datapath_resp_t OpenCsdDecoder::run(ocsd_datapath_op_t operation, Bytes bytes, std::uint32_t* consumed) {
  const ocsd_datapath_resp_t response =
      OpenCsd::get().ocsd_dt_process_data(tree_.get(), operation, position_, static_cast<std::uint32_t>(bytes.size()),
                                          reinterpret_cast<const std::uint8_t*>(bytes.data()), consumed);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return response;
}

void OpenCsdDecoder::reset() {
  position_ = 0;
  run(OCSD_OP_RESET);
}

bool OpenCsdDecoder::decode(Bytes bytes) {
  bool is_sound = true;
  while (!bytes.empty()) {
    std::uint32_t consumed = 0;
    if (OCSD_DATA_RESP_IS_FATAL(run(OCSD_OP_DATA, bytes, &consumed)) || consumed == 0) {
      is_sound = false;
      run(OCSD_OP_RESET);
      consumed = static_cast<std::uint32_t>(align_up(std::max(consumed, 1U), is_framed_ ? 16 : 1));
    }
    position_ += consumed;
    bytes = clamped(bytes, consumed);
  }
  return is_sound;
}

}  // namespace

void EtmDecoder::require() { OpenCsd::get(); }

std::unique_ptr<EtmDecoder> EtmDecoder::create(std::vector<TraceUnit> units, bool is_framed, Listener& listener) {
  return std::make_unique<OpenCsdDecoder>(std::move(units), is_framed, listener);
}

#else

void EtmDecoder::require() { throw MissingPart(parts::kCoreSight); }

std::unique_ptr<EtmDecoder> EtmDecoder::create(std::vector<TraceUnit>, bool, Listener&) {
  throw MissingPart(parts::kCoreSight);
}

#endif

}  // namespace perfsym::core
