// Unwinds its own stack on x86-64, from nothing but mappings, registers and stack bytes.

#include <perfsym/perfsym.hpp>
#include <sys/auxv.h>
#include <ucontext.h>

#include <fstream>
#include <iostream>

perfsym::AddressSpace own_mappings() {
  perfsym::AddressSpace space;
  std::ifstream maps("/proc/self/maps");
  std::string word;
  std::string path;
  char dash = 0;
  for (std::uint64_t start = 0, end = 0, offset = 0;
       maps >> std::hex >> start >> dash >> end >> word >> offset >> word >> word && std::getline(maps, path);) {
    if (path.find('/') != std::string::npos) space.map(start, end - start, offset, path.substr(path.find('/')));
  }
  return space;
}

[[gnu::noinline]] void print_callers([[maybe_unused]] const perfsym::AddressSpace& space) {
#ifdef __x86_64__
  ucontext_t context{};
  getcontext(&context);
  const auto value = [&](int name) { return static_cast<std::uint64_t>(context.uc_mcontext.gregs[name]); };
  const std::vector<perfsym::Register> registers{{6, value(REG_RBP)}, {7, value(REG_RSP)}};
  // The program's name lies at the top of the stack.
  const std::span memory(reinterpret_cast<const std::byte*>(value(REG_RSP)), getauxval(AT_EXECFN) - value(REG_RSP));

  const perfsym::Stack stack = space.unwind("x86_64", value(REG_RIP), registers, memory);
  for (const perfsym::Frame& frame : stack.frames) std::cout << (frame.sym.empty() ? frame.reason : frame.sym) << '\n';
  std::cout << "end: " << stack.end << '\n';
#endif
}

int main() try { print_callers(own_mappings()); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
