#include <perfsym/perfsym.h>

#include "api/library_state.h"
#include "base/parts.h"
#include "pipeline/sample_reader.h"

using namespace perfsym::core;

// scripts/check-abi cannot see this member, since it points to a private type.
static_assert(offsetof(perfsym_sample, stack) == offsetof(perfsym_sample, event) + sizeof(void*), "stack has moved");

struct perfsym_options {
  SessionOptions session = library_options();
};

struct perfsym_stack {
  void assign(LibraryState& state, const Stack& stack) {
    frames.clear();
    for (const StackFrame& frame : stack.frames) state.add_frames(frame, frames);
    end = stack.end;
  }

  std::vector<perfsym_frame> frames;
  StackEnd end = StackEnd::complete;
};

struct perfsym_space {
  using Listing = Lazy<std::vector<perfsym_mapping>>;

  std::shared_ptr<LibraryState> state;
  AddressSpace space;
  std::unique_ptr<Listing> listing = std::make_unique<Listing>();
};

struct perfsym_recording {
  explicit perfsym_recording(const SessionOptions& options)
      : state(std::make_shared<LibraryState>(options, true)), reader(state->session()->workload()) {}

  std::shared_ptr<LibraryState> state;
  SampleReader reader;
  const StackedSample* last = nullptr;
  perfsym_stack stack;
  perfsym_sample sample{};
  std::vector<std::string> warnings;
};

namespace {

thread_local std::array<char, 1024> last_error{};

perfsym_status fail(perfsym_status status, std::string_view message) noexcept {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

/// Runs `work` if no pointer is null, and turns its exception into a status.
template <class Work, class... Pointers>
perfsym_status guarded(Work work, const Pointers*... required) noexcept {
  if (!(... && required)) return fail(PERFSYM_ERROR_ARGUMENT, "a required argument is null");
  try {
    work();
    return PERFSYM_OK;
  } catch (const std::invalid_argument& error) {
    return fail(PERFSYM_ERROR_ARGUMENT, error.what());
  } catch (const FileError& error) {
    return fail(PERFSYM_ERROR_SYSTEM, error.what());
  } catch (const MissingPart& error) {
    return fail(PERFSYM_ERROR_SYSTEM, error.what());
  } catch (const std::bad_alloc&) {
    return fail(PERFSYM_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(PERFSYM_ERROR_FORMAT, error.what());
  }
}

/// Like `guarded`, for work that makes the result. That is null after a failure.
template <class Result, class Make, class... Pointers>
perfsym_status made(Result** result, Make make, const Pointers*... required) noexcept {
  if (result != nullptr) *result = nullptr;
  return guarded([&] { *result = make(); }, result, required...);
}

SessionOptions session_options(const perfsym_options* options) {
  return options == nullptr ? library_options() : options->session;
}

perfsym_stack* new_stack(LibraryState& state, const Stack& stack) {
  auto described = std::make_unique<perfsym_stack>();
  described->assign(state, stack);
  return described.release();
}

const perfsym_sample* next_sample(perfsym_recording& recording) {
  std::unique_lock held = recording.state->lock();
  recording.last = nullptr;
  const StackedSample* sample = recording.last = recording.reader.next();
  held.unlock();
  if (sample == nullptr) {
    recording.state->code().finder.check_unchanged();
    recording.state->session()->check_corruption();
    return nullptr;
  }
  recording.stack.assign(*recording.state, *sample->stack);
  const std::string_view comm = sample->view->comm;
  recording.sample = {sample->pid,
                      sample->tid,
                      sample->cpu,
                      sample->time,
                      sample->period,
                      comm.empty() ? "" : comm.data(),
                      sample->event->name.c_str(),
                      &recording.stack};
  return &recording.sample;
}

}  // namespace

const char* perfsym_version() { return PERFSYM_VERSION; }
const char* perfsym_last_error() { return last_error.data(); }

perfsym_status perfsym_options_new(perfsym_options** options) {
  return made(options, [] { return new perfsym_options; });
}

perfsym_status perfsym_options_set(perfsym_options* options, const char* name, const char* value) {
  return guarded([&] { set_option(options->session, name, value); }, options, name, value);
}

void perfsym_options_free(perfsym_options* options) { delete options; }

std::size_t perfsym_stack_size(const perfsym_stack* stack) { return stack == nullptr ? 0 : stack->frames.size(); }

const perfsym_frame* perfsym_stack_frame(const perfsym_stack* stack, std::size_t index) {
  return index < perfsym_stack_size(stack) ? &stack->frames[index] : nullptr;
}

const char* perfsym_stack_end(const perfsym_stack* stack) { return stack == nullptr ? "" : name_of(stack->end).data(); }
void perfsym_stack_free(perfsym_stack* stack) { delete stack; }

perfsym_status perfsym_space_new(const perfsym_options* options, perfsym_space** space) {
  return made(space,
              [&] { return new perfsym_space{std::make_shared<LibraryState>(session_options(options), false)}; });
}

perfsym_status perfsym_space_copy(const perfsym_space* space, perfsym_space** copy) {
  return made(copy, [&] { return new perfsym_space{space->state, space->space}; }, space);
}

perfsym_status perfsym_space_map(perfsym_space* space, std::uint64_t start, std::uint64_t length, std::uint64_t offset,
                                 const char* path, const char* build_id) {
  const auto map = [&] {
    space->listing = std::make_unique<perfsym_space::Listing>();
    space->space.map(space->state->make_mapping(start, length, offset, path, build_id == nullptr ? "" : build_id));
  };
  return guarded(map, space, path);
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
  return made(
      frames, [&] { return new_stack(*space->state, {{space->state->frame_at(space->space, address)}}); }, space);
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
    SessionOptions chosen = session_options(options);
    chosen.input = path;
    return new perfsym_recording(chosen);
  };
  return made(recording, open, path);
}

perfsym_status perfsym_recording_next(perfsym_recording* recording, const perfsym_sample** sample) {
  return made(sample, [&] { return next_sample(*recording); }, recording);
}

perfsym_status perfsym_recording_space(const perfsym_recording* recording, perfsym_space** space) {
  const auto copy = [&] {
    if (recording->last == nullptr) throw std::invalid_argument("there is no current sample");
    return new perfsym_space{recording->state, recording->last->view->user};
  };
  return made(space, copy, recording);
}

const char* perfsym_recording_warning(perfsym_recording* recording, std::size_t index) {
  const auto gather = [&] {
    if (index == 0) recording->warnings = recording->state->session()->warnings();
  };
  return guarded(gather, recording) == PERFSYM_OK && index < recording->warnings.size()
             ? recording->warnings[index].c_str()
             : nullptr;
}

void perfsym_recording_free(perfsym_recording* recording) { delete recording; }
