// The C++20 interface of perfsym. It wraps <perfsym/perfsym.h>, which says what each call and field means, so
// programs keep working with later libraries without being rebuilt. Failures throw perfsym::Error.
//
// Threads: different objects may be used at the same time, and so may one object through its const methods.
#pragma once

#include <perfsym/perfsym.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace perfsym {

class Error : public std::runtime_error {
 public:
  explicit Error(perfsym_status status) : std::runtime_error(perfsym_last_error()), status_(status) {}
  [[nodiscard]] perfsym_status status() const { return status_; }

 private:
  perfsym_status status_;
};

/// Empty paths mean the usual places.
struct Options {
  std::string symfs{};
  std::string buildid_dir{};
  std::vector<std::string> debug_dirs{};
  std::string perf_map_dir{};
  std::string kallsyms{};
  std::string vmlinux{};
  bool inlines = true;
  bool lines = true;
  bool demangle = true;
  bool debuginfod = true;
  bool mmap = false;  ///< Faster, but a file that shrinks while it is read then raises SIGBUS.
  std::optional<std::size_t> max_stack{};
  // These mean what the commands' options do.
  std::string event{}, pid{}, tid{}, comms{}, cpu{}, time{}, dsos{}, symbols{}, state{}, itrace{}, sort{}, callers{},
      callees{}, subject{}, weight{}, order{}, title{}, binary{};
  std::vector<std::string> focus{}, ignore{}, hide{}, show_from{}, hide_binary{}, mine{}, source_map{}, before{};
  bool cache{}, strict{}, stitch{}, tail_calls{}, split_unknown{}, merge_clones{}, hide_runtime{}, fold_recursion{},
      wall{}, off_cpu{}, tree{}, normalize{}, mark_cut{};
  std::optional<std::size_t> jobs{}, depth{}, top{}, slowest{};
  std::optional<double> min_percent{}, fail_over{};
};

/// Texts are empty when unknown. They live as long as the recording or any address space that they came from.
struct Frame {
  std::uint64_t ip = 0;
  std::optional<std::uint64_t> vaddr;
  std::string_view dso;
  std::string_view sym;
  std::string_view file;
  std::uint32_t line = 0;
  bool inlined = false;
  std::string_view reason;
  std::uint64_t id = 0;
  std::string_view build_id;
  std::string_view found_by;
};

struct Stack {
  std::vector<Frame> frames;  ///< The innermost first.
  std::string_view end;
};

struct Sample : Stack {
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::int32_t cpu = -1;
  std::uint64_t time = 0;
  std::uint64_t period = 0;
  std::string_view comm;
  std::string_view event;
  std::uint64_t stack_id = 0;
  std::string_view state;
  std::uint64_t data_address = 0;
  std::uint64_t weight = 0;
  std::vector<perfsym_branch> branches;
};

struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t length = 0;
  std::uint64_t offset = 0;
  std::string path;
  std::string file;
  std::optional<std::uint64_t> bias;
};

using Register = perfsym_register;
using Value = perfsym_value;

namespace detail {

struct Free {
  void operator()(perfsym_options* options) const { perfsym_options_free(options); }
  void operator()(perfsym_stack* stack) const { perfsym_stack_free(stack); }
  void operator()(perfsym_tables* tables) const { perfsym_tables_free(tables); }
  void operator()(perfsym_space* space) const { perfsym_space_free(space); }
  void operator()(perfsym_recording* recording) const { perfsym_recording_free(recording); }
};

template <class Handle>
using Owned = std::unique_ptr<Handle, Free>;

inline void check(perfsym_status status) {
  if (status != PERFSYM_OK) throw Error(status);
}

template <class Handle, class Function, class... Arguments>
Owned<Handle> make(Function function, Arguments... arguments) {
  Handle* handle = nullptr;
  check(function(arguments..., &handle));
  return Owned<Handle>(handle);
}

template <class Get>
std::vector<Value> values(Get get) {
  std::vector<Value> all;
  for (Value value{};; all.push_back(value)) {
    check(get(all.size(), &value));
    if (value.name == nullptr) return all;
  }
}

struct Setter {
  void operator()(const char* name, const std::string& value) const {
    if (!value.empty()) check(perfsym_options_set(handle, name, value.c_str()));
  }
  void operator()(const char* name, bool value) const { (*this)(name, std::string(value ? "1" : "0")); }
  void operator()(const char* name, const std::vector<std::string>& values) const {
    for (const std::string& value : values) (*this)(name, value);
  }
  template <class Number>
  void operator()(const char* name, std::optional<Number> value) const {
    if (value) (*this)(name, std::to_string(*value));
  }

  perfsym_options* handle;
};

inline Owned<perfsym_options> convert(const Options& options) {
  auto handle = make<perfsym_options>(perfsym_options_new);
  const Setter set{handle.get()};
  set("symfs", options.symfs);
  set("buildid_dir", options.buildid_dir);
  set("debug_dirs", options.debug_dirs);
  set("perf_map_dir", options.perf_map_dir);
  set("kallsyms", options.kallsyms);
  set("vmlinux", options.vmlinux);
  set("inlines", options.inlines);
  set("lines", options.lines);
  set("demangle", options.demangle);
  set("debuginfod", options.debuginfod);
  set("mmap", options.mmap);
  set("max_stack", options.max_stack);
  set("cache", options.cache);
  set("strict", options.strict);
  set("stitch", options.stitch);
  set("tail_calls", options.tail_calls);
  set("split_unknown", options.split_unknown);
  set("merge_clones", options.merge_clones);
  set("hide_runtime", options.hide_runtime);
  set("fold_recursion", options.fold_recursion);
  set("wall", options.wall);
  set("off_cpu", options.off_cpu);
  set("tree", options.tree);
  set("normalize", options.normalize);
  set("mark_cut", options.mark_cut);
  set("event", options.event);
  set("pid", options.pid);
  set("tid", options.tid);
  set("comms", options.comms);
  set("cpu", options.cpu);
  set("time", options.time);
  set("dsos", options.dsos);
  set("symbols", options.symbols);
  set("state", options.state);
  set("itrace", options.itrace);
  set("sort", options.sort);
  set("callers", options.callers);
  set("callees", options.callees);
  set("subject", options.subject);
  set("weight", options.weight);
  set("order", options.order);
  set("title", options.title);
  set("binary", options.binary);
  set("focus", options.focus);
  set("ignore", options.ignore);
  set("hide", options.hide);
  set("show_from", options.show_from);
  set("hide_binary", options.hide_binary);
  set("mine", options.mine);
  set("source_map", options.source_map);
  set("before", options.before);
  set("jobs", options.jobs);
  set("depth", options.depth);
  set("top", options.top);
  set("slowest", options.slowest);
  set("min_percent", options.min_percent);
  set("fail_over", options.fail_over);
  return handle;
}

inline std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

inline std::vector<std::string> warnings_of(const perfsym_tables* tables) {
  std::vector<std::string> all;
  while (const char* warning = perfsym_tables_warning(tables, all.size())) all.emplace_back(warning);
  return all;
}

inline void convert(const perfsym_stack* from, Stack& stack) {
  stack.frames.clear();
  stack.end = perfsym_stack_end(from);
  while (const perfsym_frame* frame = perfsym_stack_frame(from, stack.frames.size())) {
    stack.frames.push_back({frame->ip, frame->has_vaddr != 0 ? std::optional(frame->vaddr) : std::nullopt, frame->dso,
                            frame->sym, frame->file, frame->line, frame->inlined != 0, frame->reason, frame->id,
                            frame->build_id, frame->found_by});
  }
}

}  // namespace detail

/// Windows onto files, which may cut and replace one another. A copy costs as little as a fork.
class AddressSpace {
 public:
  explicit AddressSpace(const Options& options = {})
      : space_(detail::make<perfsym_space>(perfsym_space_new, detail::convert(options).get())) {}
  AddressSpace(const AddressSpace& other) : space_(detail::make<perfsym_space>(perfsym_space_copy, other.handle())) {}
  AddressSpace(AddressSpace&&) noexcept = default;
  AddressSpace& operator=(AddressSpace other) noexcept {
    space_.swap(other.space_);
    return *this;
  }
  ~AddressSpace() = default;

  void map(std::uint64_t start, std::uint64_t length, std::uint64_t offset, const std::string& path,
           const std::string& build_id = {}) {
    detail::check(perfsym_space_map(space_.get(), start, length, offset, path.c_str(), build_id.c_str()));
  }
  void set_pid(std::int32_t pid) { detail::check(perfsym_space_set_pid(space_.get(), pid)); }
  void add_kernel() { detail::check(perfsym_space_add_kernel(space_.get())); }
  void clear() { perfsym_space_clear(space_.get()); }

  [[nodiscard]] std::vector<Mapping> mappings() const {
    std::vector<Mapping> all;
    for (const perfsym_mapping* one = nullptr;;) {
      detail::check(perfsym_space_mapping(handle(), all.size(), &one));
      if (one == nullptr) return all;
      all.push_back({one->start, one->length, one->offset, one->path, one->file,
                     one->has_bias != 0 ? std::optional(one->bias) : std::nullopt});
    }
  }

  /// Inlined functions, then the real one, which is always there.
  [[nodiscard]] std::vector<Frame> resolve(std::uint64_t address) const {
    Stack stack;
    detail::convert(detail::make<perfsym_stack>(perfsym_space_resolve, handle(), address).get(), stack);
    return std::move(stack.frames);
  }

  /// `memory` is a copy of the stack from its pointer up.
  [[nodiscard]] Stack unwind(const std::string& architecture, std::uint64_t ip, std::span<const Register> registers,
                             std::span<const std::byte> memory) const {
    Stack stack;
    detail::convert(detail::make<perfsym_stack>(perfsym_space_unwind, handle(), architecture.c_str(), ip,
                                                registers.data(), registers.size(), memory.data(), memory.size())
                        .get(),
                    stack);
    return stack;
  }

  /// For the C interface and <perfsym/dwfl.h>.
  [[nodiscard]] const perfsym_space* handle() const { return space_.get(); }

 private:
  friend class Recording;
  explicit AddressSpace(detail::Owned<perfsym_space> space) : space_(std::move(space)) {}

  detail::Owned<perfsym_space> space_;
};

/// A range of samples in time order, which can be gone through once.
class Recording {
 public:
  class Iterator {
   public:
    using value_type = Sample;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    const Sample& operator*() const { return *sample_; }
    const Sample* operator->() const { return sample_; }
    Iterator& operator++() {
      sample_ = recording_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return sample_ == nullptr; }

   private:
    friend class Recording;
    explicit Iterator(Recording& recording) : recording_(&recording), sample_(recording.next()) {}

    Recording* recording_ = nullptr;
    const Sample* sample_ = nullptr;
  };

  explicit Recording(const std::string& path, const Options& options = {})
      : recording_(
            detail::make<perfsym_recording>(perfsym_recording_open, path.c_str(), detail::convert(options).get())) {}

  Iterator begin() { return Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }

  /// Null at the end. The next call overwrites the sample.
  const Sample* next() {
    const perfsym_sample* sample = nullptr;
    detail::check(perfsym_recording_next(recording_.get(), &sample));
    if (sample == nullptr) return nullptr;
    sample_ = {{std::move(sample_.frames), {}},
               sample->pid,
               sample->tid,
               sample->cpu,
               sample->time,
               sample->period,
               sample->comm,
               sample->event,
               sample->stack_id,
               sample->state,
               sample->data_address,
               sample->weight,
               {sample->branches, sample->branches + sample->branch_count}};
    detail::convert(sample->stack, sample_);
    return &sample_;
  }

  /// Those of the last sample's tracepoint, valid as long as that.
  std::vector<Value> fields() {
    return detail::values(
        [&](std::size_t index, Value* value) { return perfsym_recording_field(recording_.get(), index, value); });
  }

  /// That of the last sample's process, as it was then.
  [[nodiscard]] AddressSpace address_space() const {
    return AddressSpace(detail::make<perfsym_space>(perfsym_recording_space, recording_.get()));
  }

  /// About truncation, lost samples and files so far.
  std::vector<std::string> warnings() {
    std::vector<std::string> all;
    while (const char* warning = perfsym_recording_warning(recording_.get(), all.size())) all.emplace_back(warning);
    return all;
  }

 private:
  detail::Owned<perfsym_recording> recording_;
  Sample sample_;
};

/// The answer to a question of `perfsym_tables_open`.
class Tables {
 public:
  Tables(const std::vector<std::string>& paths, const std::string& question, const Options& options = {})
      : tables_(detail::make<perfsym_tables>(perfsym_tables_open, detail::c_strings(paths).data(), paths.size(),
                                             question.c_str(), detail::convert(options).get())) {}

  /// Empty past the end.
  [[nodiscard]] std::vector<Value> row(std::size_t index, std::size_t table = 0) const {
    return detail::values(
        [&](std::size_t column, Value* value) { return perfsym_tables_value(handle(), table, index, column, value); });
  }

  [[nodiscard]] std::vector<std::string> warnings() const { return detail::warnings_of(handle()); }
  /// For the names and Arrow.
  [[nodiscard]] const perfsym_tables* handle() const { return tables_.get(); }

 private:
  detail::Owned<perfsym_tables> tables_;
};

/// Calls `perfsym_export`, and returns its warnings.
inline std::vector<std::string> export_to(const std::string& output, const std::string& format,
                                          const std::vector<std::string>& paths, const Options& options = {}) {
  return detail::warnings_of(detail::make<perfsym_tables>(perfsym_export, detail::c_strings(paths).data(), paths.size(),
                                                          format.c_str(), output.c_str(),
                                                          detail::convert(options).get())
                                 .get());
}

}  // namespace perfsym
