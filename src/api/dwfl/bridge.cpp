#include <gelf.h>
#include <perfsym/dwfl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

namespace {

/// One file at one bias.
struct Load {
  std::shared_ptr<perfsym_space> owner;  ///< Keeps the bytes.
  const void* bytes = nullptr;
  std::size_t size = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  Dwfl_Module* module = nullptr;
};
using Loads = std::map<std::tuple<std::string, std::uint64_t, const void*>, Load>;  // by file, bias and bytes

/// libelf writes to an image whose sections it inflates, so it gets a copy.
int open_module_file(Dwfl_Module* /*module*/, void** user_data, const char* name, Dwarf_Addr /*base*/, char** file_name,
                     Elf** /*elf*/) {
  const auto* load = static_cast<const Load*>(*user_data);
  if (load == nullptr) return -1;
  const int copy = memfd_create("module", MFD_CLOEXEC);
  for (std::size_t done = 0; copy >= 0 && done < load->size;) {
    const ssize_t written = write(copy, static_cast<const char*>(load->bytes) + done, load->size - done);
    if (written <= 0) return close(copy), -1;
    done += static_cast<std::size_t>(written);
  }
  if (copy >= 0) *file_name = strdup(name);
  return copy;
}

const Dwfl_Callbacks kCallbacks{.find_elf = open_module_file, .find_debuginfo = dwfl_standard_find_debuginfo};

/// libdwfl takes a module's start minus this for its bias.
std::uint64_t aligned_first_address(const Load& load) {
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(
      elf_memory(static_cast<char*>(const_cast<void*>(load.bytes)), load.size), elf_end);
  GElf_Phdr header{};
  for (int index = 0; gelf_getphdr(elf.get(), index, &header) != nullptr; ++index) {
    if (header.p_type == PT_LOAD) return header.p_vaddr & -header.p_align;
  }
  return 0;
}

struct Piece {
  std::uint64_t start;
  std::uint64_t end;
  Dwfl_Module* module;
};

}  // namespace

struct perfsym_dwfl {
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session{dwfl_begin(&kCallbacks), dwfl_end};
  Loads loads;
  std::vector<Piece> pieces;
  std::vector<Piece> conflicts;
};

namespace {

using Mappings = std::map<Loads::key_type, std::vector<const perfsym_mapping*>>;

void report_modules(perfsym_dwfl& bridge, const std::shared_ptr<perfsym_space>& space, const Mappings& mapped) {
  Loads loads;
  Dwfl* session = bridge.session.get();
  const auto report = [&](const std::string& name, Load& load) {
    void** user_data = nullptr;
    load.module = dwfl_report_module(session, name.c_str(), load.start, load.end);
    if (dwfl_module_info(load.module, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) != nullptr)
      *user_data = &load;
  };
  // libdwfl keeps a module of the same name and extent, so those of replaced files must go before the new ones come.
  dwfl_report_begin(session);
  for (const auto& [key, mappings] : mapped) {
    if (std::ranges::none_of(mappings, &perfsym_mapping::has_code)) continue;
    Load& load = loads[key] = {.owner = space, .end = mappings.back()->start + mappings.back()->length};
    perfsym_space_file(space.get(), mappings.front()->start, &load.bytes, &load.size);
    load.start = std::get<1>(key) + aligned_first_address(load);
    if (bridge.loads.contains(key)) report(std::get<0>(key), load);
  }
  dwfl_report_end(session, nullptr, nullptr);
  dwfl_report_begin_add(session);
  bridge.pieces.clear();
  for (auto& [key, load] : loads) {
    if (load.module == nullptr) report(std::get<0>(key), load);
    for (const perfsym_mapping* mapping : mapped.at(key))
      bridge.pieces.push_back({mapping->start, mapping->start + mapping->length, load.module});
  }
  dwfl_report_end(session, nullptr, nullptr);
  bridge.loads = std::move(loads);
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
  perfsym_space* copy = nullptr;
  if (const perfsym_status status = perfsym_space_copy(space, &copy); status != PERFSYM_OK) return status;
  const std::shared_ptr<perfsym_space> kept(copy, perfsym_space_free);
  Mappings mapped;
  for (std::size_t index = 0;; ++index) {
    const perfsym_mapping* mapping = nullptr;
    if (const perfsym_status status = perfsym_space_mapping(space, index, &mapping); status != PERFSYM_OK)
      return status;
    if (mapping == nullptr) break;
    const void* bytes = nullptr;
    std::size_t size = 0;
    if (mapping->has_bias != 0 && perfsym_space_file(space, mapping->start, &bytes, &size) == PERFSYM_OK)
      mapped[{mapping->file, mapping->bias, bytes}].push_back(mapping);
  }
  report_modules(*bridge, kept, mapped);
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
