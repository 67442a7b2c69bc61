#include <fcntl.h>
#include <gelf.h>
#include <perfsym/dwfl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace {

int open_module_file(Dwfl_Module* /*module*/, void** /*user_data*/, const char* name, Dwarf_Addr /*base*/,
                     char** file_name, Elf** /*elf*/) {
  *file_name = strdup(name);
  return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

const Dwfl_Callbacks kCallbacks{.find_elf = open_module_file, .find_debuginfo = dwfl_standard_find_debuginfo};

/// libdwfl takes a module's start minus this for its bias.
std::optional<std::uint64_t> aligned_first_address(const char* path) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return std::nullopt;
  Elf* elf = elf_begin(descriptor, ELF_C_READ, nullptr);
  std::optional<std::uint64_t> address;
  GElf_Phdr header{};
  for (int index = 0; !address && gelf_getphdr(elf, index, &header) != nullptr; ++index) {
    if (header.p_type == PT_LOAD) address = header.p_vaddr & -header.p_align;
  }
  elf_end(elf);
  close(descriptor);
  return address;
}

struct Piece {
  std::uint64_t start;
  std::uint64_t end;
  Dwfl_Module* module;
};

}  // namespace

struct perfsym_dwfl {
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session{dwfl_begin(&kCallbacks), dwfl_end};
  std::vector<Piece> pieces;
  std::vector<Piece> conflicts;
};

namespace {

using Loads = std::map<std::pair<std::string, std::uint64_t>, std::vector<const perfsym_mapping*>>;  // by file and bias

void report_modules(perfsym_dwfl& bridge, const Loads& loads) {
  bridge.pieces.clear();
  dwfl_report_begin(bridge.session.get());
  for (const auto& [load, mappings] : loads) {
    const auto& [file, bias] = load;
    const auto first =
        std::ranges::any_of(mappings, &perfsym_mapping::has_code) ? aligned_first_address(file.c_str()) : std::nullopt;
    if (!first) continue;
    Dwfl_Module* module = dwfl_report_module(bridge.session.get(), file.c_str(), bias + *first,
                                             mappings.back()->start + mappings.back()->length);
    for (const perfsym_mapping* mapping : mappings)
      bridge.pieces.push_back({mapping->start, mapping->start + mapping->length, module});
  }
  dwfl_report_end(bridge.session.get(), nullptr, nullptr);
  std::ranges::sort(bridge.pieces, {}, &Piece::start);
}

/// libdwfl's answer can change only at the ends of modules.
void find_conflicts(perfsym_dwfl& bridge) {
  std::vector<std::uint64_t> edges;
  for (const Piece& piece : bridge.pieces) {
    Dwarf_Addr low = 0;
    Dwarf_Addr high = 0;
    dwfl_module_info(piece.module, nullptr, &low, &high, nullptr, nullptr, nullptr, nullptr);
    edges.insert(edges.end(), {low, high, high + 1, piece.end});
  }
  std::ranges::sort(edges);
  bridge.conflicts.clear();
  for (const Piece& piece : bridge.pieces) {
    for (std::uint64_t at = piece.start, next = 0; at < piece.end; at = next) {
      next = *std::ranges::upper_bound(edges, at);
      if (dwfl_addrmodule(bridge.session.get(), at) == piece.module) continue;
      if (bridge.conflicts.empty() || bridge.conflicts.back().end != at)
        bridge.conflicts.push_back({at, next, piece.module});
      bridge.conflicts.back().end = next;
    }
  }
}

}  // namespace

perfsym_status perfsym_dwfl_new(perfsym_dwfl** bridge) {
  if (bridge == nullptr) return PERFSYM_ERROR_ARGUMENT;
  std::unique_ptr<perfsym_dwfl> made(new (std::nothrow) perfsym_dwfl);
  *bridge = made && made->session ? made.release() : nullptr;
  return *bridge == nullptr ? PERFSYM_ERROR_MEMORY : PERFSYM_OK;
}

perfsym_status perfsym_dwfl_update(perfsym_dwfl* bridge, const perfsym_space* space) try {
  if (bridge == nullptr) return PERFSYM_ERROR_ARGUMENT;
  Loads loads;
  for (std::size_t index = 0;; ++index) {
    const perfsym_mapping* mapping = nullptr;
    if (const perfsym_status status = perfsym_space_mapping(space, index, &mapping); status != PERFSYM_OK)
      return status;
    if (mapping == nullptr) break;
    if (mapping->has_bias != 0) loads[{mapping->file, mapping->bias}].push_back(mapping);
  }
  report_modules(*bridge, loads);
  find_conflicts(*bridge);
  return PERFSYM_OK;
} catch (const std::bad_alloc&) {
  return PERFSYM_ERROR_MEMORY;
}

Dwfl* perfsym_dwfl_session(const perfsym_dwfl* bridge) { return bridge == nullptr ? nullptr : bridge->session.get(); }

Dwfl_Module* perfsym_dwfl_module(const perfsym_dwfl* bridge, std::uint64_t address) {
  if (bridge == nullptr) return nullptr;
  const auto after = std::ranges::upper_bound(bridge->pieces, address, {}, &Piece::start);
  return after != bridge->pieces.begin() && address < after[-1].end ? after[-1].module : nullptr;
}

int perfsym_dwfl_conflict(const perfsym_dwfl* bridge, std::size_t index, std::uint64_t* start, std::uint64_t* end) {
  if (bridge == nullptr || index >= bridge->conflicts.size()) return 0;
  if (start != nullptr) *start = bridge->conflicts[index].start;
  if (end != nullptr) *end = bridge->conflicts[index].end;
  return 1;
}

void perfsym_dwfl_free(perfsym_dwfl* bridge) { delete bridge; }
