#include "base/error.h"
#include "diagnosis/explain.h"
#include "diagnosis/maps.h"
#include "diagnosis/steps.h"
#include "output/wording.h"
#include "pipeline/sample_reader.h"

namespace perfsym::core {
namespace {

std::string_view how_found(FoundBy found_by) {
  switch (found_by) {
    case FoundBy::sample: return "where the thread was";
    case FoundBy::recorded_chain: return "from the chain that the kernel recorded";
    case FoundBy::unwind_rule: return "by the unwind rule of the frame before";
    case FoundBy::frame_pointer: return "by the frame pointer, for lack of a rule";
    case FoundBy::link_register: return "from the link register";
    case FoundBy::unruled_link: return "from the link register, for lack of a rule";
    case FoundBy::call_site: return "as the first word on the stack that follows a call, for lack of a rule";
    case FoundBy::interpreter: return "from the memory of the interpreter";
    case FoundBy::stitched: return "from a sample of this thread with the same last three frames at the same addresses";
    case FoundBy::tail_call: return "as the only way by jumps from the function that was called to the one that ran";
    case FoundBy::skid: return "from a chain that was taken a little after the sample";
    default: return "from the processor's record of calls";
  }
}

const Mapping* mapping_of(const ThreadView& view, const StackFrame& frame) {
  for (const AddressSpace* space : {&view.user, &view.kernel, &view.guest_user, &view.guest_kernel}) {
    const Mapping* mapping = space->find(frame.lookup_address());
    if (mapping != nullptr && mapping->image == frame.location->image) return mapping;
  }
  return nullptr;
}

void explain_registers(const Registers& registers, const Architecture& architecture, std::uint64_t dump_start,
                       Steps& steps) {
  std::string text;
  for (const unsigned number : {architecture.stack_pointer, architecture.frame_pointer}) {
    if (!registers.has(number)) continue;
    text += fmt::format("{}{} = {:#x}", text.empty() ? "" : ", ", register_name(architecture, number),
                        registers.values[number]);
    if (number == architecture.stack_pointer)
      text +=
          fmt::format(" ({} bytes into the dump)", static_cast<std::int64_t>(registers.values[number] - dump_start));
    steps.json.address(number == architecture.stack_pointer ? "sp" : "fp", registers.values[number]);
  }
  steps.add("registers", text);
}

}  // namespace

std::string explain_sample(const Workload& workload, std::uint64_t number, bool is_json) {
  SampleReader reader(workload);
  const StackedSample* sample = nullptr;
  for (std::uint64_t seen = 0; seen < number; ++seen) {
    sample = reader.next();
    if (sample == nullptr)
      throw Error(fmt::format("{}: there is no sample {}; it has {}", workload.source.recording().name(), number,
                              counted(seen, "sample")));
  }
  if (sample == nullptr) throw Error("--sample: samples count from 1");

  std::vector<Registers> trail;
  const Architecture* architecture = reader.retrace(trail);
  const Stack& stack = *sample->stack;
  std::string text = fmt::format("Sample {}: {} of {} {}/{} at {}\n", number, printable(sample->event->name),
                                 printable(sample->view->comm), sample->pid, sample->tid, seconds(sample->time));
  if (!trail.empty())
    text += fmt::format("Its stack dump has {} of {} bytes in use.\n", sample->stack_dump.size(),
                        sample->event->stack_dump_size);
  std::vector<JsonObject> frames;
  std::set<const Image*> listed;
  const auto is_own = [](const StackFrame& frame) {
    return frame.found_by != FoundBy::stitched && frame.found_by != FoundBy::tail_call;
  };
  auto own_left = static_cast<std::size_t>(std::ranges::count_if(stack.frames, is_own));
  for (std::size_t index = 0; index < stack.frames.size(); ++index) {
    const StackFrame& frame = stack.frames[index];
    Steps steps;
    steps.json.address("ip", frame.ip.value).text("found_by", name_of(frame.found_by));
    if (frame.is_return_address)
      steps.add("looked up", fmt::format("{:#x}, one less, to lie in the call", frame.lookup_address().value));
    if (is_own(frame) && own_left-- <= trail.size() && architecture != nullptr) {
      explain_registers(trail[trail.size() - 1 - own_left], *architecture,
                        trail.front().values[architecture->stack_pointer], steps);
    }
    if (const Mapping* mapping = mapping_of(*sample->view, frame)) {
      steps.add("mapping", fmt::format("#{} {}", mapping->origin, mapping_text(*mapping)));
      steps.json.raw("mapping", mapping_json(*mapping).str());
      explain_lookup(workload.code, *mapping, frame.lookup_address(), listed.insert(mapping->image).second, steps);
    } else {
      steps.add("mapping", fmt::format("none: {}", describe(frame.location->why_no_address())));
      steps.json.raw("sym", "null").text("reason", name_of(frame.location->why_no_address()));
    }
    text += fmt::format("\nFrame {}: {:#x}, {}\n{}", index, frame.ip.value, how_found(frame.found_by), steps.text);
    frames.push_back(steps.json);
  }
  if (!is_json) return text + fmt::format("\nThe stack ends here: {} ({}).\n", describe(stack.end), name_of(stack.end));
  JsonObject json;
  json.number("sample", number).number("pid", sample->pid).number("tid", sample->tid).number("time", sample->time);
  return json.text("end", name_of(stack.end)).list("frames", frames).line();
}

}  // namespace perfsym::core
