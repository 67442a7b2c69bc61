#include "streams/jsonl.h"

#include "stacks/hardware_text.h"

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
    const Resolution& resolution = code_.symbolizer.resolve(location);
    std::vector<std::string> frames;
    frames.reserve(resolution.frames.size());
    for (const SourceFrame& frame : resolution.frames)
      frames.push_back(frame_json(location, resolution, frame).members());
    return frames;
  });
}

void JsonlSink::prepare(unsigned workers, unsigned slots) {
  TextSink::prepare(workers, slots);
  data_names_.resize(workers);
  while (!edits_.empty() && editors_.size() < workers) editors_.emplace_back(edits_, matcher_, code_.symbolizer);
}

std::string JsonlSink::details_of(const StackedSample& sample, DataNames& data_names) {
  const Event& event = *sample.event;
  JsonObject json;
  if (event.is_tracepoint() && event.has(PERF_SAMPLE_RAW)) {
    JsonObject fields;
    for (const PayloadField& field : tracepoints_.values(sample)) fields.any(field.name, field.content);
    json.raw("fields", fields.str());
  }
  if (event.has(PERF_SAMPLE_ADDR)) json.address("addr", sample.address);
  if (event.has(PERF_SAMPLE_ADDR) && sample.address != 0 && event.origin == Event::Origin::recorded)
    json.text("data", data_names.at(sample, code_.symbolizer));
  if (event.has(PERF_SAMPLE_WEIGHT_TYPE)) json.number("latency", sample.weight);
  if (const std::string level = memory_level_text(sample.data_source); level != "N/A") json.text("level", level);
  std::vector<JsonObject> branches;
  for (std::size_t index = 0; index < sample.branches.size(); ++index) {
    const Branch taken = sample.branches[index];
    JsonObject& branch = branches.emplace_back();
    for (const auto& [end, address] : {std::pair("from", taken.from), {"to", taken.to}}) {
      const Resolution& resolution = code_.symbolizer.resolve(locate(sample, {address}, code_.locations));
      branch.address(end, address).text_or_null(std::string(end) + "_sym", resolution.function().name);
    }
    branch.flag("mispredicted", taken.mispredicted).number_or_null("cycles", taken.cycles);
  }
  if (event.has(PERF_SAMPLE_BRANCH_STACK)) json.list("branches", branches);
  return json.members().empty() ? "" : json.members() + ",";
}

void JsonlSink::add(WorkerSlot worker_slot, const StackedSample& sample) {
  constexpr std::uint64_t kDetails =
      PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_BRANCH_STACK;
  const auto* kept = editors_.empty() ? nullptr : editors_[worker_slot.worker].edit(sample);
  if (kept == nullptr && !editors_.empty()) return;
  TextBuffer& text = text_of(worker_slot);
  text.print(R"({{"pid":{},"tid":{},"time":{},)", sample.pid, sample.tid, sample.time);
  if (sample.event->has(PERF_SAMPLE_CPU)) text.print(R"("cpu":{},)", sample.cpu);
  if (sample.state != ThreadState::none) text.print(R"("state":"{}",)", name_of(sample.state));
  if (sample.event->has(kDetails) && sample.state == ThreadState::none)
    text.add(details_of(sample, data_names_[worker_slot.worker]));
  if (more_keys) text.add(more_keys(sample).members() + ",");
  text.print(R"("comm":{},"event":{},"period":{},"end":"{}","frames":[)", json_string(sample.view->comm),
             json_string(sample.event->name), sample.period, name_of(sample.stack->end));
  std::string_view opening = R"({"ip":"0x)";
  const auto add_frame = [&](const StackFrame& frame, const std::string& members) {
    text.add(std::exchange(opening, R"(,{"ip":"0x)"));
    text.add_hex(frame.ip.value);
    text.add("\",");
    text.add(members);
    if (is_inferred(frame.found_by)) text.print(R"(,"found_by":"{}")", name_of(frame.found_by));
    text.add('}');
  };
  if (kept != nullptr) {
    for (const auto& [frame, depth] : *kept) add_frame(*frame, frames_of(*frame->location)[depth]);
  } else {
    for (const StackFrame& frame : sample.stack->frames) {
      for (const std::string& members : frames_of(*frame.location)) add_frame(frame, members);
    }
  }
  text.add("]}\n");
}

}  // namespace perfsym::core
