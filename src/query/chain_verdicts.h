#pragma once

#include "code/code_knowledge.h"
#include "store/profile.h"

namespace perfsym::core {

/// What is wrong with a chain that the kernel recorded by following frame pointers.
struct ChainVerdict {
  const Image* lost_in = nullptr;      ///< The innermost caller without a frame pointer. Words beyond it may be any.
  bool is_cut = false;                 ///< That is not where the thread started.
  const Image* skips_after = nullptr;  ///< The sampled function has no frame, so its caller is missing.
};

/// One for each node, as the end of a stack. Empty if the profile has no such chain.
std::vector<ChainVerdict> judge_chains(const Profile& profile, CodeKnowledge& code);

}  // namespace perfsym::core
