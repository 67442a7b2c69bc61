#include "base/text.h"
#include "options/script_arguments.h"
#include "pipeline/sample_reader.h"
#include "record_handlers.h"
#include "sample_dictionary.h"
#include "symbols/source_files.h"

namespace perfsym::core {
namespace {

ScriptArguments parsed(const std::vector<std::string>& words) {
  ScriptArguments arguments;
  CommandLine line("perfsym script", "");
  arguments.declare(line);
  static_cast<void>(line.parse(words));
  arguments.input.session.search.access = FileAccess::read;
  arguments.input.session.stacks.has_callers = !arguments.text.hides_chains;
  return arguments;
}

/// A cursor over the samples, for `perfsym script -s`.
class ScriptRun {
 public:
  explicit ScriptRun(const std::vector<std::string>& words)
      : arguments(parsed(words)), session(arguments.input.session) {}

  /// False once the samples have begun.
  bool set_itrace(PyObject* given) {
    const std::string_view text = py::bytes_of(given);
    if (!reader_) arguments.input.session.samples.trace = TraceSampling::parse(text);
    return !reader_;
  }

  bool advance() {
    if (!reader_) {
      session.samples(&arguments.input.session.samples);
      reader_ = std::make_unique<SampleReader>(session.workload());
      if (record_handlers)
        reader_->observe_records([this](const Record& record) { call_record_handler(record, record_handlers); });
    }
    sample_ = nullptr;
    sample_ = reader_->next();
    return sample_ != nullptr;
  }

  py::Dict dictionary() { return dictionaries_.of(sample()); }

  /// None for other events.
  py::Object tracepoint_id() { return sample().event->is_tracepoint() ? py::from(sample().event->config) : py::none(); }

  py::Dict tracepoint_formats() {
    py::Dict formats;
    for (const auto& [id, format] : tracepoints_.formats().formats)
      formats.set(id, py::tuple(format.system, format.name, format.text));
    return formats;
  }

  py::Dict tracepoint_fields() {
    py::Dict fields;
    for (const PayloadField& value : tracepoints_.values(sample())) {
      const auto convert = []<class Content>(const Content& content) -> py::Object {
        if constexpr (std::is_same_v<Content, Bytes>) {
          return py::Object(PyByteArray_FromStringAndSize(as_text(content).data(), std::ssize(content)));
        } else {
          return py::from(content);
        }
      };
      fields.set(value.name, std::visit(convert, value.content));
    }
    return fields;
  }

  py::Object instruction() {
    const Bytes bytes = disassembler_.bytes_at(location());
    return bytes.empty() ? py::none() : py::from(bytes);
  }

  py::Object source(PyObject* has_text) {
    const SourcePosition position = session.symbolizer().resolve(location()).frames.front().position;
    const py::Object file = position.file.empty() ? py::none() : py::from(position.file);
    if (has_text == Py_True) return py::tuple(file, position.line, sources_.line(position));
    return py::tuple(file, position.line);
  }

  [[nodiscard]] py::Object script() const { return py::from(as_bytes(arguments.python_script)); }
  py::Object build_id_folder() { return py::from(as_bytes(session.code().finder.cache_folder())); }
  [[nodiscard]] py::Object script_arguments() const {
    py::List words;
    for (const std::string& word : arguments.python_arguments) words.append(as_bytes(word));
    return words;
  }

  py::Object set_record_handlers(PyObject* handlers) {
    if (PyDict_Size(handlers) > 0) record_handlers = py::Object::borrowed(handlers);
    return py::none();
  }

  [[nodiscard]] py::Object warnings() const {
    py::List lines;
    for (const std::string& line : session.warnings()) lines.append(printable(line));
    return lines;
  }

  [[nodiscard]] py::Object check() const {
    session.check_corruption(arguments.input.is_strict);
    return py::none();
  }

  ScriptArguments arguments;
  Session session;
  py::Object record_handlers;

 private:
  [[nodiscard]] const StackedSample& sample() const {
    if (sample_ == nullptr) throw Error("there is no current sample");
    return *sample_;
  }
  const Location& location() { return locate(sample(), {sample().ip}, session.code().locations); }

  std::unique_ptr<SampleReader> reader_;
  const StackedSample* sample_ = nullptr;
  SampleDictionaries dictionaries_{session.metadata(), session.code(), arguments.text.has_full_paths};
  Tracepoints tracepoints_{session.recording(), session.code()};
  Disassembler disassembler_;
  SourceFiles sources_{session.symbolizer(), session.code().diagnostics};
};

/// Only `open_script_run` makes one, so it is never empty.
struct ScriptRunObject {
  PyObject base;
  ScriptRun* run;
};

template <auto Method>
py::Object call_method(PyObject* self, PyObject* arguments) {
  ScriptRun& run = *reinterpret_cast<ScriptRunObject*>(self)->run;
  if constexpr (std::is_invocable_v<decltype(Method), ScriptRun&>) {
    return py::from((run.*Method)());
  } else {
    return py::from((run.*Method)(py::item(arguments, 0)));
  }
}

template <auto Method>
PyMethodDef method(const char* name) {
  return {name, py::entry<call_method<Method>>, METH_VARARGS};
}

py::Object open_script_run(PyObject* module, PyObject* arguments) {
  std::vector<std::string> words;
  for (PyObject* word : py::items(arguments)) words.emplace_back(py::bytes_of(word));
  auto run = std::make_unique<ScriptRun>(words);
  const py::Object type(PyObject_GetAttrString(module, "ScriptRun"));
  py::Object made(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.get()), 0));
  reinterpret_cast<ScriptRunObject*>(made.get())->run = run.release();
  return made;
}

void free_script_run(PyObject* self) {
  const py::Object type(reinterpret_cast<PyObject*>(Py_TYPE(self)));
  delete reinterpret_cast<ScriptRunObject*>(self)->run;
  PyObject_Free(self);
}

}  // namespace

void py::add_script_run(PyObject* module) {
  static std::array methods{
      method<&ScriptRun::script>("script"),
      method<&ScriptRun::script_arguments>("script_arguments"),
      method<&ScriptRun::build_id_folder>("build_id_folder"),
      method<&ScriptRun::set_itrace>("set_itrace"),
      method<&ScriptRun::set_record_handlers>("set_record_handlers"),
      method<&ScriptRun::advance>("advance"),
      method<&ScriptRun::dictionary>("dictionary"),
      method<&ScriptRun::tracepoint_id>("tracepoint_id"),
      method<&ScriptRun::tracepoint_formats>("tracepoint_formats"),
      method<&ScriptRun::tracepoint_fields>("tracepoint_fields"),
      method<&ScriptRun::instruction>("instruction"),
      method<&ScriptRun::source>("source"),
      method<&ScriptRun::warnings>("warnings"),
      method<&ScriptRun::check>("check"),
      PyMethodDef{},
  };
  auto slots = std::to_array<PyType_Slot>(
      {{Py_tp_methods, methods.data()}, {Py_tp_dealloc, reinterpret_cast<void*>(free_script_run)}, {}});
  PyType_Spec type{"perfsym._native.ScriptRun", sizeof(ScriptRunObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
  check(PyModule_AddObjectRef(module, "ScriptRun", Object(PyType_FromSpec(&type)).get()));
  static auto functions = std::to_array<PyMethodDef>({{"open_script_run", entry<open_script_run>, METH_VARARGS}, {}});
  check(PyModule_AddFunctions(module, functions.data()));
}

}  // namespace perfsym::core
