#include "machine/unrecorded_kernel_code.h"

#include <sys/mman.h>

#include "base/text.h"
#include "elf/relocatable.h"
#include "image/kernel/kernel_images.h"

namespace perfsym::core {
namespace {

constexpr std::uint64_t kLargestKernel = std::uint64_t{256} << 20U;
constexpr std::uint64_t kFarthestModule = std::uint64_t{4} << 30U;
constexpr std::uint32_t kMostLateModules = 1024;

/// A module that only kallsyms shows. Another may have lain in its place before.
class LateModuleImage : public ListedImage {
 public:
  LateModuleImage(std::unique_ptr<const std::string> name, const SymbolTable& symbols)
      : ListedImage(Kind::module, *name, {std::shared_ptr<void>(), &symbols}), own_name_(std::move(name)) {}

  [[nodiscard]] std::string_view inference() const override { return "late-module"; }

 private:
  std::unique_ptr<const std::string> own_name_;
};

}  // namespace

UnrecordedKernelCode::UnrecordedKernelCode(const Mapping& kernel, const KernelSources& sources,
                                           const Recording* recording, ImageCatalog& catalog)
    : kernel_(kernel),
      sources_(sources),
      recording_(recording),
      first_image_id_(catalog.reserve_ids(kMostLateModules)) {
  kernel_.end = {saturating_add(kernel.end.value, kLargestKernel)};
}

const Mapping* UnrecordedKernelCode::find(RuntimeAddress address, const Mapping* recorded) const {
  if (recorded == nullptr) {
    if (is_kernel_code(address)) return &kernel_;
    if (std::max(address, kernel_.start) - std::min(address, kernel_.start) > kFarthestModule) return nullptr;
  } else if (recorded->image->kind() != Image::Kind::module) {
    return recorded;
  }
  if (!recorded_) return recorded;
  const Listed& listed = listed_.get([&, &mappings = *recorded_] { return list_modules(mappings); });
  if (recorded != nullptr) {
    if (const Mapping* replaced = listed.replaced.find(address);
        replaced != nullptr && replaced->start == recorded->start)
      return replaced;
    const Image& module = *recorded->image;
    if (module.symbol_at(module.address_of(recorded->offset_of(address)).value_or(ElfAddress())) != nullptr)
      return recorded;
  }
  // A module's recorded size includes its data, which lies elsewhere, so its mapping can cover other code.
  const Mapping* unrecorded = listed.mappings.find(address);
  return unrecorded != nullptr ? unrecorded : recorded;
}

/// No record tells of that, but it takes long enough to be sampled.
bool UnrecordedKernelCode::shows_a_module_being_loaded() const {
  std::vector<Symbol> loaders;
  std::ranges::copy_if(sources_.kallsyms()->kernel().all(), std::back_inserter(loaders), [](const Symbol& symbol) {
    const std::string_view name = symbol.name.substr(0, symbol.name.find('.'));
    return name == "load_module" || name == "do_init_module" || name.ends_with("sys_init_module") ||
           name.ends_with("sys_finit_module");
  });
  const SymbolTable table(std::move(loaders));
  return recording_ != nullptr && !table.all().empty() &&
         recording_->has_kernel_address([&](std::uint64_t address) { return table.find({address}) != nullptr; });
}

/// perf maps the kernel up to _etext. Its start-up code lies behind that, and is on the first CPU's idle stack for
/// good.
bool UnrecordedKernelCode::is_kernel_code(RuntimeAddress address) const {
  const auto listed = address >= kernel_.start && address < kernel_.end
                          ? kernel_.image->address_of(kernel_.offset_of(address))
                          : std::nullopt;
  const Symbol* symbol = listed ? kernel_.image->symbol_at(*listed) : nullptr;
  // Markers such as _etext have no code, but reach up to the next symbol.
  const bool is_marker = symbol != nullptr && symbol->name.starts_with('_') &&
                         (symbol->name.ends_with("text") || symbol->name.ends_with("_end"));
  return symbol != nullptr && !symbol->is_data && !is_marker;
}

UnrecordedKernelCode::Listed UnrecordedKernelCode::list_modules(const MappingTree& recorded) const {
  // These addresses cannot be moved to where the code was, so they count only if all else is where it was recorded.
  const KernelIdentity& kernel = sources_.identity();
  const FoundFile& file = sources_.kallsyms_search().found;
  if (!file.content || kernel.reference_address == 0 ||
      Kallsyms::address_of(as_text(file.content->bytes()), kernel.reference_symbol) != kernel.reference_address)
    return {};
  const Kallsyms& kallsyms = *sources_.kallsyms();
  std::map<std::string, const Image*> images;
  std::vector<Mapping> gone;
  bool has_moved = false;
  for (const Mapping& mapping : recorded.overlapping({0}, {UINT64_MAX})) {
    if (mapping.image->kind() != Image::Kind::module || mapping.offset.value != 0) continue;
    const std::string name = module_name_of(mapping.path);
    const Kallsyms::Module* module = kallsyms.module(name);
    if (module == nullptr ? !kallsyms.modules().empty() : module->text.start != mapping.start.value)
      gone.push_back(mapping);
    has_moved |= module != nullptr && module->text.start != mapping.start.value;
    images[name] = mapping.image;
  }

  Listed listed;
  const auto keep = [&](std::unique_ptr<Image> image) {
    ImageCatalog::set_id(*image, first_image_id_ + static_cast<std::uint32_t>(listed.images.size()));
    return listed.images.emplace_back(std::move(image)).get();
  };
  if (!gone.empty() && shows_a_module_being_loaded()) {
    for (Mapping mapping : std::span(gone).first(std::min<std::size_t>(gone.size(), kMostLateModules))) {
      mapping.image =
          keep(std::make_unique<LostImage>(Image::Kind::module, mapping.image->name(), Reason::module_replaced));
      listed.replaced.insert(mapping);
    }
  }
  if (has_moved) return listed;
  const auto place = [&](const Image& image, Kallsyms::Module::Range range, ElfAddress offset) {
    if (range.start < range.end)
      listed.mappings.insert({{range.start}, {range.end}, {offset.value}, &image, image.name(), PROT_READ | PROT_EXEC});
  };
  for (const auto& [name, module] : kallsyms.modules()) {
    const Image* image = images[name];
    // Generated code is listed as if it were a module, but comes and goes with events of its own.
    const bool is_generated = name == "bpf" || name.starts_with("__builtin__");
    if (image == nullptr && !is_generated && listed.images.size() < kMostLateModules) {
      image = keep(
          std::make_unique<LateModuleImage>(std::make_unique<const std::string>('[' + name + ']'), module.symbols));
      place(*image, module.text, {0});
    }
    if (image != nullptr) place(*image, module.init_text, kModuleInitText);
  }
  return listed;
}

}  // namespace perfsym::core
