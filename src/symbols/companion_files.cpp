#include "symbols/companion_files.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "symbols/dwarf/package.h"

namespace perfsym::core {
namespace {

/// gcc gives each type unit of a .dwo file a section of its own, and the compilation unit the last.
Bytes last_section(const ElfFile& file, const std::string& name) {
  const auto found = std::find_if(file.sections().rbegin(), file.sections().rend(),
                                  [&](const Section& section) { return section.name == name; });
  return found == file.sections().rend() ? file.content(name) : file.content(*found);
}

}  // namespace

dwarf::Sections dwarf_sections(const ElfFile& file, std::string_view suffix) {
  const auto content = [&](std::string_view name) {
    return last_section(file, fmt::format(".debug_{}{}", name, suffix));
  };
  return {.order = file.order(),
          .info = content("info"),
          .abbreviations = content("abbrev"),
          .strings = content("str"),
          .line_strings = content("line_str"),
          .string_offsets = content("str_offsets"),
          .addresses = content("addr"),
          .ranges = content("ranges"),
          .range_lists = content("rnglists")};
}

const dwarf::Unit* find_split_unit(const dwarf::UnitList& list, std::uint64_t id) {
  for (const auto& unit : list.units()) {
    if (unit->may_have_code() && unit->root().split_id == id) return unit.get();
  }
  return nullptr;
}

bool needs_supplement(const ElfFile& debug_file) {
  return debug_file.section(".gnu_debugaltlink") != nullptr || debug_file.section(".debug_sup") != nullptr;
}

const ElfFile* find_supplement(const Image& image, const ElfFile& debug_file, FileFinder& finder) {
  ByteCursor link(debug_file.content(".gnu_debugaltlink"), debug_file.order());
  const bool is_standard = link.empty();
  if (is_standard) link = ByteCursor(debug_file.content(".debug_sup"), debug_file.order(), 3);
  const std::string name(link.c_string());
  const Bytes checksum = is_standard ? link.take(link.uleb()) : link.rest();
  const BuildId id(checksum);
  FileFinder::SearchPlan plan{.request = {FileRole::supplement, name, id.hex()},
                              .wanted_for = image.name(),
                              .build_id = is_standard ? BuildId() : id};
  const std::string root = image.root();
  if (name.starts_with('/')) {
    plan.candidates.emplace_back(root + name);
  } else {
    // The name counts from where the debug file really is, not from its link in .build-id.
    std::error_code ignored;
    plan.candidates.emplace_back(std::filesystem::canonical(debug_file.path(), ignored).parent_path() / name);
  }
  finder.add_by_build_id(plan.candidates, root, id, ".debug");
  for (const std::string& folder : finder.debug_folders(root)) {
    const std::size_t inside = name.find("/.dwz/");
    plan.candidates.emplace_back(inside == std::string::npos ? fmt::format("{}/{}", folder, base_name(name))
                                                             : folder + name.substr(inside));
  }
  finder.add_download(plan.candidates, id, Debuginfod::Kind::debug_file, name);
  plan.judge = [&](const FoundFile& /*found*/, const ElfFile* file, Attempt& attempt) {
    if (is_standard && !as_text(file->content(".debug_sup")).ends_with(as_text(checksum))) {
      attempt = {attempt.path, Reason::build_id_mismatch, "its checksum is not that of the link"};
    }
  };
  const Search& search = finder.find(plan);
  if (!search.elf)
    finder.diagnostics().warn(fmt::format("{}: {}, so inlined functions of {} may lack names", name,
                                          search.main_refusal()->detail, image.name()));
  return search.elf.get();
}

const dwarf::UnitList* CompanionFiles::supplement() const {
  const auto read = [this] {
    const ElfFile* file = find_supplement(image_, debug_file_, finder_);
    return file == nullptr ? nullptr : std::make_unique<dwarf::UnitList>(dwarf_sections(*file));
  };
  return supplement_.get(read).get();
}

const ElfFile* CompanionFiles::find_package() const {
  const std::string name = std::string(image_.name()) + ".dwp";
  FileFinder::SearchPlan plan{.request = {FileRole::package, name, debug_file_.build_id().hex()},
                              .wanted_for = image_.name()};
  plan.candidates = {image_.root() + name,
                     (image_.binary() == nullptr ? debug_file_ : *image_.binary()).path() + ".dwp",
                     debug_file_.path() + ".dwp"};
  for (const std::string& folder : finder_.debug_folders(image_.root())) {
    plan.candidates.emplace_back(folder + name);
    plan.candidates.emplace_back(fmt::format("{}/{}", folder, base_name(name)));
  }
  return finder_.find(plan).elf.get();
}

const ElfFile* CompanionFiles::find_split_file(const dwarf::Unit& skeleton, std::uint64_t id) const {
  const std::string name(skeleton.text(skeleton.root().split_name));
  const std::string path =
      name.starts_with('/') ? name : fmt::format("{}/{}", skeleton.text(skeleton.root().folder), name);
  FileFinder::SearchPlan plan{.request = {FileRole::split_unit, path, fmt::format("{:016x}", id)},
                              .wanted_for = image_.name()};
  plan.candidates.emplace_back(path.starts_with('/') ? image_.root() + path : path);
  std::vector<std::string> folders = finder_.options().debug_folders;
  folders.emplace_back(image_.root() + std::string(folder_of(image_.name())));
  folders.emplace_back(folder_of(debug_file_.path()));
  for (const std::string& folder : folders) {
    plan.candidates.emplace_back(fmt::format("{}/{}", folder, name));
    plan.candidates.emplace_back(fmt::format("{}/{}", folder, base_name(name)));
  }
  plan.judge = [&](const FoundFile& /*found*/, const ElfFile* file, Attempt& attempt) {
    if (find_split_unit(dwarf::UnitList(dwarf_sections(*file, ".dwo"), &skeleton), id) == nullptr) {
      attempt = {attempt.path, Reason::build_id_mismatch, "it is from another compilation"};
    }
  };
  return finder_.find(plan).elf.get();
}

std::unique_ptr<dwarf::UnitList> CompanionFiles::split_units(const dwarf::Unit& skeleton) const {
  const std::uint64_t id = skeleton.root().split_id.value_or(0);
  if (const ElfFile* package = package_.get([this] { return find_package(); })) {
    if (const auto sections =
            dwarf::sections_of_packed_unit(dwarf_sections(*package, ".dwo"), package->content(".debug_cu_index"), id)) {
      return std::make_unique<dwarf::UnitList>(*sections, &skeleton);
    }
  }
  if (const ElfFile* file = find_split_file(skeleton, id))
    return std::make_unique<dwarf::UnitList>(dwarf_sections(*file, ".dwo"), &skeleton);
  finder_.diagnostics().warn(fmt::format(
      "{}: some of its .dwo files were not found, nor a .dwp, so inlined functions are missing", image_.name()));
  return nullptr;
}

}  // namespace perfsym::core
