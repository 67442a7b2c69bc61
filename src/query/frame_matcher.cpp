#include "query/frame_matcher.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <filesystem>

#include "base/error.h"
#include "base/python_calls.h"

namespace perfsym::core {
namespace {

constexpr const char* kRuntimeFunctions[] = {
    // C and C++
    "^(std|__gnu_cxx|__cxxabiv1|boost::asio|asio)::",
    "^(_start|__libc_start_(call_)?main(_impl)?|start_thread|_*(GI_*)?clone3?|execute_native_thread_routine)$",
    // Rust. In `<T as Trait>::f` the type says whose code it is, unless it is a parameter or a primitive.
    R"(^<?(&|&mut |dyn |\*const |\*mut )?(core|std|alloc|hashbrown|tokio|mio|rayon|async_std|async_task|async_executor|smol)::)",
    R"(^<?(&|&mut )?(tokio|rayon|crossbeam|futures)_\w+::)",
    R"(^<[^:]* as (core|std|alloc|rayon|tokio|futures)\w*::|^__rust|^__rdl_)", kPythonCalls,
    // Go
    R"(^runtime\.(goexit|main|mcall|systemstack|mstart\d?)(\.abi0)?$)"};
constexpr const char* kWaysToWait[] = {
    // The C library, which a static program has in itself
    R"(^_*(gthread|pthread|GI|libc|lll|futex|new_sem|IO|syscall_cancel|internal_syscall)_)",
    R"(^_*(do_futex_wait|syscall|(clock_)?nanosleep|u?sleep)$)",
    R"(^_*(pause|p?poll|p?select|epoll_p?wait|wait(pid|4|id)?|p?(read|write)(v|64)?|(recv|send)(msg|from|to)?|accept4?|connect|f(data)?sync)$)",
    // Go and Java
    R"(^(runtime|sync|syscall|internal/poll|runtime/internal/syscall|internal/runtime/syscall|os|net)\.)",
    R"(^(jdk\.internal|sun\.nio|java\.(util\.concurrent|io|net|nio|lang\.(Thread|Object|ref)))\.|^(Interpreter|call_stub)$)"};
constexpr const char* kRuntimeFiles[] = {R"(/include/c\+\+/|^/rustc/|/rustlib/src/)",
                                         R"(/(tokio|mio|rayon|crossbeam|futures|hashbrown)[a-z-]*-\d[^/]*/src/)"};
constexpr const char* kRuntimeBinaries = R"(/lib((std)?c\+\+(abi)?|std-\w+)\.so)";
constexpr const char* kScheduler =
    R"(^(__)?(io_|preempt_)?schedule(_\w+)?$|^(context_switch|finish_task_switch|__cond_resched)\b|)"
    R"(^(perf_trace|__traceiter|trace)_sched_switch$|^(__)?perf_(event_task_sched_out|sw_event_sched)$)";

std::unique_ptr<RE2> compiled(const std::string& pattern) {
  auto expression = std::make_unique<RE2>(pattern, RE2::Quiet);
  if (!expression->ok()) throw Error(fmt::format("'{}' is not a regular expression: {}", pattern, expression->error()));
  return expression;
}

/// Whether it is a package that lies in a project's folder, or a file in which a JIT names its code.
bool is_installed(std::string_view path) {
  static const RE2 pattern(R"(/((site|dist)-packages|node_modules)/|/(jit-\d+\.dump|perf-\d+\.map)/$)");
  return RE2::PartialMatch({path.data(), path.size()}, pattern);
}

std::string normal_path(const std::filesystem::path& path) {
  std::string text = path.lexically_normal();
  if (!text.ends_with('/')) text += '/';
  return text;
}

}  // namespace

void check_pattern(const std::string& pattern) { compiled(pattern); }

struct FrameMatcher::Rule {
  std::unique_ptr<RE2> expression;
  Marks marks;
  std::optional<Subject> only;
  std::string option;  ///< With its value; empty if it is built in.
};

[[gnu::noinline]] FrameMatcher::FrameMatcher(const StackEdits& edits) {
  const auto add = [&](const auto& patterns, Marks marks, std::optional<Subject> only = {}) {
    for (const auto& pattern : patterns) rules_.push_back({compiled(pattern), marks, only});
  };
  const auto add_typed = [&](std::string_view name, std::span<const std::string> patterns, Marks marks,
                             std::optional<Subject> only = {}) {
    for (const std::string& pattern : patterns)
      rules_.push_back({compiled(pattern), marks, only, *unmatched_.insert(fmt::format("{} {}", name, pattern)).first});
  };
  Marks next = kFirstFocus;
  for (const std::string& pattern : edits.focus) {
    if (next == 0) throw Error("there are too many patterns to focus on");
    add_typed("--focus", {&pattern, 1}, next);
    all_focus_ |= std::exchange(next, next << 1U);
  }
  add_typed("--ignore", edits.ignore, kIgnored);
  add_typed("--hide", edits.hide, kHidden);
  add_typed("--show-from", edits.show_from, kShowsFrom);
  add_typed("--hide-binary", edits.hide_binary, kPlumbing, Subject::binary);
  if (edits.hides_runtime) {
    add(kRuntimeFunctions, kPlumbing, Subject::function);
    add(kRuntimeFiles, kPlumbing, Subject::file);
    add(std::array{kRuntimeBinaries}, kPlumbing, Subject::binary);
  }
  if (edits.hides_runtime || edits.hides_scheduler) add(std::array{kScheduler}, kScheduling, Subject::function);
  if (edits.charges_askers) {
    add(kRuntimeFunctions, kSystem, Subject::function);
    add(kWaysToWait, kSystem, Subject::function);
    add(
        std::array{
            R"(/lib/python3[.\d]*t?/((threading|queue|selectors|socket|socketserver|ssl|subprocess)\.py|(asyncio|concurrent|multiprocessing)/))"},
        kSystem, Subject::file);
    add(
        std::array{
            kRuntimeBinaries,
            R"(/lib(c|pthread)[.-]|/ld-musl|^\[vdso|/lib(jvm|java|nio|net)\.so|/(lib)?python3[.\d]*t?(\.so|$)|/lib-dynload/)"},
        kSystem, Subject::binary);
  }
  for (const std::string& path : edits.mine) {
    // Debug information may have it as it was typed, or as it is from here, with or without its links.
    std::error_code ignored;
    for (const auto& form : {std::filesystem::path(path), std::filesystem::absolute(path, ignored),
                             std::filesystem::canonical(path, ignored)}) {
      if (!form.empty()) own_paths_.emplace_back(normal_path(form), *unmatched_.insert("--mine " + path).first);
    }
  }
}

FrameMatcher::~FrameMatcher() = default;

FrameMatcher::Marks FrameMatcher::match(std::string_view text, Subject subject) {
  Marks marks = 0;
  for (const Rule& rule : rules_) {
    // What a title adds to a name must not match by chance.
    const re2::StringPiece piece(text.data(), text.size());
    if (rule.only.value_or(subject) != subject ||
        !(subject == Subject::title ? RE2::FullMatch(piece, *rule.expression)
                                    : RE2::PartialMatch(piece, *rule.expression)))
      continue;
    marks |= rule.marks;
    unmatched_.erase(rule.option);
  }
  if (subject == Subject::title) return marks;
  if (subject == Subject::function) {
    // A JIT puts the source into the name, as in "py::main:/src/app.py" and "JS:main /src/app.js:3:1".
    const std::size_t path = text.find('/');
    if (path == std::string_view::npos) return marks;
    text = text.substr(path, text.find(':', path) - path);
  }
  const std::string path = own_paths_.empty() ? "" : normal_path(text);
  for (const auto& [own, option] : own_paths_) {
    // Java gives a file by its package.
    std::error_code ignored;
    const bool is_package = subject == Subject::file && text.ends_with(".java") && !text.starts_with('/') &&
                            std::filesystem::exists(own + std::string(text), ignored);
    if (!is_package && (!path.starts_with(own) || is_installed(std::string_view(path).substr(own.size() - 1))))
      continue;
    marks |= subject == Subject::binary ? kOwnBinary : kOwnSource;
    unmatched_.erase(option);
  }
  return marks;
}

FrameMatcher::Marks FrameMatcher::marks_of(std::string_view text, Subject subject) {
  if (text.empty()) return 0;
  const auto [known, is_new] = known_.try_emplace({text.data(), subject});
  return is_new ? known->second = match(text, subject) : known->second;
}

FrameMatcher::Marks FrameMatcher::marks_of(const CodeTables& code, const CodeTables::Frame& frame) {
  const std::lock_guard lock(mutex_);
  const std::string_view name = code.definition_of(frame).name;
  const std::string_view title = code.function_of(frame).title;
  const CodeTables::Binary& binary = code.binaries[code.definition_of(frame).binary];
  Marks marks = marks_of(binary.path, Subject::binary) | marks_of(code.files[frame.file], Subject::file) |
                marks_of(name.empty() ? title : name, Subject::function);
  if (!name.empty() && title.data() != name.data()) marks |= marks_of(title, Subject::title);
  // A program may well have a function that is called `schedule`.
  if (binary.is_in_kernel) marks |= kSystem | ((marks & kScheduling) != 0 ? kPlumbing : 0);
  return marks;
}

std::vector<std::string> FrameMatcher::unmatched() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> warnings;
  if (known_.empty()) return warnings;
  for (const std::string& option : unmatched_) warnings.push_back(option + " matches no frame");
  return warnings;
}

}  // namespace perfsym::core
