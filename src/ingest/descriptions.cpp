#include "ingest/descriptions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace perfsym::core {

Profile::Event description_of(const Event& event) {
  const bool has_rate = event.has(abi::AttrFlag::frequency);
  std::string_view call_graphs = event.has(PERF_SAMPLE_CALLCHAIN) ? "frame pointers" : "no call graphs";
  if (event.has_branch_call_stacks()) call_graphs = "branch records";
  if (event.has_stack_dumps()) call_graphs = "stack dumps";
  return {.name = event.name,
          .bare_name = std::string(event.bare_name()),
          .counts_time = event.counts_time(),
          .is_timed = event.origin == Event::Origin::timed,
          .is_only_states = event.is_only_states(),
          .excludes_user = event.has(abi::AttrFlag::exclude_user),
          .excludes_kernel = event.has(abi::AttrFlag::exclude_kernel),
          .has_kernel_chains =
              is_one_of(event.origin, Event::Origin::recorded, Event::Origin::timed) && !event.has_branch_call_stacks(),
          .has_registers = event.has(PERF_SAMPLE_REGS_USER),
          .rate = has_rate ? event.period_or_frequency : 0,
          .period = has_rate ? 0 : event.period_or_frequency,
          .dump_size = event.stack_dump_size,
          .call_graphs = call_graphs};
}

Profile::Recording description_of(const Recording& recording) {
  const Metadata& metadata = recording.metadata();
  Profile::Recording described{.name = recording.name(),
                               .host = metadata.hostname,
                               .kernel = metadata.os_release,
                               .architecture = metadata.architecture,
                               .processor = metadata.cpu_description,
                               .command = fmt::format("{}", fmt::join(metadata.command_line, " ")),
                               .is_incomplete = !recording.damage().truncation.empty() ||
                                                !recording.damage().corruption.empty() ||
                                                !metadata.original_damage.empty(),
                               .lost_records = recording.damage().lost(),
                               .trace_gaps = recording.damage().trace_gaps};
  for (const Event& event : metadata.events.all()) described.events.push_back(description_of(event));
  if (metadata.clock) described.wall_clock = metadata.clock->wall_time_at(0);
  if (metadata.sample_times) described.start = metadata.sample_times->first;
  return described;
}

void describe_binary(const Image& image, Symbolizer& symbolizer, Profile::Binary& binary) {
  const bool is_file = image.kind() == Image::Kind::file && !image.is_vdso();
  binary.build_id = symbolizer.texts()->intern(image.build_id().hex());
  binary.inference = symbolizer.texts()->intern(image.inference());
  if (const Segment* first = image.binary() == nullptr ? nullptr : image.binary()->segment_of_type(PT_LOAD))
    binary.first_address = first->address.value;
  binary.is_program = is_file && base_name(image.name()).find(".so") == std::string_view::npos;
  binary.has_names = image.failure() == Reason::none;
  binary.is_doubted = !image.doubt().empty();
  binary.lacks_debug_info = is_file && binary.has_names && symbolizer.options().lines &&
                            symbolizer.debug_info(image) == nullptr && image.go_table() == nullptr;
}

Profile::FramePointer frame_pointer_at(const Location& location, RuleBook& rules) {
  using enum Profile::FramePointer;
  if (location.is_in_kernel() || location.image == nullptr || location.image->kind() == Image::Kind::data)
    return no_user_code;
  const UnwindRule& rule = rules.rule(location);
  const Architecture* architecture =
      rule.kind == UnwindRule::Kind::offsets ? architecture_of_elf(location.image->machine()) : nullptr;
  if (architecture == nullptr && location.image->kind() == Image::Kind::generated) return generated;
  if (architecture == nullptr || rule.cfa_register == architecture->frame_pointer) return kept;
  if (rule.return_address_is_in_link_register) return in_link_register;
  const auto saved = std::span(rule.saved).first(rule.saved_count);
  if (architecture->has_link_register &&
      std::ranges::find(saved, architecture->frame_pointer, &UnwindRule::Saved::number) != saved.end())
    return kept;
  // Go's rules go by the stack pointer and mention no register, though each function with a frame keeps the pointer.
  const ElfFile* file = location.image->binary();
  const bool is_go_frame =
      saved.size() == 1 && rule.cfa_offset > 8 && file != nullptr && file->section(".go.buildinfo") != nullptr;
  return is_go_frame ? kept : missing;
}

}  // namespace perfsym::core
