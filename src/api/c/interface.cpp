#include "api/c/calls.h"
#include "api/library_state.h"
#include "pipeline/sample_reader.h"
#include "samples/tracepoints.h"
#include "store/content_ids.h"
#include "streams/sample_editor.h"

using namespace perfsym::core;

struct perfsym_stack {
  void assign(LibraryState& state, const Stack& stack) {
    frames.clear();
    for (const StackFrame& frame : stack.frames) state.add_frames(frame, std::nullopt, frames);
    end = stack.end;
  }

  std::vector<perfsym_frame> frames;
  StackEnd end = StackEnd::complete;
};

struct perfsym_space {
  using Listing = Lazy<std::vector<perfsym_mapping>>;

  std::shared_ptr<LibraryState> state;
  AddressSpace space;
  AddressSpace kernel;
  std::int32_t pid = 0;
  std::unique_ptr<Listing> listing = std::make_unique<Listing>();
};

struct perfsym_recording {
  explicit perfsym_recording(Request chosen)
      : options(std::move(chosen)),
        state(std::make_shared<LibraryState>(options.session, true)),
        reader(state->session()->workload()) {}

  Request options;
  std::shared_ptr<LibraryState> state;
  SampleReader reader;
  FrameMatcher matcher{options.question.edits};
  SampleEditor editor{options.question.edits, matcher, state->code().symbolizer};
  Tracepoints tracepoints{state->session()->recording(), state->code()};
  bool is_interrupted = false;
  bool has_ended = false;
  std::vector<perfsym_branch> branches;
  std::optional<std::vector<PayloadField>> fields;
  StringPool field_names;
  const StackedSample* last = nullptr;
  perfsym_stack stack;
  perfsym_sample sample{};
  std::vector<std::string> warnings;
};

namespace {

thread_local std::array<char, 1024> last_error{};
thread_local int last_errno = 0;

perfsym_stack* new_stack(LibraryState& state, const Stack& stack) {
  auto described = std::make_unique<perfsym_stack>();
  described->assign(state, stack);
  return described.release();
}

const StackedSample* replay_next(perfsym_recording& recording) try {
  const std::unique_lock held = recording.state->lock();
  if (recording.is_interrupted) throw Interrupted();
  recording.last = nullptr;
  recording.fields.reset();
  return recording.last = recording.reader.next();
} catch (const Interrupted&) {
  recording.is_interrupted = true;  // a part of a batch is lost
  throw;
}

/// False if the transforms drop it.
bool take_stack(perfsym_recording& recording, const StackedSample& sample) {
  LibraryState& state = *recording.state;
  if (recording.options.question.edits.empty()) {
    recording.stack.assign(state, *sample.stack);
    return true;
  }
  const auto* kept = recording.editor.edit(sample);
  if (kept == nullptr) return false;
  recording.stack.frames.clear();
  recording.stack.end = sample.stack->end;
  for (const auto& [frame, depth] : *kept) state.add_frames(*frame, depth, recording.stack.frames);
  return true;
}

const perfsym_sample* next_sample(perfsym_recording& recording) {
  const StackedSample* sample = replay_next(recording);
  while (sample != nullptr && !take_stack(recording, *sample)) sample = replay_next(recording);
  if (sample == nullptr) {
    recording.has_ended = true;
    recording.state->code().finder.check_unchanged();
    recording.state->session()->check_corruption(recording.options.is_strict);
    return nullptr;
  }
  std::uint64_t id = 0;
  for (std::size_t left = recording.stack.frames.size(); left > 0; --left)
    id = stack_id(id, recording.stack.frames[left - 1].id);
  recording.branches.clear();
  for (std::size_t index = 0; index < sample->branches.size(); ++index) {
    const Branch branch = sample->branches[index];
    recording.branches.push_back(
        {branch.from, branch.to, branch.cycles, static_cast<std::uint8_t>(branch.mispredicted)});
  }
  const ThreadView& view = *sample->view;
  recording.sample = {sample->pid,
                      sample->tid,
                      sample->cpu,
                      sample->time,
                      sample->period,
                      view.comm.empty() ? "" : view.comm.data(),
                      sample->event->name.c_str(),
                      &recording.stack,
                      id,
                      name_of(sample->state).data(),
                      sample->address,
                      sample->weight,
                      ContentId().add(view.user.version()).add(view.kernel.version()).value(),
                      recording.branches.data(),
                      recording.branches.size()};
  return &recording.sample;
}

}  // namespace

perfsym_status perfsym::core::fail(perfsym_status status, std::string_view message, int code) noexcept {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  last_errno = code;
  return status;
}

perfsym_options::perfsym_options() {
  session.search.access = FileAccess::read;
  session.search.cache_folder.clear();
}

void perfsym_options::set(std::string_view name, const std::string& value) {
  using enum Question::Kind;
  CommandLine line("", "");
  declare_query(line, Inputs::none);
  for (const Question::Kind kind : {sums, diff, waits, annotate}) declare_question(line, kind);
  declare_export(line);
  line.option("--title", "TEXT", "", exported.title);
  line.flag("--lines", "", session.symbols.lines);
  line.flag("--mmap", "", [this](bool is_on) { session.search.access = is_on ? FileAccess::map : FileAccess::read; });
  line.set(name, value);
}

const char* perfsym_version() { return PERFSYM_VERSION; }
const char* perfsym_last_error() { return last_error.data(); }
int perfsym_last_errno() { return last_errno; }
void perfsym_on_progress(int (*gives_up)()) { gives_up_on_work = gives_up; }

void perfsym_on_signal(int (*gives_up)()) { gives_up_on_signal = gives_up; }

perfsym_status perfsym_options_new(perfsym_options** options) {
  return made(options, [] { return new perfsym_options; });
}

perfsym_status perfsym_options_set(perfsym_options* options, const char* name, const char* value) {
  return guarded([&] { options->set(name, value); }, options, name, value);
}

void perfsym_options_free(perfsym_options* options) { delete options; }

std::size_t perfsym_stack_size(const perfsym_stack* stack) { return stack == nullptr ? 0 : stack->frames.size(); }

const perfsym_frame* perfsym_stack_frame(const perfsym_stack* stack, std::size_t index) {
  return index < perfsym_stack_size(stack) ? &stack->frames[index] : nullptr;
}

const char* perfsym_stack_end(const perfsym_stack* stack) { return stack == nullptr ? "" : name_of(stack->end).data(); }
void perfsym_stack_free(perfsym_stack* stack) { delete stack; }

perfsym_status perfsym_space_new(const perfsym_options* options, perfsym_space** space) {
  return made(space, [&] {
    return new perfsym_space{std::make_shared<LibraryState>(options_or_defaults(options).session, false)};
  });
}

perfsym_status perfsym_space_copy(const perfsym_space* space, perfsym_space** copy) {
  return made(copy, [&] { return new perfsym_space{space->state, space->space, space->kernel, space->pid}; }, space);
}

perfsym_status perfsym_space_map(perfsym_space* space, std::uint64_t start, std::uint64_t length, std::uint64_t offset,
                                 const char* path, const char* build_id) {
  const auto map = [&] {
    space->listing = std::make_unique<perfsym_space::Listing>();
    space->space.map(
        space->state->make_mapping(start, length, offset, path, build_id == nullptr ? "" : build_id, space->pid));
  };
  return guarded(map, space, path);
}

perfsym_status perfsym_space_set_pid(perfsym_space* space, std::int32_t pid) {
  const auto set = [&] {
    if (pid <= 0) throw std::invalid_argument("a pid must be positive");
    space->state->take_this_machine();
    space->pid = pid;
  };
  return guarded(set, space);
}

perfsym_status perfsym_space_add_kernel(perfsym_space* space) {
  return guarded([&] { space->kernel = space->state->kernel_space(); }, space);
}

void perfsym_space_clear(perfsym_space* space) {
  if (space == nullptr) return;
  space->space = {};
  std::destroy_at(space->listing.get());
  std::construct_at(space->listing.get());
}

perfsym_status perfsym_space_mapping(const perfsym_space* space, std::size_t index, const perfsym_mapping** mapping) {
  const auto find = [&] {
    const std::vector<perfsym_mapping>& all = space->listing->get([&] { return describe_mappings(space->space); });
    return index < all.size() ? &all[index] : nullptr;
  };
  return made(mapping, find, space);
}

perfsym_status perfsym_space_file(const perfsym_space* space, std::uint64_t address, const void** bytes,
                                  std::size_t* size) {
  const auto find = [&] {
    const Mapping* mapping = space->space.mapped().find({address});
    const ElfFile* file = mapping == nullptr ? nullptr : mapping->image->binary();
    *size = file == nullptr ? 0 : file->own_bytes().size();
    return file == nullptr ? nullptr : file->own_bytes().data();
  };
  return made(bytes, find, space, size);
}

perfsym_status perfsym_space_resolve(const perfsym_space* space, std::uint64_t address, perfsym_stack** frames) {
  const auto resolve = [&] {
    const bool is_kernel = space->space.find({address}) == nullptr && space->kernel.find({address}) != nullptr;
    const Location& location =
        space->state->code().locations.at(is_kernel ? space->kernel : space->space, {address}, is_kernel);
    return new_stack(*space->state, {{{{address}, &location}}});
  };
  return made(frames, resolve, space);
}

perfsym_status perfsym_space_unwind(const perfsym_space* space, const char* architecture, std::uint64_t ip,
                                    const perfsym_register* registers, std::size_t register_count, const void* memory,
                                    std::size_t memory_size, perfsym_stack** stack) {
  const auto walk = [&] {
    const Bytes bytes(static_cast<const std::byte*>(memory), memory == nullptr ? 0 : memory_size);
    return new_stack(*space->state,
                     space->state->unwind(space->space, architecture, ip, {registers, register_count}, bytes));
  };
  return made(stack, walk, space, architecture, registers);
}

void perfsym_space_free(perfsym_space* space) { delete space; }

perfsym_status perfsym_recording_open(const char* path, const perfsym_options* options, perfsym_recording** recording) {
  const auto open = [&] {
    Request chosen = options_or_defaults(options);
    chosen.session.input = path;
    chosen.session.samples.filter.forget_matches();
    chosen.session.symbols.lines |= chosen.question.edits.looks_at_files();
    return new perfsym_recording(chosen);
  };
  return made(recording, open, path);
}

perfsym_status perfsym_recording_next(perfsym_recording* recording, const perfsym_sample** sample) {
  return made(sample, [&] { return next_sample(*recording); }, recording);
}

perfsym_status perfsym_recording_field(perfsym_recording* recording, std::size_t index, perfsym_value* value) {
  const auto find = [&] {
    *value = {};
    const StackedSample* sample = recording->last;
    if (sample == nullptr) throw std::invalid_argument("there is no current sample");
    if (!sample->event->is_tracepoint() || sample->raw.empty()) return;
    auto& fields = recording->fields;
    if (!fields) fields = recording->tracepoints.values(*sample);
    if (index < fields->size())
      *value = value_of(recording->field_names.intern((*fields)[index].name).data(), (*fields)[index].content);
  };
  return guarded(find, recording, value);
}

perfsym_status perfsym_recording_space(const perfsym_recording* recording, perfsym_space** space) {
  const auto copy = [&] {
    if (recording->last == nullptr) throw std::invalid_argument("there is no current sample");
    return new perfsym_space{recording->state, recording->last->view->user, recording->last->view->kernel};
  };
  return made(space, copy, recording);
}

const char* perfsym_recording_warning(perfsym_recording* recording, std::size_t index) {
  const auto gather = [&] {
    if (index != 0) return;
    recording->warnings = recording->state->session()->warnings();
    if (!recording->has_ended) return;
    for (const auto& lines : {recording->options.session.samples.filter.unmatched(), recording->matcher.unmatched()})
      recording->warnings.insert(recording->warnings.end(), lines.begin(), lines.end());
  };
  return guarded(gather, recording) == PERFSYM_OK && index < recording->warnings.size()
             ? recording->warnings[index].c_str()
             : nullptr;
}

void perfsym_recording_free(perfsym_recording* recording) { delete recording; }
