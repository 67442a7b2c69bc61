#include <pybind11/stl.h>

#include "base/text.h"
#include "cli/options/script_arguments.h"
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
  bool set_itrace(const std::string& text) {
    if (!reader_) arguments.input.session.samples.trace = TraceSampling::parse(text);
    return !reader_;
  }

  bool advance() {
    if (!reader_) {
      session.samples(&arguments.input.session.samples);
      reader_ = std::make_unique<SampleReader>(session.workload());
      if (!record_handlers.empty())
        reader_->observe_records([this](const Record& record) { call_record_handler(record, record_handlers); });
    }
    sample_ = nullptr;
    sample_ = reader_->next();
    return sample_ != nullptr;
  }

  py::dict dictionary() { return dictionaries_.of(sample()); }

  /// None for other events.
  py::object tracepoint_id() {
    return sample().event->is_tracepoint() ? py::object(py::int_(sample().event->config)) : py::none();
  }

  py::dict tracepoint_formats() {
    py::dict formats;
    for (const TracingData::Format& format : tracepoints_.formats().formats)
      formats[py::int_(format.id)] =
          py::make_tuple(python_text(format.system), python_text(format.name), python_text(format.text));
    return formats;
  }

  py::dict tracepoint_fields() {
    py::dict fields;
    for (const PayloadField& value : tracepoints_.values(sample())) {
      const auto convert = []<class Content>(const Content& content) -> py::object {
        if constexpr (std::is_same_v<Content, Bytes>) {
          return py::bytearray(as_text(content).data(), content.size());
        } else if constexpr (std::is_same_v<Content, std::string_view>) {
          return python_text(content);
        } else {
          return py::int_(content);
        }
      };
      fields[python_text(value.name)] = std::visit(convert, value.content);
    }
    return fields;
  }

  py::object instruction() {
    const Bytes bytes = disassembler_.bytes_at(location());
    return bytes.empty() ? py::none() : py::object(py::bytes(as_text(bytes).data(), bytes.size()));
  }

  py::tuple source(bool has_text) {
    const SourcePosition position = session.symbolizer().resolve(location()).frames.front().position;
    const py::object file = position.file.empty() ? py::none() : python_text(position.file);
    if (has_text) return py::make_tuple(file, position.line, sources_.line(position));
    return py::make_tuple(file, position.line);
  }

  ScriptArguments arguments;
  Session session;
  py::dict record_handlers;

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
  SourceFiles sources_{{}, session.code().diagnostics};
};

}  // namespace

void define_script_run(py::module_& module) {
  py::class_<ScriptRun>(module, "ScriptRun")
      .def(py::init<const std::vector<std::string>&>())
      .def("script", [](const ScriptRun& self) { return py::bytes(self.arguments.python_script); })
      .def("script_arguments",
           [](const ScriptRun& self) {
             return std::vector<py::bytes>(self.arguments.python_arguments.begin(),
                                           self.arguments.python_arguments.end());
           })
      .def("build_id_folder", [](ScriptRun& self) { return py::bytes(self.session.code().finder.cache_folder()); })
      .def("set_itrace", &ScriptRun::set_itrace)
      .def("set_record_handlers",
           [](ScriptRun& self, py::dict handlers) { self.record_handlers = std::move(handlers); })
      .def("advance", &ScriptRun::advance)
      .def("dictionary", &ScriptRun::dictionary)
      .def("tracepoint_id", &ScriptRun::tracepoint_id)
      .def("tracepoint_formats", &ScriptRun::tracepoint_formats)
      .def("tracepoint_fields", &ScriptRun::tracepoint_fields)
      .def("instruction", &ScriptRun::instruction)
      .def("source", &ScriptRun::source)
      .def("warnings",
           [](const ScriptRun& self) {
             std::vector<std::string> lines = self.session.warnings();
             for (std::string& line : lines) line = printable(line);
             return lines;
           })
      .def("check", [](const ScriptRun& self) { self.session.check_corruption(self.arguments.input.is_strict); });
}

}  // namespace perfsym::core
