#include "machine/change.h"

namespace perfsym::core {

void ChangeLog::apply(Change change, AddressSpace& space, const AddressSpace& inherited) {
  change.number = change.mapping.origin = ++count_;
  if (observer_) change.before = space;
  switch (change.kind) {
    case Change::Kind::mmap: space.map(change.mapping); break;
    case Change::Kind::fork:
    case Change::Kind::exec: space = inherited; break;
    case Change::Kind::code_placed: space.place_code(change.mapping); break;
    case Change::Kind::code_removed: space.remove_code(change.mapping.start, change.mapping.end); break;
  }
  if (observer_) {
    change.after = space;
    observer_(change);
  }
}

}  // namespace perfsym::core
