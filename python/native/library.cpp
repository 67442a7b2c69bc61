// The C interface as functions of Python. Handles are capsules, and the Python side keeps each to one thread at a time.
#include <perfsym/perfsym.hpp>

#include "base/error.h"
#include "objects.h"
#include "output/tables/arrow_abi.h"

namespace perfsym::core::py {
namespace {

using detail::Owned;

/// Lets other threads run meanwhile.
template <class Work>
auto unlocked(Work work) {
  const std::unique_ptr<PyThreadState, void (*)(PyThreadState*)> state(PyEval_SaveThread(), PyEval_RestoreThread);
  return work();
}

void raise_unless_ok(perfsym_status status) {
  if (status == PERFSYM_OK) return;
  if (PyErr_Occurred() != nullptr) throw Raised();  // a signal's handler has raised it
  if (status == PERFSYM_ERROR_ARGUMENT) throw std::invalid_argument(perfsym_last_error());
  if (status == PERFSYM_ERROR_MEMORY) throw std::bad_alloc();
  if (perfsym_last_errno() == 0) throw Error(perfsym_last_error());
  PyErr_SetObject(PyExc_OSError, tuple(perfsym_last_errno(), perfsym_last_error()).get());
  throw Raised();
}

template <class Handle, class Function, class... Arguments>
Owned<Handle> made(Function function, Arguments... arguments) {
  Handle* handle = nullptr;
  raise_unless_ok(unlocked([&] { return function(arguments..., &handle); }));
  return Owned<Handle>(handle);
}

template <class Pointer>
Object capsule_of(Pointer owned) {
  using Held = typename Pointer::element_type;
  Object capsule(PyCapsule_New(owned.get(), typeid(Held*).name(), [](PyObject* own) {
    const Pointer freed(static_cast<Held*>(PyCapsule_GetPointer(own, typeid(Held*).name())));
  }));
  static_cast<void>(owned.release());  // NOLINT(bugprone-unused-return-value): the capsule has it
  return capsule;
}

/// What the first argument holds.
template <class Held>
Held* held_by(PyObject* arguments) {
  void* held = PyCapsule_GetPointer(item(arguments, 0), typeid(Held*).name());
  return held != nullptr ? static_cast<Held*>(held) : throw Raised();
}

Owned<perfsym_options> options_from(PyObject* settings) {
  auto options = made<perfsym_options>(perfsym_options_new);
  for (PyObject* setting : items(settings))
    raise_unless_ok(perfsym_options_set(options.get(), c_string_of(item(setting, 0)), c_string_of(item(setting, 1))));
  return options;
}

template <class Number>
Object number_if(bool is_known, Number number) {
  return is_known ? from(number) : none();
}

Object frame_from(const perfsym_frame& frame, const Object& type, TextCache& texts) {
  return call(type, tuple(frame.ip, number_if(frame.has_vaddr != 0, frame.vaddr), texts.or_none(frame.dso),
                          texts.or_none(frame.sym), texts.or_none(frame.file), number_if(frame.line != 0, frame.line),
                          frame.inlined != 0, texts.or_none(frame.reason), frame.id, texts.or_none(frame.build_id),
                          texts.of(frame.found_by)));
}

Object stack_from(const Owned<perfsym_stack>& stack) {
  const Object type = type_named("Frame");
  const List frames;
  TextCache texts;
  for (std::size_t index = 0; index < perfsym_stack_size(stack.get()); ++index)
    frames.append(frame_from(*perfsym_stack_frame(stack.get(), index), type, texts));
  return call(type_named("Stack"), tuple(Object(PyList_AsTuple(frames.get())), perfsym_stack_end(stack.get())));
}

Object value_from(const perfsym_value& value) {
  switch (value.kind) {
    case PERFSYM_SIGNED: return from(value.number);
    case PERFSYM_UNSIGNED: return from(static_cast<std::uint64_t>(value.number));
    case PERFSYM_REAL: return Object(PyFloat_FromDouble(value.real));
    case PERFSYM_TEXT: return from(std::string_view(value.bytes, value.size));
    case PERFSYM_BYTES: return from(as_bytes({value.bytes, value.size}));
    default: return none();
  }
}

/// Reads samples ahead without the interpreter's lock, since a busy thread would hold that for 5 ms each time.
class BatchReader {
 public:
  BatchReader(Owned<perfsym_recording> opened, bool wants_fields)
      : recording(std::move(opened)), wants_fields_(wants_fields) {}

  /// Empty at the end.
  Object next_batch() {
    copies_.clear();
    frames_.clear();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    try {
      raise_unless_ok(unlocked([this] { return read_copies(); }));
    } catch (const Error&) {
      if (copies_.empty()) throw;
      failure_ = std::current_exception();
    }
    List batch;
    for (Copy& copy : copies_) batch.append(values_of(copy));
    return batch;
  }

  Owned<perfsym_recording> recording;

 private:
  struct Copy {
    perfsym_sample sample{};
    const char* end = nullptr;
    std::size_t first_frame = 0;
    std::size_t frame_count = 0;
    Owned<perfsym_space> space;  ///< Null if it is that of the sample before.
    std::vector<perfsym_branch> branches;
    std::vector<std::pair<perfsym_value, std::string>> fields;
  };

  perfsym_status read_copies() {
    constexpr std::size_t kBatchSize = 256;
    for (const perfsym_sample* sample = nullptr; copies_.size() < kBatchSize;) {
      const perfsym_status status = perfsym_recording_next(recording.get(), &sample);
      if (sample == nullptr) return status;
      Copy copy{*sample, perfsym_stack_end(sample->stack), frames_.size(), perfsym_stack_size(sample->stack)};
      for (std::size_t index = 0; index < copy.frame_count; ++index)
        frames_.push_back(*perfsym_stack_frame(sample->stack, index));
      copy.branches.assign(sample->branches, sample->branches + sample->branch_count);
      if (copies_.empty() || copies_.back().sample.space_version != sample->space_version) {
        perfsym_space* space = nullptr;
        if (const perfsym_status copied = perfsym_recording_space(recording.get(), &space); copied != PERFSYM_OK)
          return copied;
        copy.space.reset(space);
      }
      for (perfsym_value field{}; wants_fields_;
           copy.fields.emplace_back(field, std::string(field.bytes, field.size))) {
        if (const perfsym_status read = perfsym_recording_field(recording.get(), copy.fields.size(), &field);
            read != PERFSYM_OK)
          return read;
        if (field.name == nullptr) break;
      }
      copies_.push_back(std::move(copy));
    }
    return PERFSYM_OK;
  }

  Object frames_of(const Copy& copy) {
    Object frames(PyTuple_New(static_cast<Py_ssize_t>(copy.frame_count)));
    for (std::size_t index = 0; index < copy.frame_count; ++index) {
      const perfsym_frame& frame = frames_[copy.first_frame + index];
      Object& known = known_frames_[{frame.id, frame.ip, frame.dso, frame.found_by}];
      if (!known) known = frame_from(frame, frame_type_, texts_);
      PyTuple_SetItem(frames.get(), static_cast<Py_ssize_t>(index), Py_NewRef(known.get()));
    }
    return frames;
  }

  /// In the order that `Sample` expects.
  Object values_of(Copy& copy) {
    const perfsym_sample& sample = copy.sample;
    if (copy.space) space_ = capsule_of(std::move(copy.space));
    Object details = none();
    if (!copy.branches.empty() || !copy.fields.empty()) {
      const List branches;
      for (const perfsym_branch& branch : copy.branches)
        branches.append(tuple(branch.from, branch.to, branch.mispredicted != 0, branch.cycles));
      const Dict fields;
      for (auto& [field, bytes] : copy.fields) {
        field.bytes = bytes.data();
        fields.set(texts_.of(field.name), value_from(field));
      }
      details = tuple(branches, fields);
    }
    return tuple(sample.pid, sample.tid, number_if(sample.cpu >= 0, sample.cpu), sample.time, sample.period,
                 texts_.of(sample.comm), texts_.of(sample.event), texts_.of(copy.end), frames_of(copy),
                 number_if(sample.stack_id != 0, sample.stack_id), texts_.or_none(sample.state),
                 number_if(sample.data_address != 0, sample.data_address), sample.weight, space_, details);
  }

  bool wants_fields_;
  std::vector<Copy> copies_;
  std::vector<perfsym_frame> frames_;
  std::exception_ptr failure_;  ///< It follows the samples before it.
  Object space_;
  Object frame_type_ = type_named("Frame");
  TextCache texts_;
  HashMap<std::tuple<std::uint64_t, std::uint64_t, const char*, const char*>, Object> known_frames_;
};

/// Calls `get` with each index until it gives null.
template <class Get>
Object texts_from(Get get) {
  List texts;
  for (std::size_t index = 0; const char* text = get(index); ++index) texts.append(text);
  return texts;
}

Object recording_open(PyObject* /*module*/, PyObject* arguments) {
  auto recording = made<perfsym_recording>(perfsym_recording_open, c_string_of(item(arguments, 0)),
                                           options_from(item(arguments, 1)).get());
  return capsule_of(std::make_unique<BatchReader>(std::move(recording), item(arguments, 2) == Py_True));
}

Object recording_read(PyObject* /*module*/, PyObject* arguments) {
  return held_by<BatchReader>(arguments)->next_batch();
}

Object recording_warnings(PyObject* /*module*/, PyObject* arguments) {
  return texts_from([&](std::size_t index) {
    return perfsym_recording_warning(held_by<BatchReader>(arguments)->recording.get(), index);
  });
}

Object space_new(PyObject* /*module*/, PyObject* arguments) {
  auto space = made<perfsym_space>(perfsym_space_new, options_from(item(arguments, 0)).get());
  const std::uint64_t pid = std::min<std::uint64_t>(number_of(item(arguments, 1)), INT32_MAX);
  if (pid != 0) raise_unless_ok(perfsym_space_set_pid(space.get(), static_cast<std::int32_t>(pid)));
  if (item(arguments, 2) == Py_True) raise_unless_ok(unlocked([&] { return perfsym_space_add_kernel(space.get()); }));
  return capsule_of(std::move(space));
}

Object space_copy(PyObject* /*module*/, PyObject* arguments) {
  return capsule_of(made<perfsym_space>(perfsym_space_copy, held_by<perfsym_space>(arguments)));
}

Object space_clear(PyObject* /*module*/, PyObject* arguments) {
  perfsym_space_clear(held_by<perfsym_space>(arguments));
  return none();
}

Object space_map(PyObject* /*module*/, PyObject* arguments) {
  const std::tuple given(held_by<perfsym_space>(arguments), number_of(item(arguments, 1)),
                         number_of(item(arguments, 2)), number_of(item(arguments, 3)), c_string_of(item(arguments, 4)),
                         c_string_of(item(arguments, 5)));
  raise_unless_ok(unlocked([&] { return std::apply(perfsym_space_map, given); }));
  return none();
}

Object space_mappings(PyObject* /*module*/, PyObject* arguments) {
  const perfsym_space* space = held_by<perfsym_space>(arguments);
  List all;
  const perfsym_mapping* one = nullptr;
  for (std::size_t index = 0;; ++index) {
    raise_unless_ok(unlocked([&] { return perfsym_space_mapping(space, index, &one); }));
    if (one == nullptr) return all;
    all.append(call(type_named("Mapping"),
                    tuple(one->start, one->length, one->offset, one->path,
                          *one->file == '\0' ? none() : from(one->file), number_if(one->has_bias != 0, one->bias))));
  }
}

Object space_resolve(PyObject* /*module*/, PyObject* arguments) {
  return stack_from(
      made<perfsym_stack>(perfsym_space_resolve, held_by<perfsym_space>(arguments), number_of(item(arguments, 1))));
}

Object space_unwind(PyObject* /*module*/, PyObject* arguments) {
  std::vector<perfsym_register> registers;
  registers.reserve(1);  // so that they are not null
  for (PyObject* given : items(item(arguments, 3)))
    registers.push_back({number_of(item(given, 0)), number_of(item(given, 1))});
  const std::string_view memory = bytes_of(item(arguments, 4));
  return stack_from(made<perfsym_stack>(perfsym_space_unwind, held_by<perfsym_space>(arguments),
                                        c_string_of(item(arguments, 1)), number_of(item(arguments, 2)),
                                        registers.data(), registers.size(), memory.data(), memory.size()));
}

/// With an output, it exports.
Object tables_open(PyObject* /*module*/, PyObject* arguments) {
  std::vector<const char*> paths;
  paths.reserve(1);
  for (PyObject* path : items(item(arguments, 0))) paths.push_back(c_string_of(path));
  const Owned<perfsym_options> options = options_from(item(arguments, 2));
  const char* const what = c_string_of(item(arguments, 1));
  auto tables = item(arguments, 3) == Py_None
                    ? made<perfsym_tables>(perfsym_tables_open, paths.data(), paths.size(), what, options.get())
                    : made<perfsym_tables>(perfsym_export, paths.data(), paths.size(), what,
                                           c_string_of(item(arguments, 3)), options.get());
  const Object names = texts_from([&](std::size_t index) { return perfsym_tables_name(tables.get(), index); });
  const Object warnings = texts_from([&](std::size_t index) { return perfsym_tables_warning(tables.get(), index); });
  return tuple(capsule_of(std::move(tables)), names, warnings);
}

Object tables_row(PyObject* /*module*/, PyObject* arguments) {
  Dict row;
  perfsym_value value{};
  for (std::size_t column = 0;; ++column) {
    raise_unless_ok(perfsym_tables_value(held_by<perfsym_tables>(arguments), number_of(item(arguments, 1)),
                                         number_of(item(arguments, 2)), column, &value));
    if (value.name == nullptr) return row;
    row.set(value.name, value_from(value));
  }
}

Object tables_stream(PyObject* /*module*/, PyObject* arguments) {
  static constexpr const char* kName = "arrow_array_stream";
  auto stream = std::make_unique<ArrowArrayStream>();
  Object capsule(PyCapsule_New(stream.get(), kName, [](PyObject* own) {
    const std::unique_ptr<ArrowArrayStream> left(static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(own, kName)));
    if (left->release != nullptr) left->release(left.get());
  }));
  ArrowArrayStream* filled = stream.release();
  raise_unless_ok(perfsym_tables_stream(held_by<perfsym_tables>(arguments), number_of(item(arguments, 1)), filled));
  return capsule;
}

/// Python runs its handlers only on its main thread, so the library's own threads never give up.
int run_signal_handlers() {
  if (PyGILState_GetThisThreadState() == nullptr) return 0;
  const PyGILState_STATE state = PyGILState_Ensure();
  const int result = PyErr_CheckSignals();
  PyGILState_Release(state);
  return result;
}

}  // namespace

void add_library(PyObject* module) {
  static auto functions = std::to_array<PyMethodDef>({
      {"recording_open", entry<recording_open>, METH_VARARGS},
      {"recording_read", entry<recording_read>, METH_VARARGS},
      {"recording_warnings", entry<recording_warnings>, METH_VARARGS},
      {"space_new", entry<space_new>, METH_VARARGS},
      {"space_copy", entry<space_copy>, METH_VARARGS},
      {"space_clear", entry<space_clear>, METH_VARARGS},
      {"space_map", entry<space_map>, METH_VARARGS},
      {"space_mappings", entry<space_mappings>, METH_VARARGS},
      {"space_resolve", entry<space_resolve>, METH_VARARGS},
      {"space_unwind", entry<space_unwind>, METH_VARARGS},
      {"tables_open", entry<tables_open>, METH_VARARGS},
      {"tables_row", entry<tables_row>, METH_VARARGS},
      {"tables_stream", entry<tables_stream>, METH_VARARGS},
      {},
  });
  check(PyModule_AddFunctions(module, functions.data()));
  perfsym_on_signal(run_signal_handlers);
  perfsym_on_progress(run_signal_handlers);
}

}  // namespace perfsym::core::py
