#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include <array>
#include <exception>
#include <memory>

#include "trace/trace_units.h"

namespace perfsym::core {

/// Turns the bytes of one trace buffer into what was executed, through OpenCSD.
class EtmDecoder {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_element(const TraceUnit& unit, const ocsd_generic_trace_elem& element) = 0;
    /// The instructions from `address` on, or nothing.
    virtual Bytes code_at(const TraceUnit& unit, std::uint64_t address) = 0;
  };

  /// Framed data may mix all of `units`. Other data is from one. Throws Error.
  EtmDecoder(std::vector<TraceUnit> units, bool is_framed, Listener& listener);
  EtmDecoder(const EtmDecoder&) = delete;
  EtmDecoder& operator=(const EtmDecoder&) = delete;

  [[nodiscard]] const std::vector<TraceUnit>& units() const { return units_; }

  /// Forgets all state, as is needed before each piece.
  void reset();
  /// For framed data, the size must be a multiple of 16. False if the data is damaged; the decoder has then been reset.
  bool decode(Bytes bytes);
  void finish();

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
  std::unique_ptr<void, decltype(&ocsd_destroy_dcd_tree)> tree_;
  ocsd_trc_index_t position_ = 0;
  mutable std::exception_ptr failure_;  ///< Of the listener. It must not pass through OpenCSD.
};

}  // namespace perfsym::core
