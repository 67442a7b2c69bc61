#include "query/delays.h"

#include <utility>

namespace perfsym::core {
namespace {

class DelayRanker {
 public:
  DelayRanker(Profile& profile, const FrameGroups& groups, std::size_t longest)
      : profile_(profile), groups_(groups), longest_(longest) {}

  /// `describe(root, innermost group)` gives an empty delay with the names that tell it from others.
  template <class Describe>
  std::vector<Delay> run(Describe describe) {
    Entry* last = nullptr;
    std::uint64_t last_time = 0;
    for (std::vector<Profile::Sample>& piece : profile_.timeline) {
      for (const Profile::Sample& timed : std::exchange(piece, {})) {
        Known& known = known_of(timed);
        const ThreadState state = known.root->state;
        if (ends_wait(state)) {
          if (last != nullptr && last_time == timed.time) add(last->wakers[known.waker].until_running, timed.period);
          continue;
        }
        if (known.entry == nullptr) {
          Delay delay = describe(*known.root, known.innermost);
          known.entry =
              &entries_.try_emplace({delay.name, delay.binary, delay.state, delay.kind}, Entry{delay}).first->second;
        }
        last = known.entry;
        last_time = timed.time;
        add_case(last->delay, timed, known);
      }
    }
    return ranked();
  }

 private:
  using WakerKey = std::pair<bool, CallPath>;
  struct Entry {
    Delay delay;
    std::map<const WakerKey*, Delay::Waker> wakers;
  };
  /// What is the same for all samples with one stack.
  struct Known {
    const Profile::Root* root = nullptr;
    const FrameGroup* innermost = nullptr;
    CallPath path;
    Entry* entry = nullptr;
    const WakerKey* waker = nullptr;
  };

  Known& known_of(const Profile::Sample& timed) {
    const auto [found, is_new] = known_.try_emplace({timed.caller, timed.place});
    Known& known = found->second;
    if (!is_new) return known;
    const Profile::Root& root = profile_.stack_of(timed, places_);
    groups_.of(root, places_, frames_);
    known = {&root, &groups_.all()[frames_.front()], {root.comm, root.tid}};
    for (const GroupId frame : frames_) known.path.functions.emplace_back(groups_.all()[frame].title);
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
    std::ranges::stable_sort(delays, std::greater(), [](const Delay& delay) { return delay.durations.total; });
    return delays;
  }

  static constexpr std::size_t kInterruptFrames = 6;

  Profile& profile_;
  const FrameGroups& groups_;
  std::size_t longest_;
  std::map<std::tuple<std::string_view, std::string_view, ThreadState, std::string_view>, Entry> entries_;
  std::set<WakerKey> waker_keys_;
  HashMap<std::pair<NodeId, PlaceId>, Known> known_;
  std::vector<PlaceId> places_;
  std::vector<GroupId> frames_;
};

}  // namespace

std::vector<Delay> gather_delays(Profile& profile, bool are_waits, std::size_t longest) {
  const FrameGroups groups(profile, {});
  return DelayRanker(profile, groups, longest).run([&](const Profile::Root& root, const FrameGroup* function) {
    if (!are_waits) return Delay{profile.events[root.event].name};
    const auto* kind = std::get_if<std::string_view>(&root.tag.values.front());
    return Delay{function->title, function->binary, root.state, kind == nullptr ? "" : *kind};
  });
}

}  // namespace perfsym::core
