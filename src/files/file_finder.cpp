#include "files/file_finder.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>

#include "base/error.h"
#include "base/input_stream.h"
#include "base/limits.h"
#include "files/zip.h"

namespace perfsym::core {
namespace {

bool is_among(FileRole role, std::initializer_list<FileRole> roles) {
  return std::ranges::find(roles, role) != roles.end();
}
/// Files in /proc and /sys claim sizes that they do not have.
bool may_be_virtual(FileRole role) {
  return is_among(role, {FileRole::kallsyms, FileRole::module_list, FileRole::module_note});
}
bool is_elf(FileRole role) {
  return !may_be_virtual(role) && !is_among(role, {FileRole::perf_map, FileRole::assembly, FileRole::jitdump});
}
bool may_be_compressed(FileRole role) { return !is_elf(role) || is_among(role, {FileRole::vmlinux, FileRole::module}); }

std::string without_path(std::string_view message, const std::string& path) {
  if (message.starts_with(path + ": ")) message.remove_prefix(path.size() + 2);
  return std::string(message);
}

}  // namespace

std::string_view name_of(FileRole role) {
  constexpr std::array kNames{"binary",   "debug",       "supplement",  "split-unit", "package",  "vmlinux", "module",
                              "kallsyms", "module-list", "module-note", "perf-map",   "assembly", "jitdump"};
  return kNames.at(static_cast<std::size_t>(role));
}

std::string build_id_path(const BuildId& id) { return ".build-id/" + id.hex().insert(2, "/"); }

const Attempt* Search::main_refusal() const {
  const auto telling =
      std::ranges::find_if(attempts, [](const Attempt& attempt) { return attempt.refusal != Reason::file_missing; });
  if (telling != attempts.end()) return &*telling;
  return attempts.empty() ? nullptr : &attempts.front();
}

Reason Search::reason() const {
  if (found.content) return Reason::none;
  return attempts.empty() ? Reason::file_missing : main_refusal()->refusal;
}

FileFinder::FileFinder(SearchOptions options, Diagnostics& diagnostics)
    : options_(std::move(options)),
      diagnostics_(diagnostics),
      cache_(options_.build_id_folder),
      debuginfod_(options_, diagnostics) {
  if (cache_.empty() && !options_.symfs.empty()) cache_ = options_.symfs + "/.debug";
  if (cache_.empty()) cache_ = environment("PERF_BUILDID_DIR");
  if (cache_.empty() && !environment("HOME").empty()) cache_ = environment("HOME") + "/.debug";
  while (options_.symfs.size() > 1 && options_.symfs.ends_with('/')) options_.symfs.pop_back();
}

const Search& FileFinder::find(const SearchPlan& plan) {
  std::unique_lock lock(mutex_);
  const Lazy<Search>& search = searches_[{round_, plan.request}];
  lock.unlock();
  return search.get([&] { return run(plan); });
}

std::vector<const Search*> FileFinder::searches() const {
  const std::lock_guard lock(mutex_);
  std::vector<const Search*> finished;
  for (const auto& [request, search] : searches_) {
    if (const Search* result = search.peek()) finished.push_back(result);
  }
  return finished;
}

void FileFinder::start_over() {
  ++round_;
  stored_.reset();
  options_.guest_mount = own_guest_mount_;
}

void FileFinder::confine_to(std::map<FileRequest, FoundFile> files, const std::string& guest_mount) {
  options_.guest_mount = guest_mount;
  has_identities_ = std::ranges::any_of(files, [](const auto& file) { return !file.first.identity.empty(); });
  stored_ = std::move(files);
  was_confined_ = true;
}

void FileFinder::check_unchanged() const {
  if (options_.access != FileAccess::map) return;
  for (const Search* search : searches()) {
    const std::optional<FileStamp>& then = search->found.stamp;
    const auto now = search->elf && then ? FileStamp::of(search->found.path) : std::nullopt;
    if (now && now->is_same_file(*then) && !now->is_same_state(*then))
      throw Error(search->found.path + ": it was overwritten while it was read, so its names may be of either build");
  }
}

std::string FileFinder::held_name(const FileRequest& request) {
  return fmt::format("{} {}", name_of(request.role), request.name);
}

std::shared_ptr<const std::multimap<std::string, FoundFile>> FileFinder::hold_files() const {
  auto held = std::make_shared<std::multimap<std::string, FoundFile>>();
  for (const Search* search : searches()) {
    if (search->elf) held->emplace(held_name(search->request), search->found);
  }
  return held;
}

Search FileFinder::run(const SearchPlan& plan) const {
  Search search;
  search.request = plan.request;
  search.wanted_for = plan.wanted_for;
  if (stored_) {
    const auto fetch = [&] {
      auto member = stored_->find(plan.request);
      if (member == stored_->end() && !has_identities_)
        member = stored_->find({plan.request.role, plan.request.name, plan.request.version});
      return member == stored_->end() ? std::nullopt : std::optional(member->second);
    };
    // It passed the further checks on the machine that made the archive.
    try_candidate({.request = plan.request, .build_id = plan.build_id, .choose_zip_member = plan.choose_zip_member},
                  {"the archive", fetch}, search);
    return search;
  }
  for (const Candidate& candidate : plan.candidates) {
    const bool is_new = std::ranges::find(search.attempts, candidate.path, &Attempt::path) == search.attempts.end();
    if (is_new && try_candidate(plan, candidate, search)) return search;
  }
  if (!options_.held_files) return search;
  for (auto [held, end] = options_.held_files->equal_range(held_name(plan.request)); held != end; ++held) {
    if (try_candidate(plan, {held->second.path, [&file = held->second] { return file; }}, search)) break;
  }
  return search;
}

bool FileFinder::try_candidate(const SearchPlan& plan, const Candidate& candidate, Search& search) const {
  Attempt& attempt = search.attempts.emplace_back(Attempt{candidate.path, Reason::file_missing, "not found"});
  try {
    if (!candidate.fetch && is_directory(candidate.path)) return false;
    std::optional<FoundFile> file = candidate.fetch ? candidate.fetch() : read_file(candidate.path, plan.request.role);
    if (!file) return false;
    if (!file->content) {
      attempt.path = file->path;  // a bad download stays in the cache until the user removes it
      file = read_file(file->path, plan.request.role);
    }
    const Bytes bytes = file->content->bytes();
    const Bytes member =
        plan.choose_zip_member && !as_text(bytes).starts_with(ELFMAG) ? plan.choose_zip_member(bytes) : Bytes();
    const auto elf =
        is_elf(plan.request.role) ? std::make_shared<const ElfFile>(file->content, file->path, member) : nullptr;
    if (plan.compare_inode) plan.compare_inode(*file);
    attempt = {attempt.path, Reason::none, ""};
    if (elf && !file->is_proven && !plan.build_id.empty() && !plan.build_id.denotes(elf->build_id())) {
      attempt.refusal = Reason::build_id_mismatch;
      attempt.detail = fmt::format("its build id is {}, not {}",
                                   elf->build_id().empty() ? "missing" : elf->build_id().hex(), plan.build_id.hex());
    } else if (plan.judge) {
      plan.judge(*file, elf.get(), attempt);
    }
    if (attempt.refusal != Reason::none) return false;
    search.found = std::move(*file);
    search.elf = elf;
    return true;
  } catch (const FileError& error) {
    const bool is_absent = error.code() == ENOENT || error.code() == ENOTDIR || error.code() == ENAMETOOLONG;
    if (!is_absent) attempt = {attempt.path, Reason::file_unreadable, std::generic_category().message(error.code())};
  } catch (const Error& error) {
    attempt = {attempt.path, Reason::file_unreadable, without_path(error.what(), attempt.path)};
  }
  return false;
}

FoundFile FileFinder::read_file(const std::string& path, FileRole role) const {
  // The user may hand over a list of symbols through a pipe. Other paths come from files, and must not block.
  const bool was_typed = may_be_virtual(role) && (path == options_.host.kallsyms || path == options_.guest.kallsyms ||
                                                  path == options_.guest.modules);
  File file = was_typed ? File::open(path) : File::open_regular(path);
  std::array<std::byte, kCompressionMagicSize> start{};
  const bool is_plain = file.is_regular() && file.size() > 0 && file.read_at(0, start) > 0 &&
                        !(may_be_compressed(role) && detect_compression(start));
  if (is_elf(role) && is_plain && !as_text(start).starts_with(ELFMAG) && !is_zip(start) && !path.ends_with(".apk"))
    throw CorruptInput("not an ELF file");
  if (file.size() > limits::kBinary)
    throw CorruptInput(fmt::format("larger than the limit of {} GiB", limits::kBinary / limits::kGibibyte));
  if (is_plain && role != FileRole::module_note) {
    // A running JIT may rewrite its map, which would pull mapped pages away.
    const FileStamp stamp = file.stamp();
    Blob content = Blob::of_file(file, role == FileRole::perf_map ? FileAccess::read : options_.access);
    if (is_elf(role) && !stamp.is_same_state(file.stamp())) throw Error("it was written to while it was read");
    return {path, std::make_shared<const Blob>(std::move(content)), stamp};
  }
  if (file.size() == 0 && !may_be_virtual(role)) throw CorruptInput("the file is empty");
  return {path, std::make_shared<const Blob>(
                    Blob::copy_of(as_bytes(InputStream(std::move(file)).read_all(limits::kInflatedFile))))};
}

void FileFinder::add_cached(std::vector<Candidate>& candidates, const BuildId& id, std::string_view file) const {
  if (id.empty() || cache_.empty()) return;
  const std::string entry = cache_ + '/' + build_id_path(id);
  const bool is_old_cache = file != "debug" && file_exists(entry) && !is_directory(entry);
  candidates.emplace_back(is_old_cache ? entry : entry + '/' + std::string(file));
}

std::vector<std::string> FileFinder::debug_folders(const std::string& root) const {
  std::vector<std::string> folders = options_.debug_folders;
  folders.push_back(root + "/usr/lib/debug");
  return folders;
}

void FileFinder::add_by_build_id(std::vector<Candidate>& candidates, const std::string& root, const BuildId& id,
                                 std::string_view suffix) const {
  if (id.empty()) return;
  for (const std::string& folder : debug_folders(root))
    candidates.emplace_back(folder + '/' + build_id_path(id) + std::string(suffix));
}

void FileFinder::add_download(std::vector<Candidate>& candidates, const BuildId& id, Debuginfod::Kind kind,
                              std::string_view name) {
  if (id.empty() || !debuginfod_.is_configured()) return;
  candidates.emplace_back("debuginfod", [this, id, kind, name = std::string(name)]() -> std::optional<FoundFile> {
    const std::optional<std::string> path = debuginfod_.fetch(id, kind, name);
    return path ? std::optional(FoundFile{*path, nullptr}) : std::nullopt;
  });
}

}  // namespace perfsym::core
