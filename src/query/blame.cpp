#include "query/blame.h"

#include <algorithm>
#include <tuple>

namespace perfsym::core {

std::uint64_t Blame::Thread::busy() const {
  const std::uint64_t start = std::min(first, samples.empty() ? UINT64_MAX : samples.front().start);
  const std::uint64_t end = std::max(last, samples.empty() ? 0 : samples.back().end);
  return end - std::min(end, start + waited);
}

void Blame::add_wait(std::int32_t tid, const Stretch& wait) {
  // Shorter ones are many, and no sample would show their cause.
  constexpr std::uint64_t kShortest = 20'000;
  Thread& thread = threads_[tid];
  thread.first = std::min(thread.first, wait.start);
  thread.last = std::max(thread.last, wait.end);
  thread.waited += wait.end - wait.start;
  last_ = wait.end - wait.start < kShortest ? nullptr : &thread.waits.emplace_back(wait);
}

bool Blame::is_idle(std::int32_t tid) {
  constexpr std::uint64_t kFactor = 20;
  for (auto other = busiest_ == 0 ? threads_.begin() : threads_.end(); other != threads_.end(); ++other)
    busiest_ = std::max({busiest_, other->second.waited > 0 ? other->second.busy() : 0, std::uint64_t{1}});
  const Thread& thread = threads_[tid];
  return kFactor * thread.busy() < std::min(busiest_, thread.waited);
}

bool Blame::is_parked(std::int32_t tid) const {
  const Thread& thread = threads_.at(tid);
  return std::ranges::any_of(
      thread.waits, [&](const Stretch& wait) { return wait.end - wait.start > (thread.last - thread.first) / 2; });
}

void Blame::charge(const Stretch& wait, unsigned depth, std::vector<std::uint64_t>& caused) const {
  constexpr unsigned kLongestChain = 8;
  const auto waker = threads_.find(wait.waker);
  if (waker == threads_.end()) return;
  const auto& [samples, waits] = std::tie(waker->second.samples, waker->second.waits);
  for (auto sample = std::ranges::lower_bound(samples, wait.start, {}, &Stretch::start);
       sample != samples.end() && sample->start < wait.end; ++sample)
    caused[sample->stack] += sample->end - sample->start;
  for (auto own = std::ranges::upper_bound(waits, wait.start, {}, &Stretch::end);
       own != waits.end() && own->start < wait.end; ++own) {
    const Stretch part{std::max(own->start, wait.start), std::min(own->end, wait.end), own->stack, own->waker};
    if (part.waker != 0 && depth < kLongestChain) {
      charge(part, depth + 1, caused);
    } else {
      caused[part.stack] += part.end - part.start;
    }
  }
}

std::vector<std::uint64_t> Blame::caused(std::size_t stacks, const std::function<bool(std::uint32_t)>& counts) const {
  std::vector<std::uint64_t> caused(stacks);
  for (const auto& [tid, thread] : threads_) {
    for (const Stretch& wait : thread.waits) {
      if (wait.waker != 0 && counts(wait.stack)) charge(wait, 0, caused);
    }
  }
  return caused;
}

}  // namespace perfsym::core
