#include "api/library_state.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <map>

#include "address_space/placement.h"
#include "base/text.h"
#include "unwind/unwinder.h"

namespace perfsym::core {
namespace {

/// All texts that reach users are kept with a NUL behind them.
const char* c_text(std::string_view text) { return text.empty() ? "" : text.data(); }

}  // namespace

SessionOptions library_options() { return {.search{.access = FileAccess::read}}; }

void set_option(SessionOptions& options, std::string_view name, const std::string& value) {
  const auto refuse = [&](std::string_view cause) {
    return std::invalid_argument(fmt::format("option {}: '{}' {}", name, value, cause));
  };
  const auto flag = [&] { return value == "0" || value == "1" ? value == "1" : throw refuse("is neither 0 nor 1"); };
  const auto folder = [&] { return is_directory(value) ? value : throw refuse("is not a folder"); };
  const auto count = [&] {
    return parse_decimal(value).value_or(0) > 0 ? parse_decimal(value).value_or(0)
                                                : throw refuse("is not a positive number");
  };
  SearchOptions& search = options.search;
  const std::map<std::string_view, std::function<void()>> setters{
      {"symfs", [&] { search.symfs = folder(); }},
      {"buildid_dir", [&] { search.build_id_folder = value; }},
      {"debug_dir", [&] { search.debug_folders.push_back(folder()); }},
      {"perf_map_dir", [&] { search.perf_map_folder = folder(); }},
      {"kallsyms", [&] { search.host.kallsyms = value; }},
      {"vmlinux", [&] { search.host.vmlinux = value; }},
      {"inlines", [&] { options.symbols.inlines = flag(); }},
      {"lines", [&] { options.symbols.lines = flag(); }},
      {"demangle", [&] { options.symbols.names = flag() ? NameStyle::short_form : NameStyle::as_stored; }},
      {"debuginfod", [&] { search.use_debuginfod = flag(); }},
      {"mmap", [&] { search.access = flag() ? FileAccess::map : FileAccess::read; }},
      {"max_stack", [&] { options.stacks.max_frames = std::min<std::uint64_t>(count(), limits::kStackDepth); }},
  };
  const auto setter = setters.find(name);
  if (setter == setters.end()) throw std::invalid_argument(fmt::format("there is no option {}", name));
  setter->second();
}

LibraryState::LibraryState(const SessionOptions& options, bool opens_recording)
    : max_stack_(options.stacks.max_frames),
      session_(opens_recording ? std::make_unique<Session>(options) : nullptr),
      own_code_(opens_recording ? nullptr : std::make_unique<CodeKnowledge>(options.search, options.symbols)),
      files_(no_metadata_, code().catalog) {}

Mapping LibraryState::make_mapping(std::uint64_t start, std::uint64_t length, std::uint64_t offset,
                                   std::string_view path, std::string_view build_id) {
  if (length == 0 || start + length < start)
    throw std::invalid_argument(fmt::format("{}: a mapping at {:#x} cannot be {:#x} bytes long", path, start, length));
  std::optional<BuildId> id = BuildId::from_hex(build_id);
  if (!id) throw std::invalid_argument(fmt::format("{}: '{}' is not a build id in hexadecimal", path, build_id));
  // A caller who maps the vdso without an id means that of this machine.
  if (path == kVdsoPath && id->empty()) id = running_vdso_build_id();
  const auto held = lock();
  return files_.present_mapping({.start = start,
                                 .length = length,
                                 .offset = offset,
                                 .build_id = *id,
                                 .protection = PROT_READ | PROT_EXEC,
                                 .path = path});
}

Stack LibraryState::unwind(const AddressSpace& space, std::string_view architecture, std::uint64_t ip,
                           std::span<const perfsym_register> registers, Bytes memory) {
  const Architecture* known = architecture_named(architecture, false);
  if (known == nullptr)
    throw std::invalid_argument(
        fmt::format("the architecture '{}' is none of x86_64, i386, aarch64, arm and riscv64", architecture));
  UnwindRequest request{*known, space, {.instruction_pointer = ip}, {0, memory, true}, max_stack_};
  for (const perfsym_register& given : registers) {
    if (given.number < kRegisterCount) request.registers.set(static_cast<unsigned>(given.number), given.value);
    if (given.number == kVectorGranules) request.registers.vector_granules = static_cast<std::uint32_t>(given.value);
  }
  if (!request.registers.has(known->stack_pointer))
    throw std::invalid_argument(fmt::format("the stack pointer, register {}, is missing", known->stack_pointer));
  request.memory.start = request.registers.values[known->stack_pointer];

  std::unique_lock held(caches_mutex_);
  if (idle_caches_.empty()) idle_caches_.push_back(std::make_unique<SiteCache>(code().locations, code().rules));
  std::unique_ptr<SiteCache> cache = std::move(idle_caches_.back());
  idle_caches_.pop_back();
  held.unlock();
  Stack stack;
  core::unwind(request, *cache, stack);
  held.lock();
  idle_caches_.push_back(std::move(cache));
  return stack;
}

void LibraryState::add_frames(const StackFrame& frame, std::vector<perfsym_frame>& frames) {
  const Location& location = *frame.location;
  const Resolution& resolution = code().symbolizer.resolve(location);
  for (const SourceFrame& source : resolution.frames) {
    frames.push_back({.ip = frame.ip.value,
                      .vaddr = resolution.address.value_or(ElfAddress()).value,
                      .dso = location.image == nullptr ? "" : c_text(location.image->name()),
                      .sym = c_text(source.name),
                      .file = c_text(source.position.file),
                      .reason = source.name.empty() ? c_text(name_of(resolution.reason_for(source))) : "",
                      .line = source.position.line,
                      .has_vaddr = static_cast<std::uint8_t>(resolution.address.has_value()),
                      .inlined = static_cast<std::uint8_t>(source.is_inlined)});
  }
}

std::vector<perfsym_mapping> describe_mappings(const AddressSpace& space) {
  const std::vector<Mapping> pieces = space.mapped().overlapping({0}, {UINT64_MAX});
  const std::vector<std::optional<Placement>> placements = placements_of(pieces);
  std::vector<perfsym_mapping> described;
  for (const Mapping& piece : pieces) {
    const std::optional<Placement>& placement = placements[described.size()];
    const ElfFile* file = piece.image->binary();
    const bool has_code = placement && file != nullptr && file->segments()[placement->segment].is_executable();
    described.push_back({piece.start.value, piece.end - piece.start, piece.file_offset(), c_text(piece.path),
                         file == nullptr ? "" : file->path().c_str(), placement ? placement->bias : 0,
                         static_cast<std::uint8_t>(placement.has_value()), static_cast<std::uint8_t>(has_code)});
  }
  return described;
}

}  // namespace perfsym::core
