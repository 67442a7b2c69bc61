#pragma once

#include "address_space/location.h"
#include "unwind/architecture.h"

namespace perfsym::core {

/// Clears the bits that are no part of an address in `space`, such as a signature.
std::uint64_t without_signature(const Architecture& architecture, const AddressSpace& space, std::uint64_t word);

/// The call that would return to `word`, if that is an address in code.
std::optional<Call> call_returning_to(const Architecture& architecture, const AddressSpace& space, std::uint64_t word);

bool is_plt_entry(const AddressSpace& space, RuntimeAddress address);

/// Whether `link`, in the link register of code without unwind rules at `ip`, leads to its caller. Once a function has
/// made a call, that register points into the function itself.
bool leads_to_caller(const Architecture& architecture, const AddressSpace& space, RuntimeAddress ip,
                     std::uint64_t link);

}  // namespace perfsym::core
