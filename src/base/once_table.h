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

  struct Page {
    std::array<Slot, 256> slots;
  };
  struct PageOwner {
    ~PageOwner() { delete page.load(); }
    std::atomic<Page*> page{nullptr};
  };

  template <class Made, class Make>
  static Made* made_once(std::atomic<Made*>& place, Make make) {
    Made* known = place.load(std::memory_order_acquire);
    if (known == nullptr) [[unlikely]] {
      auto fresh = make();
      if (place.compare_exchange_strong(known, fresh.get())) known = fresh.release();
    }
    return known;
  }

  // Each block lists twice as many pages as the one before, so the table never moves and a small run stays small.
  Slot& slot_of(std::uint32_t id) {
    const std::uint32_t position = (id >> 8U) + 1;
    const std::uint32_t size = std::bit_floor(position);
    PageOwner* block = made_once(blocks_[std::countr_zero(size)], [&] { return std::make_unique<PageOwner[]>(size); });
    return made_once(block[position - size].page, [] { return std::make_unique<Page>(); })->slots[id & 255U];
  }

  std::array<std::atomic<PageOwner*>, 25> blocks_{};
};

}  // namespace perfsym::core
