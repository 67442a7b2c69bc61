#include <pybind11/stl.h>

#include "api/library_state.h"
#include "pipeline/sample_reader.h"
#include "texts.h"

namespace perfsym::core {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

SessionOptions options_from(const Settings& settings) {
  SessionOptions options = library_options();
  for (const auto& [name, value] : settings) set_option(options, name, value);
  return options;
}

/// The knowledge, with the Python objects that have been made from it.
class Shared {
 public:
  Shared(const SessionOptions& options, bool opens_recording) : state(options, opens_recording) {}

  py::tuple frames_of(std::span<const StackFrame> stack) {
    std::vector<py::handle> all;
    for (const StackFrame& frame : stack) {
      const std::pair key(frame.location->id, frame.ip.value);
      auto known = frames_.find(key);
      if (known == frames_.end()) known = frames_.emplace(key, make_frames(frame)).first;
      all.insert(all.end(), known->second.begin(), known->second.end());
    }
    py::tuple frames(all.size());
    for (std::size_t index = 0; index < all.size(); ++index)
      PyTuple_SET_ITEM(frames.ptr(), index, all[index].inc_ref().ptr());
    return frames;
  }

  LibraryState state;
  TextCache texts;
  const py::object types = py::module_::import("perfsym._types");

 private:
  std::vector<py::object> make_frames(const StackFrame& frame) {
    std::vector<perfsym_frame> plain;
    state.add_frames(frame, plain);
    std::vector<py::object> made;
    made.reserve(plain.size());
    for (const perfsym_frame& one : plain) {
      made.push_back(frame_class_(one.ip, one.has_vaddr != 0 ? std::optional(one.vaddr) : std::nullopt,
                                  texts.or_none(one.dso), texts.or_none(one.sym), texts.or_none(one.file),
                                  one.line != 0 ? std::optional(one.line) : std::nullopt, one.inlined != 0,
                                  texts.or_none(one.reason)));
    }
    return made;
  }

  py::object frame_class_ = types.attr("Frame");
  HashMap<std::pair<std::uint32_t, std::uint64_t>, std::vector<py::object>> frames_;
};

struct PythonSpace {
  [[nodiscard]] py::list mappings() const {
    py::list all;
    for (const perfsym_mapping& one : describe_mappings(space)) {
      all.append(shared->types.attr("Mapping")(one.start, one.length, one.offset, python_text(one.path),
                                               shared->texts.or_none(one.file),
                                               one.has_bias != 0 ? std::optional(one.bias) : std::nullopt));
    }
    return all;
  }

  [[nodiscard]] py::object unwind(const std::string& architecture, std::uint64_t ip,
                                  const std::map<std::uint64_t, std::uint64_t>& values,
                                  const std::string& memory) const {
    std::vector<perfsym_register> registers;
    registers.reserve(values.size());
    for (const auto& [number, value] : values) registers.push_back({number, value});
    const Stack stack = shared->state.unwind(space, architecture, ip, registers, as_bytes(memory));
    return shared->types.attr("Stack")(shared->frames_of(stack.frames), name_of(stack.end));
  }

  std::shared_ptr<Shared> shared;
  AddressSpace space;
};

/// Its frames get their names only if they are asked for.
struct PythonSample : SampleId {
  std::uint64_t period;
  std::string_view comm;
  const Event* event;
  Stack stack;
  PythonSpace space;
  py::object frames;
};

struct PythonRecording {
  explicit PythonRecording(const SessionOptions& options)
      : shared(std::make_shared<Shared>(options, true)), reader(shared->state.session()->workload()) {}

  PythonSample next() {
    const StackedSample* sample = reader.next();
    if (sample != nullptr)
      return {{*sample},     sample->period, sample->view->comm,
              sample->event, *sample->stack, {shared, sample->view->user}};
    shared->state.code().finder.check_unchanged();
    shared->state.session()->check_corruption();
    throw py::stop_iteration();
  }

  std::shared_ptr<Shared> shared;
  SampleReader reader;
};

void define_space(py::module_& module) {
  py::class_<PythonSpace>(module, "Space")
      .def(py::init([](const Settings& settings) {
        return PythonSpace{std::make_shared<Shared>(options_from(settings), false)};
      }))
      .def("copy", [](const PythonSpace& self) { return self; })
      .def("clear", [](PythonSpace& self) { self.space = {}; })
      .def("map",
           [](PythonSpace& self, std::uint64_t start, std::uint64_t length, std::uint64_t offset,
              const std::string& path, const std::string& build_id) {
             self.space.map(self.shared->state.make_mapping(start, length, offset, path, build_id));
           })
      .def("mappings", &PythonSpace::mappings)
      .def("resolve",
           [](const PythonSpace& self, std::uint64_t address) {
             return self.shared->frames_of(std::array{self.shared->state.frame_at(self.space, address)});
           })
      .def("unwind", &PythonSpace::unwind);
}

void define_sample(py::module_& module) {
  py::class_<PythonSample>(module, "Sample")
      .def_readonly("pid", &PythonSample::pid)
      .def_readonly("tid", &PythonSample::tid)
      .def_readonly("time", &PythonSample::time)
      .def_readonly("period", &PythonSample::period)
      .def_property_readonly(
          "cpu", [](const PythonSample& self) { return self.cpu < 0 ? std::nullopt : std::optional(self.cpu); })
      .def_property_readonly("comm", [](const PythonSample& self) { return self.space.shared->texts.of(self.comm); })
      .def_property_readonly("event",
                             [](const PythonSample& self) { return self.space.shared->texts.of(self.event->name); })
      .def_property_readonly(
          "end", [](const PythonSample& self) { return self.space.shared->texts.of(name_of(self.stack.end)); })
      .def_property_readonly("frames",
                             [](PythonSample& self) {
                               return self.frames ? self.frames
                                                  : self.frames = self.space.shared->frames_of(self.stack.frames);
                             })
      .def_property_readonly("address_space",
                             [](const PythonSample& self) {
                               return py::module_::import("perfsym").attr("AddressSpace").attr("_wrap")(self.space);
                             })
      .def("__repr__", [](const PythonSample& self) {
        return py::str("<Sample of {!r} {}/{} at {}>").format(python_text(self.comm), self.pid, self.tid, self.time);
      });
}

}  // namespace

void define_library(py::module_& module) {
  define_space(module);
  define_sample(module);
  py::class_<PythonRecording>(module, "Recording")
      .def(py::init([](const std::string& path, const Settings& settings) {
        SessionOptions options = options_from(settings);
        options.input = path;
        return std::make_unique<PythonRecording>(options);
      }))
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", &PythonRecording::next)
      .def_property_readonly("warnings", [](const PythonRecording& self) {
        py::list warnings;
        for (const std::string& warning : self.shared->state.session()->warnings())
          warnings.append(python_text(warning));
        return warnings;
      });
}

}  // namespace perfsym::core
