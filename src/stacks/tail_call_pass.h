#pragma once

#include "code/code_knowledge.h"
#include "unwind/site_cache.h"

namespace perfsym::core {

/// Puts back the frames of functions that have jumped away. Each thread has its own.
class TailCallPass {
 public:
  TailCallPass(TailCallPaths& paths, SiteCache& sites) : paths_(paths), sites_(sites) {}

  void complete(Stack& stack, const AddressSpace& space);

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
  Site learn(const StackFrame& frame);
  /// Returns how many frames it has put before the one at `index`.
  std::size_t insert_before(std::size_t index, const Symbol& called, const Symbol& reached, Stack& stack,
                            const AddressSpace& space);

  TailCallPaths& paths_;
  SiteCache& sites_;
  std::vector<Site> sites_by_id_;
  HashMap<std::pair<const Symbol*, const Symbol*>, const std::vector<TailCallPaths::Place>*> known_paths_;
};

}  // namespace perfsym::core
