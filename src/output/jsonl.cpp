#include "output/jsonl.h"

namespace perfsym::core {

JsonObject frame_json(const Location& location, const Resolution& resolution, const SourceFrame& frame) {
  JsonObject json;
  json.text_or_null("dso", location.image == nullptr ? "" : location.image->name())
      .address("vaddr", resolution.address);
  json.text_or_null("sym", frame.name)
      .text_or_null("file", frame.position.file)
      .number_or_null("line", frame.position.line);
  json.flag("inlined", frame.is_inlined);
  if (frame.name.empty()) json.text("reason", name_of(resolution.reason_for(frame)));
  if (resolution.unnamed != nullptr && !frame.is_inlined)
    json.address("function_start", resolution.unnamed->start.value);
  if (location.image != nullptr && !location.image->inference().empty())
    json.text("inferred", location.image->inference());
  return json;
}

const std::vector<std::string>& JsonlSink::frames_of(const Location& location) {
  return frames_.get(location.id, [&] {
    const Resolution& resolution = symbolizer_.resolve(location);
    std::vector<std::string> frames;
    frames.reserve(resolution.frames.size());
    for (const SourceFrame& frame : resolution.frames)
      frames.push_back(frame_json(location, resolution, frame).members());
    return frames;
  });
}

void JsonlSink::add(Seat seat, const StackedSample& sample) {
  TextBuffer& text = text_of(seat);
  text.print(R"({{"pid":{},"tid":{},"time":{},)", sample.pid, sample.tid, sample.time);
  if (sample.event->has(PERF_SAMPLE_CPU)) text.print(R"("cpu":{},)", sample.cpu);
  text.print(R"("comm":{},"event":{},"period":{},"end":"{}","frames":[)", json_string(sample.view->comm),
             json_string(sample.event->name), sample.period, name_of(sample.stack->end));
  std::string_view opening = R"({"ip":"0x)";
  for (const StackFrame& frame : sample.stack->frames) {
    for (const std::string& members : frames_of(*frame.location)) {
      text.add(std::exchange(opening, R"(,{"ip":"0x)"));
      text.add_hex(frame.ip.value);
      text.add("\",");
      text.add(members);
      if (is_inferred(frame.found_by)) text.print(R"(,"found_by":"{}")", name_of(frame.found_by));
      text.add('}');
    }
  }
  text.add("]}\n");
}

}  // namespace perfsym::core
