#pragma once

#include <deque>

#include "base/hash_map.h"
#include "recording/event.h"

namespace perfsym::core {

/// The events of a recording, and which one a record belongs to. References to events stay valid.
class EventTable {
 public:
  Event& add(Event event);
  void add_id(Event& event, std::uint64_t id);
  /// Sets `on_all_cores`, once the events have their names.
  void join_core_kinds();
  /// Records with this id come from inside the guest that the process `machine` runs.
  void assign_to_guest(std::uint64_t id, std::int32_t machine) { guests_[id] = machine; }

  [[nodiscard]] const std::deque<Event>& all() const { return events_; }
  std::deque<Event>& all() { return events_; }
  [[nodiscard]] const Event& at(std::size_t index) const { return only_ != nullptr ? *only_ : events_[index]; }
  [[nodiscard]] Event* with_id(std::uint64_t id) const;

  /// `body` is a kernel record without its header. These throw CorruptInput.
  [[nodiscard]] const Event& of_record(std::uint32_t type, Bytes body) const {
    return only_ != nullptr ? *only_ : search(type, body);
  }
  /// -1 for the host.
  [[nodiscard]] std::int32_t machine_of_record(std::uint32_t type, Bytes body) const {
    return guests_.empty() ? -1 : search_guest(type, body);
  }

 private:
  [[nodiscard]] const Event& search(std::uint32_t type, Bytes body) const;
  [[nodiscard]] std::int32_t search_guest(std::uint32_t type, Bytes body) const;
  [[nodiscard]] std::uint64_t id_of_record(std::uint32_t type, Bytes body) const;

  std::deque<Event> events_;
  std::deque<Event> joined_;
  const Event* only_ = nullptr;  ///< Null unless there is just one.
  HashMap<std::uint64_t, Event*> by_id_;
  HashMap<std::uint64_t, std::int32_t> guests_;
};

}  // namespace perfsym::core
