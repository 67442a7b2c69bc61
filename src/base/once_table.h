#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <thread>

namespace perfsym::core {

/// Values for dense ids, computed on demand and shared between threads. Reading takes no lock, and references stay
/// valid. Two threads may compute the same value at once, so computing must be free of effects; one result is kept.
template <class T>
class OnceTable {
 public:
  OnceTable() = default;
  OnceTable(const OnceTable&) = delete;
  OnceTable& operator=(const OnceTable&) = delete;
  ~OnceTable() {
    for (auto& block : blocks_) delete[] block.load();
  }

  template <class Compute>
  const T& get(std::uint32_t id, Compute compute) {
    Slot& slot = slot_of(id);
    if (slot.state.load(std::memory_order_acquire) != State::ready) [[unlikely]] {
      fill(slot, compute());
    }
    return slot.value;
  }

 private:
  enum class State : std::uint8_t { empty, filling, ready };
  struct Slot {
    std::atomic<State> state{State::empty};
    T value{};
  };

  static void fill(Slot& slot, T value) {
    State expected = State::empty;
    if (slot.state.compare_exchange_strong(expected, State::filling)) {
      slot.value = std::move(value);
      slot.state.store(State::ready, std::memory_order_release);
    }
    while (slot.state.load(std::memory_order_acquire) != State::ready) std::this_thread::yield();
  }

  // Each block is twice as large as the one before, so the table never moves and a small run stays small.
  Slot& slot_of(std::uint32_t id) {
    const std::uint64_t position = std::uint64_t{id} + kFirstBlockSize;
    const std::uint64_t size = std::bit_floor(position);
    std::atomic<Slot*>& block = blocks_[std::countr_zero(size)];
    Slot* slots = block.load(std::memory_order_acquire);
    if (slots == nullptr) [[unlikely]] {
      auto fresh = std::make_unique<Slot[]>(size);
      if (block.compare_exchange_strong(slots, fresh.get())) slots = fresh.release();
    }
    return slots[position - size];
  }

  static constexpr std::uint64_t kFirstBlockSize = 256;
  std::array<std::atomic<Slot*>, 33> blocks_{};
};

}  // namespace perfsym::core
