#include "trace/etm_decoder.h"

#include <fmt/core.h>

#include <mutex>

#include "base/address.h"
#include "base/error.h"

namespace perfsym::core {
namespace {

/// OpenCSD keeps its trees in global lists without a lock.
std::mutex& opencsd_mutex() {
  static std::mutex mutex;
  return mutex;
}

void* create_tree(bool is_framed) {
  const std::lock_guard lock(opencsd_mutex());
  // The driver marks where a buffer has wrapped with four frame syncs.
  return is_framed ? ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
                                          OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC)
                   : ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
}

void destroy_tree(void* tree) {
  const std::lock_guard lock(opencsd_mutex());
  ocsd_destroy_dcd_tree(tree);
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

}  // namespace

EtmDecoder::EtmDecoder(std::vector<TraceUnit> units, bool is_framed, Listener& listener)
    : units_(std::move(units)),
      is_framed_(is_framed),
      listener_(listener),
      tree_(create_tree(is_framed), destroy_tree) {
  if (!tree_) throw Error("OpenCSD cannot make a decoder");
  for (TraceUnit& unit : units_) {
    if (!is_framed_ && !OCSD_IS_VALID_CS_SRC_ID(unit.trace_id)) unit.trace_id = 1;  // without frames it is never used
    if (OCSD_IS_VALID_CS_SRC_ID(unit.trace_id) && by_id_[unit.trace_id] == nullptr) add_decoder(unit);
  }
  ocsd_dt_set_gen_elem_outfn(tree_.get(), deliver, this);
  ocsd_dt_add_callback_trcid_mem_acc(tree_.get(), 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_memory, this);
}

void EtmDecoder::add_decoder(const TraceUnit& unit) {
  const auto etm = configuration_of<ocsd_etmv4_cfg>(unit);
  auto ete = configuration_of<ocsd_ete_cfg>(unit);
  ete.reg_devarch = unit.device_architecture;
  unsigned char id = 0;
  const ocsd_err_t result =
      unit.is_ete
          ? ocsd_dt_create_decoder(tree_.get(), OCSD_BUILTIN_DCD_ETE, OCSD_CREATE_FLG_FULL_DECODER, &ete, &id)
          : ocsd_dt_create_decoder(tree_.get(), OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_FULL_DECODER, &etm, &id);
  if (result != OCSD_OK)
    throw Error(fmt::format("OpenCSD does not support the configuration of CPU {} (error {})", unit.cpu,
                            static_cast<int>(result)));
  by_id_[unit.trace_id] = &unit;
}

ocsd_datapath_resp_t EtmDecoder::deliver(const void* self, ocsd_trc_index_t /*index*/, std::uint8_t id,
                                         const ocsd_generic_trace_elem* element) {
  const auto& decoder = *static_cast<const EtmDecoder*>(self);
  try {
    if (const TraceUnit* unit = decoder.unit_with_id(id)) decoder.listener_.on_element(*unit, *element);
    return OCSD_RESP_CONT;
  } catch (...) {
    decoder.failure_ = std::current_exception();
    return OCSD_RESP_FATAL_SYS_ERR;
  }
}

std::uint32_t EtmDecoder::read_memory(const void* self, ocsd_vaddr_t address, ocsd_mem_space_acc_t /*space*/,
                                      std::uint8_t id, std::uint32_t size, std::uint8_t* buffer) {
  const auto& decoder = *static_cast<const EtmDecoder*>(self);
  try {
    const TraceUnit* unit = decoder.unit_with_id(id);
    const Bytes code = unit == nullptr ? Bytes() : clamped(decoder.listener_.code_at(*unit, address), 0, size);
    std::ranges::copy(code, reinterpret_cast<std::byte*>(buffer));
    return static_cast<std::uint32_t>(code.size());
  } catch (...) {
    decoder.failure_ = std::current_exception();
    return 0;
  }
}

ocsd_datapath_resp_t EtmDecoder::run(ocsd_datapath_op_t operation, Bytes bytes, std::uint32_t* consumed) {
  const ocsd_datapath_resp_t response =
      ocsd_dt_process_data(tree_.get(), operation, position_, static_cast<std::uint32_t>(bytes.size()),
                           reinterpret_cast<const std::uint8_t*>(bytes.data()), consumed);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return response;
}

void EtmDecoder::reset() {
  position_ = 0;
  run(OCSD_OP_RESET);
}

bool EtmDecoder::decode(Bytes bytes) {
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

void EtmDecoder::finish() { run(OCSD_OP_EOT); }

}  // namespace perfsym::core
