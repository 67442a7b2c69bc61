#pragma once

#include "options/request.h"
#include "session/collection.h"

namespace perfsym::core {

/// Settles what the request's question leaves open, and what reading for it must find. Throws UsageError.
void prepare_question(Request& request, bool is_for_people);

/// Reads the collection, which was opened for a prepared request. Throws Error.
Answer ask(Collection& collection, const Question& question);

}  // namespace perfsym::core
