#include "machine/kernel_space.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "base/text.h"
#include "image/kernel/kernel_images.h"

namespace perfsym::core {
namespace {

constexpr std::uint32_t kKernelCodeProtection = PROT_READ | PROT_EXEC;

bool names_kernel_proper(std::string_view path) {
  return path.starts_with("[kernel.kallsyms") || path.starts_with("[guest.kernel.kallsyms") ||
         base_name(path).starts_with("vmlinux");
}

}  // namespace

std::string KernelSpace::root() const {
  const SearchOptions& options = context_.catalog.finder().options();
  if (machine_ == kHostMachine) return options.symfs;
  return options.guest_mount.empty() ? "" : fmt::format("{}/{}", options.guest_mount, machine_);
}

KernelIdentity KernelSpace::identity() const {
  const SearchOptions& options = context_.catalog.finder().options();
  KernelIdentity kernel{.name = "[kernel.kallsyms]",
                        .build_id = context_.files.kernel_build_id(machine_),
                        .chosen = options.host,
                        .root = root()};
  if (machine_ == kHostMachine) {
    if (is_directory(context_.recording_path)) kernel.saved_kallsyms = context_.recording_path + "/kcore_dir/kallsyms";
    if (is_taken_as_listed_ && kernel.chosen.kallsyms.empty()) kernel.chosen.kallsyms = "/proc/kallsyms";
    kernel.embedded_kallsyms = context_.metadata.embedded_kallsyms;
    return kernel;
  }
  kernel.is_guest = true;
  kernel.name = machine_ == 0 ? "[guest.kernel.kallsyms]" : fmt::format("[guest.kernel.kallsyms.{}]", machine_);
  kernel.chosen = options.guest;
  if (!kernel.root.empty()) {
    kernel.saved_kallsyms = kernel.root + "/proc/kallsyms";
  } else if (is_directory(context_.recording_path)) {
    kernel.saved_kallsyms = fmt::format("{}/kcore_dir__{}/kallsyms", context_.recording_path, machine_);
  }
  return kernel;
}

const KernelSources& KernelSpace::sources() {
  if (sources_ == nullptr) sources_ = &context_.catalog.kernel_sources(identity());
  return *sources_;
}

void KernelSpace::apply(Change::Kind kind, const Mapping& mapping, std::uint64_t time) {
  context_.changes.apply({.kind = kind, .time = time, .machine = machine_, .comm = "kernel", .mapping = mapping},
                         space_);
}

void KernelSpace::on_mmap(const MmapRecord& mmap, std::uint64_t time) {
  if (names_kernel_proper(mmap.path)) {
    map_kernel(mmap, time);
  } else if (mmap.path.starts_with('/') || mmap.path.starts_with('[') || mmap.path.ends_with(".ko")) {
    map_module(mmap, time);
  } else {  // a copy of an entry trampoline
    Mapping mapping = plain_mapping(mmap, context_.catalog);
    mapping.offset = {0};
    mapping.image = &add_single_symbol(identity().name, mmap.path, mmap.length);
    apply(Change::Kind::code_placed, mapping, time);
  }
}

void KernelSpace::map_kernel(const MmapRecord& mmap, std::uint64_t time) {
  KernelIdentity kernel = identity();
  if (!mmap.build_id.empty()) kernel.build_id = mmap.build_id;
  const std::size_t bracket = mmap.path.find(']');
  if (bracket != std::string_view::npos) kernel.reference_symbol = mmap.path.substr(bracket + 1);
  if (!kernel.reference_symbol.empty()) kernel.reference_address = mmap.offset;
  const bool is_new = kernel_ == nullptr || kernel.reference_address != sources_->identity().reference_address;
  if (is_new) {
    const bool has_other_symbols = !kernel.chosen.vmlinux.empty() || !kernel.embedded_kallsyms.empty();
    std::unique_ptr<Image> embedded =
        has_other_symbols ? nullptr : context_.files.embedded_image(Image::Kind::kernel, kernel.name, mmap);
    sources_ = &context_.catalog.kernel_sources(std::move(kernel));
    kernel_ = embedded ? &context_.catalog.add(std::move(embedded)) : &context_.catalog.kernel(*sources_);
  }
  Mapping whole = plain_mapping(mmap, context_.catalog);
  if (mmap.start == 0 && mmap.length == 0) whole.end = {UINT64_MAX};
  whole.offset = {mmap.start};
  whole.image = kernel_;
  if (is_new) {
    unrecorded_ = std::make_shared<UnrecordedKernelCode>(
        whole, *sources_, machine_ == kHostMachine ? context_.recording : nullptr, context_.catalog);
    context_.catalog.hold(unrecorded_);
    space_.complete_with(*unrecorded_);
  }
  // Old recorders let the kernel run to the top of memory. It must not swallow the modules that are already known.
  RuntimeAddress free = whole.start;
  for (const Mapping& other : space_.mapped().overlapping(whole.start, whole.end)) {
    if (other.image->kind() != Image::Kind::module) continue;
    if (other.start > free) apply(Change::Kind::mmap, whole.part(free, other.start), time);
    free = other.end;
  }
  if (free < whole.end) apply(Change::Kind::mmap, whole.part(free, whole.end), time);
}

void KernelSpace::map_module(const MmapRecord& mmap, std::uint64_t time) {
  has_modules_ = true;
  Mapping mapping = plain_mapping(mmap, context_.catalog);
  mapping.offset = {0};
  if (std::unique_ptr<Image> embedded = context_.files.embedded_image(Image::Kind::module, mapping.path, mmap)) {
    mapping.image = &context_.catalog.add(std::move(embedded));
  } else {
    const BuildId id = mmap.build_id.empty() ? context_.files.module_build_id(machine_, mmap.path) : mmap.build_id;
    mapping.image = &context_.catalog.module(mmap.path, id, sources(), context_.files.first_function_of(mmap.path));
  }
  // From Linux 6.4 a module's text lies apart from its data, but its size in /proc/modules counts both. Modules that
  // were listed together were loaded together, so each ends where the next starts.
  if (time == 0) {
    for (const Mapping& other : space_.mapped().overlapping(mapping.start, mapping.end)) {
      const bool starts_here = other.image->kind() == Image::Kind::module && other.offset.value == 0;
      if (starts_here && other.start > mapping.start) mapping.end = std::min(mapping.end, other.start);
    }
  }
  apply(Change::Kind::mmap, mapping, time);
}

const Image& KernelSpace::add_single_symbol(std::string_view image_name, std::string_view name, std::uint64_t size) {
  ImageCatalog& catalog = context_.catalog;
  auto symbols = std::make_shared<const SymbolTable>(std::vector<Symbol>{{catalog.keep(name), {0}, size}});
  return catalog.add(
      std::make_unique<ListedImage>(Image::Kind::kernel_generated, catalog.keep(image_name), std::move(symbols)));
}

void KernelSpace::on_symbol(const KernelSymbolRecord& symbol, std::uint64_t time) {
  Mapping mapping{.start{symbol.address},
                  .end{saturating_add(symbol.address, symbol.length)},
                  .path = context_.catalog.keep(symbol.name),
                  .protection = kKernelCodeProtection};
  if (!symbol.is_removal) {
    mapping.image = &add_single_symbol(symbol.name.starts_with("bpf_prog_") || symbol.name.starts_with('[')
                                           ? std::string(symbol.name)
                                           : fmt::format("[{}]", symbol.name),
                                       symbol.name, symbol.length);
  }
  apply(symbol.is_removal ? Change::Kind::code_removed : Change::Kind::code_placed, mapping, time);
}

void KernelSpace::warn_of_unchecked(std::string_view what, std::string_view source) const {
  context_.catalog.finder().diagnostics().warn(
      fmt::format("{}: the guest's names cannot be checked, as the recording does not say where {} lay; they are wrong "
                  "if it has rebooted or reloaded a module since",
                  source, what));
}

bool KernelSpace::map_as_listed() {
  is_taken_as_listed_ = true;
  // Without a reference address the symbols are taken as they are, which only a kallsyms of that boot can justify.
  const Kallsyms* kallsyms = sources().kallsyms();
  if (kallsyms == nullptr || kallsyms->kernel().all().empty()) return false;
  const std::span<const Symbol> symbols = kallsyms->kernel().all();
  const std::string name = identity().name + std::string(symbols.front().name);
  const std::uint64_t start = symbols.front().start.value;
  map_kernel({.start = start,
              .length = symbols.back().start.value + symbols.back().size - start,
              .offset = start,
              .protection = kKernelCodeProtection,
              .path = name},
             0);
  return true;
}

void KernelSpace::complete_from_guest_files() {
  if (std::exchange(is_complete_, true)) return;
  if (kernel_ == nullptr && map_as_listed()) warn_of_unchecked("its kernel", sources().kallsyms_search().found.path);
  if (has_modules_) return;
  const KernelIdentity& kernel = sources().identity();
  FileFinder::SearchPlan plan{.request = {FileRole::module_list, kernel.name, ""}, .wanted_for = kernel.name};
  if (!kernel.chosen.modules.empty()) plan.candidates.emplace_back(kernel.chosen.modules);
  if (!kernel.root.empty()) plan.candidates.emplace_back(kernel.root + "/proc/modules");
  const Search& search = context_.catalog.finder().find(plan);
  if (!search.found.content) {
    if (!kernel.chosen.modules.empty())
      context_.catalog.finder().diagnostics().warn(kernel.chosen.modules + ": " + search.main_refusal()->detail);
    return;
  }
  warn_of_unchecked("its modules", search.found.path);
  for (std::string_view text = without_byte_order_mark(as_text(search.found.content->bytes())); !text.empty();) {
    std::string_view line = take_line(text);  // NAME SIZE USERS DEPENDENTS STATE ADDRESS
    const std::string name = fmt::format("[{}]", take_word(line));
    const auto size = parse_decimal(take_word(line));
    for (int skipped = 0; skipped < 3; ++skipped) take_word(line);
    const auto start = parse_hex(take_word(line));
    if (size && start && *start != 0)
      map_module({.start = *start, .length = *size, .protection = kKernelCodeProtection, .path = name}, 0);
  }
}

}  // namespace perfsym::core
