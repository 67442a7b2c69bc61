#include "api/library_state.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "address_space/placement.h"
#include "base/error.h"
#include "base/text.h"
#include "machine/kernel_space.h"
#include "store/content_ids.h"
#include "unwind/unwinder.h"

namespace perfsym::core {
namespace {

/// All texts that reach users are kept with a NUL behind them.
const char* c_text(std::string_view text) { return text.empty() ? "" : text.data(); }

}  // namespace

LibraryState::LibraryState(const SessionOptions& options, bool opens_recording)
    : max_stack_(options.stacks.max_frames),
      session_(opens_recording ? std::make_unique<Session>(options) : nullptr),
      own_code_(opens_recording ? nullptr : std::make_unique<CodeKnowledge>(options.search, options.symbols)),
      files_(no_metadata_, code().catalog) {}

Mapping LibraryState::make_mapping(std::uint64_t start, std::uint64_t length, std::uint64_t offset,
                                   std::string_view path, std::string_view build_id, std::int32_t pid) {
  if (length == 0 || start + length < start)
    throw std::invalid_argument(fmt::format("{}: a mapping at {:#x} cannot be {:#x} bytes long", path, start, length));
  std::optional<BuildId> id = BuildId::from_hex(build_id);
  if (!id) throw std::invalid_argument(fmt::format("{}: '{}' is not a build id in hexadecimal", path, build_id));
  // A caller who maps the vdso without an id means that of this machine.
  if (path == kVdsoPath && id->empty()) id = running_vdso_build_id();
  const auto held = lock();
  return files_.present_mapping({.pid = pid,
                                 .start = start,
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

std::vector<perfsym_frame> LibraryState::describe(const Location& location) {
  const Resolution& resolution = code().symbolizer.resolve(location);
  std::vector<perfsym_frame> frames;
  frames.reserve(resolution.frames.size());
  const std::string_view path = location.image == nullptr ? "" : location.image->name();
  const std::string_view build_id =
      location.image == nullptr ? "" : build_ids_.intern(location.image->build_id().hex());
  const std::uint64_t origin =
      location.is_in_kernel() && resolution.symbol != nullptr ? resolution.symbol->start.value : 0;
  const std::uint64_t address = resolution.address ? resolution.address->value - origin : location.offset.value;
  for (const SourceFrame& source : resolution.frames) {
    frames.push_back(
        {.vaddr = resolution.address.value_or(ElfAddress()).value,
         .dso = c_text(path),
         .sym = c_text(source.name.empty() && resolution.unnamed != nullptr ? source.stored_name : source.name),
         .file = c_text(source.position.file),
         .reason = source.name.empty() ? c_text(name_of(resolution.reason_for(source))) : "",
         .line = source.position.line,
         .has_vaddr = static_cast<std::uint8_t>(resolution.address.has_value()),
         .inlined = static_cast<std::uint8_t>(source.is_inlined),
         .id = frame_id(build_id.empty() ? path : build_id, address, source.depth, source.name, source.position.file,
                        source.position.line),
         .build_id = c_text(build_id)});
  }
  return frames;
}

void LibraryState::add_frames(const StackFrame& frame, std::optional<std::size_t> depth,
                              std::vector<perfsym_frame>& frames) {
  const std::vector<perfsym_frame>& all = described_.get(frame.location_id, [&] { return describe(*frame.location); });
  for (const perfsym_frame& one : std::span(all).subspan(depth.value_or(0), depth ? 1 : all.size())) {
    perfsym_frame& added = frames.emplace_back(one);
    added.ip = frame.ip.value;
    added.found_by = name_of(frame.found_by).data();
  }
}

void LibraryState::take_this_machine() {
  const auto held = lock();
  if (!session_ && !std::exchange(is_of_this_machine_, true))
    code().catalog.begin_recording(RecordedSystem::this_machine());
}

AddressSpace LibraryState::kernel_space() {
  const auto held = lock();
  ReplayContext context(no_metadata_, code().catalog);
  KernelSpace kernel(context, kHostMachine);
  if (kernel.map_as_listed()) return kernel.sampled_space();
  const std::string& chosen = code().finder.options().host.kallsyms;
  throw Error((chosen.empty() ? "/proc/kallsyms" : chosen) +
              ": it cannot be read, or has no addresses, as for a user other than root");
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
