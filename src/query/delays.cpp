#include "query/delays.h"

#include <utility>

#include "query/blame.h"

namespace perfsym::core {
namespace {

class DelayRanker {
 public:
  DelayRanker(Profile& profile, const FrameGroups& groups, std::size_t longest)
      : profile_(profile), groups_(groups), longest_(longest) {}

  /// `describe(root, innermost group)` gives an empty delay with the names that tell it from others.
  template <class Describe>
  Delays run(Describe describe, bool are_waits) {
    Entry* last = nullptr;
    const Profile::Root* waiter = nullptr;
    std::uint64_t last_time = 0;
    for (std::vector<Profile::Sample>& piece : profile_.timeline) {
      for (const Profile::Sample& timed : std::exchange(piece, {})) {
        Known& known = known_of(timed);
        const ThreadState state = known.root->state;
        if (ends_wait(state)) {
          if (last == nullptr || last_time != timed.time) continue;
          add(last->wakers[known.waker].until_running, timed.period);
          // A client that takes its time is no cause that the program could mend.
          if (state == ThreadState::waker && (known.root->pid == waiter->pid || known.root->comm == waiter->comm))
            blame_.set_waker(known.root->tid);
          continue;
        }
        if (are_waits && state == ThreadState::running) {
          blame_.add_sample(known.root->tid, timed.time, timed.period, known.number);
          continue;
        }
        if (are_waits) blame_.add_wait(known.root->tid, {timed.time, timed.time + timed.period, known.number});
        waiter = known.root;
        if (known.entry == nullptr) {
          Delay delay = describe(*known.root, known.innermost);
          known.entry =
              &entries_.try_emplace({delay.name, delay.binary, delay.state, delay.kind}, Entry{delay}).first->second;
        }
        last = known.entry;
        known.total += timed.period;
        last_time = timed.time;
        add_case(last->delay, timed, known);
        if (!are_waits && state == ThreadState::sleeping) ++last->delay.unfinished;
      }
    }
    if (are_waits) find_idle_waits();
    std::vector<Cause> found = causes();
    return {ranked(), std::move(found)};
  }

 private:
  using WakerKey = std::pair<bool, CallPath>;
  struct Entry {
    Delay delay;
    std::map<const WakerKey*, Delay::Waker> wakers;
    std::uint64_t idle_total = 0;
  };
  /// What is the same for all samples with one stack.
  struct Known {
    const Profile::Root* root = nullptr;
    const FrameGroup* innermost = nullptr;
    CallPath path;
    Entry* entry = nullptr;
    const WakerKey* waker = nullptr;
    std::uint32_t number = 0;
    std::uint64_t total = 0;
    bool is_idle = false;
    std::string_view own_function;  ///< The innermost outside the kernel and the C library.
  };

  Known& known_of(const Profile::Sample& timed) {
    const auto [found, is_new] = known_.try_emplace({timed.caller, timed.place}, stacks_.size());
    if (!is_new) return stacks_[found->second];
    Known& known = stacks_.emplace_back();
    const Profile::Root& root = profile_.stack_of(timed, places_);
    groups_.of(root, places_, frames_);
    known = {&root, &groups_.all()[frames_.front()], {root.comm, root.tid}};
    for (const GroupId frame : frames_) known.path.functions.emplace_back(groups_.all()[frame].title);
    known.number = static_cast<std::uint32_t>(found->second);
    const auto own = std::ranges::find_if(places_, [&](PlaceId place) {
      return !profile_.binary_of(place).is_in_kernel && !profile_.binary_of(place).identity.starts_with("libc.so") &&
             !profile_.binary_of(place).identity.starts_with("[vdso");
    });
    known.own_function = own == places_.end() ? known.innermost->title : groups_.all()[groups_.of(*own).front()].title;
    // A waker or a system call is of interest as the program's code, and an interrupt only as the kernel's.
    const bool is_interrupt = root.state == ThreadState::interrupt;
    const bool is_probe = profile_.events[root.event].name.find(':') != std::string::npos;
    std::size_t in_kernel = 0;
    for (const PlaceId place : places_)
      in_kernel += profile_.binary_of(place).is_in_kernel ? groups_.of(place).size() : 0;
    std::vector<std::string_view>& functions = known.path.functions;
    if (is_interrupt) {
      functions.resize(std::min(in_kernel, kInterruptFrames));
    } else if (!is_probe && !is_waiting(root.state) && in_kernel < functions.size()) {
      functions.erase(functions.begin(), functions.begin() + static_cast<std::ptrdiff_t>(in_kernel));
    }
    if (!ends_wait(root.state)) return known;
    known.waker =
        &*waker_keys_.insert({is_interrupt, is_interrupt ? CallPath{.functions = functions} : known.path}).first;
    return known;
  }

  void find_idle_waits() {
    for (Known& known : stacks_) {
      if (known.entry == nullptr) continue;
      Delay& delay = known.entry->delay;
      const std::int32_t tid = known.root->tid;
      known.is_idle = is_one_of(delay.state, ThreadState::sleeping, ThreadState::runnable) &&
                      !is_one_of(delay.kind, "lock", "disk", "page fault") && blame_.is_idle(tid) &&
                      (delay.kind != "semaphore" || blame_.is_parked(tid));
      if (known.is_idle) known.entry->idle_total += known.total;
      // A busy thread may pass through the same function for a moment.
      delay.is_idle = known.entry->idle_total > delay.durations.total / 20 * 19;
    }
  }

  static void add(Durations& durations, std::uint64_t length) {
    durations.lengths.push_back(length);
    durations.total += length;
  }

  void add_case(Delay& delay, const Profile::Sample& timed, const Known& known) const {
    if (known.root->state == ThreadState::unknown && timed.period == 0) {
      ++delay.untimed;
      return;
    }
    add(delay.durations, timed.period);
    const auto place =
        std::ranges::find_if(delay.longest, [&](const Delay::Case& other) { return other.length < timed.period; });
    if (static_cast<std::size_t>(place - delay.longest.begin()) >= longest_) return;
    delay.longest.insert(place, {timed.period, timed.time, known.path});
    delay.longest.resize(std::min(delay.longest.size(), longest_));
  }

  [[nodiscard]] std::vector<Cause> causes() const {
    const std::vector<std::uint64_t> caused =
        blame_.caused(stacks_.size(), [&](std::uint32_t stack) { return !stacks_[stack].is_idle; });
    std::map<std::pair<ThreadState, CallPath>, std::pair<std::string_view, std::uint64_t>> by_path;
    for (const Known& known : stacks_) {
      if (caused[known.number] == 0) continue;
      auto& [name, sum] = by_path[{known.root->state, {known.path.comm, 0, known.path.functions}}];
      name = known.own_function;
      sum += caused[known.number];
    }
    std::map<std::pair<std::string_view, ThreadState>, std::pair<Cause, std::uint64_t>> by_name;
    for (const auto& [key, found] : by_path) {
      auto& [cause, most] = by_name[{found.first, key.first}];
      cause = {found.first, key.first, cause.caused + found.second, found.second > most ? key.second : cause.path};
      most = std::max(most, found.second);
    }
    std::vector<Cause> all;
    all.reserve(by_name.size());
    for (auto& [name, found] : by_name) all.push_back(std::move(found.first));
    std::ranges::stable_sort(all, std::greater(), &Cause::caused);
    return all;
  }

  std::vector<Delay> ranked() {
    std::vector<Delay> delays;
    for (auto& [names, entry] : entries_) {
      Delay& delay = delays.emplace_back(std::move(entry.delay));
      delay.durations.sort();
      for (auto& [key, waker] : entry.wakers) {
        waker.until_running.sort();
        delay.wakers.push_back({key->second, key->first, std::move(waker.until_running)});
      }
      std::ranges::sort(delay.wakers, {}, [](const Delay::Waker& waker) {
        return std::tuple_cat(std::tuple(~waker.until_running.lengths.size(), waker.is_interrupt),
                              std::tie(waker.path));
      });
    }
    std::ranges::stable_sort(delays, std::greater(),
                             [](const Delay& delay) { return std::pair(!delay.is_idle, delay.durations.total); });
    return delays;
  }

  static constexpr std::size_t kInterruptFrames = 6;

  Profile& profile_;
  const FrameGroups& groups_;
  std::size_t longest_;
  std::map<std::tuple<std::string_view, std::string_view, ThreadState, std::string_view>, Entry> entries_;
  std::set<WakerKey> waker_keys_;
  HashMap<std::pair<NodeId, PlaceId>, std::size_t> known_;
  std::deque<Known> stacks_;
  Blame blame_;
  std::vector<PlaceId> places_;
  std::vector<GroupId> frames_;
};

}  // namespace

Delays gather_delays(Profile& profile, bool are_waits, std::size_t longest) {
  const FrameGroups groups(profile, {});
  return DelayRanker(profile, groups, longest)
      .run(
          [&](const Profile::Root& root, const FrameGroup* function) {
            if (!are_waits) return Delay{profile.events[root.event].name};
            const auto* kind = std::get_if<std::string_view>(&root.tag.values.front());
            return Delay{function->title, function->binary, root.state, kind == nullptr ? "" : *kind};
          },
          are_waits);
}

}  // namespace perfsym::core
