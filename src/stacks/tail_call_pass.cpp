#include "stacks/stack_pass.h"

namespace perfsym::core {
namespace {

class TailCallPass : public StackPass {
 public:
  TailCallPass(TailCallPaths& paths, SiteCache& sites) : paths_(paths), sites_(sites) {}

  void apply(const StackedSample& sample, Stack& stack) override {
    // A chain may skip a caller, and then a jump would be taken to explain that.
    if (!sample.event->has_stack_dumps()) return;
    const Symbol* below = nullptr;
    for (std::size_t index = 0; index < stack.frames.size(); ++index) {
      const Site site = site_of(stack.frames[index]);
      if (site.called != below && site.called != nullptr && below != nullptr && stack.frames[index].is_return_address)
          [[unlikely]] {
        index += insert_before(index, *site.called, *below, stack, sample.view->user);
      }
      below = site.function;
    }
  }

 private:
  /// Functions go by their symbols, so that nearly all frames cost one comparison.
  struct Site {
    const Symbol* function = nullptr;
    const Symbol* called = nullptr;  ///< By the direct call there, if there is one.
    bool is_known = false;
  };

  Site site_of(const StackFrame& frame) {
    return frame.location_id < sites_by_id_.size() && sites_by_id_[frame.location_id].is_known
               ? sites_by_id_[frame.location_id]
               : learn(frame);
  }

  Site learn(const StackFrame& frame) {
    constexpr std::uint64_t kLongestDirectCall = 5;
    Site site{.is_known = true};
    const Image* image = frame.location->image;
    if (const auto address =
            image != nullptr && image->kind() == Image::Kind::file ? frame.location->address() : std::nullopt) {
      site.function = image->symbol_at(*address);
      const Architecture* architecture = site.function == nullptr ? nullptr : architecture_of_elf(image->machine());
      const ElfAddress end = *address + 1;
      const auto call =
          architecture == nullptr
              ? std::nullopt
              : architecture->call_at_end(clamped(image->code_at(end - kLongestDirectCall), 0, kLongestDirectCall));
      if (call && call->distance) site.called = image->symbol_at(end + *call->distance);
    }
    if (frame.location_id >= sites_by_id_.size()) sites_by_id_.resize(frame.location_id + frame.location_id / 4 + 1);
    return sites_by_id_[frame.location_id] = site;
  }

  /// Returns how many frames it has put before the one at `index`.
  [[gnu::noinline]] std::size_t insert_before(std::size_t index, const Symbol& called, const Symbol& reached,
                                              Stack& stack, const AddressSpace& space) {
    const StackFrame caller = stack.frames[index];
    const StackFrame callee = stack.frames[index - 1];
    const std::vector<TailCallPaths::Place>*& path = known_paths_[{&called, &reached}];
    if (path == nullptr)
      path = &paths_.between({caller.location->image, called.start}, {callee.location->image, reached.start});
    if (path->empty()) return 0;

    Stack added;
    for (const auto& [image, address] : *path) {
      const StackFrame& near = image == caller.location->image ? caller : callee;
      const RuntimeAddress ip = near.lookup_address() + (address - near.location->address().value_or(address));
      sites_.add_frame(added, space, false, ip, true, FoundBy::tail_call);
      if (added.frames.back().location->image != image) return 0;
    }
    // They have no room on the stack. For stitching, each lies a byte below the next.
    std::vector<std::uint64_t>& pointers = stack.stack_pointers;
    if (const std::size_t outer = stack.frames.size() - index; outer <= pointers.size()) {
      auto at = pointers.end() - static_cast<std::ptrdiff_t>(outer);
      for (std::size_t count = 0; count < path->size(); ++count) at = pointers.insert(at, *at - 1);
    }
    stack.frames.insert(stack.frames.begin() + static_cast<std::ptrdiff_t>(index), added.frames.begin(),
                        added.frames.end());
    return path->size();
  }

  TailCallPaths& paths_;
  SiteCache& sites_;
  std::vector<Site> sites_by_id_;
  HashMap<std::pair<const Symbol*, const Symbol*>, const std::vector<TailCallPaths::Place>*> known_paths_;
};

}  // namespace

std::unique_ptr<StackPass> add_tail_calls(TailCallPaths& paths, SiteCache& sites) {
  return std::make_unique<TailCallPass>(paths, sites);
}

}  // namespace perfsym::core
