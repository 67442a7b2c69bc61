#include "machine/change.h"

namespace perfsym::core {

void ChangeLog::apply(Change change, AddressSpace& space, const AddressSpace& inherited) {
  change.number = change.mapping.origin = ++count_;
  if (!observers_.empty()) change.before = space;
  switch (change.kind) {
    case Change::Kind::mmap: space.map(change.mapping); break;
    case Change::Kind::fork:
    case Change::Kind::exec: space = inherited; break;
    case Change::Kind::code_placed: space.place_code(change.mapping); break;
    case Change::Kind::code_removed: space.remove_code(change.mapping.start, change.mapping.end); break;
  }
  if (!observers_.empty()) change.after = space;
  for (const auto& observer : observers_) observer(change);
}

}  // namespace perfsym::core
