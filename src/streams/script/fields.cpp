#include "streams/script/fields.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr auto kFieldNames = std::to_array<std::string_view>(
    {"comm",       "pid",        "tid",     "cpu",      "tod",     "time",      "period",     "event",
     "flags",      "trace",      "addr",    "data_src", "weight",  "ins_lat",   "retire_lat", "ip",
     "sym",        "symoff",     "dso",     "dsoff",    "srcline", "iregs",     "uregs",      "brstack",
     "brstacksym", "brstackoff", "insnlen", "insn",     "disasm",  "phys_addr", "brstackinsn"});
constexpr auto kTypeNames = std::to_array<std::string_view>({"hw", "sw", "trace", "raw", "break", "synth"});
constexpr std::size_t kOtherType = 5;

struct Requirement {
  Field field;
  std::uint64_t sample_fields;
  std::string_view attribute;
};

constexpr auto kRequirements = std::to_array<Requirement>({
    {Field::ip, PERF_SAMPLE_IP, "IP"},
    {Field::addr, PERF_SAMPLE_ADDR, "ADDR"},
    {Field::data_src, PERF_SAMPLE_DATA_SRC, "DATA_SRC"},
    {Field::weight, PERF_SAMPLE_WEIGHT_TYPE, "WEIGHT"},
    {Field::pid, PERF_SAMPLE_TID, "TID"},
    {Field::tid, PERF_SAMPLE_TID, "TID"},
    {Field::time, PERF_SAMPLE_TIME, "TIME"},
    {Field::cpu, PERF_SAMPLE_CPU, "CPU"},
    {Field::iregs, PERF_SAMPLE_REGS_INTR, "IREGS"},
    {Field::brstackinsn, PERF_SAMPLE_BRANCH_STACK, "BRSTACK"},
    {Field::uregs, PERF_SAMPLE_REGS_USER, "UREGS"},
    {Field::phys_addr, PERF_SAMPLE_PHYS_ADDR, "PHYS_ADDR"},
    {Field::ins_lat, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT"},
    {Field::retire_lat, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT"},
});

Field field_named(std::string_view name) {
  const auto* found = std::ranges::find(kFieldNames, name);
  if (found == kFieldNames.end())
    throw Error(fmt::format("-F: the field '{}' is not supported; these are: {}", name, fmt::join(kFieldNames, ",")));
  return static_cast<Field>(found - kFieldNames.begin());
}

std::size_t type_index(const Event& event) {
  switch (event.type) {
    case PERF_TYPE_HARDWARE: return 0;
    case PERF_TYPE_SOFTWARE: return 1;
    case PERF_TYPE_TRACEPOINT: return 2;
    case PERF_TYPE_BREAKPOINT: return 4;
    case PERF_TYPE_HW_CACHE: return kOtherType;
    default: return 3;
  }
}

Fields default_fields(const Event& event, bool prints_chain) {
  Fields fields{Field::comm, Field::tid, Field::cpu, Field::time, Field::event};
  fields.add({event.is_tracepoint() ? Field::trace : Field::period});
  if (!event.is_tracepoint() || prints_chain) fields.add({Field::ip, Field::sym, Field::symoff, Field::dso});
  if (event.origin == Event::Origin::traced_branches) fields.add({Field::addr});
  if (type_index(event) == 3)
    fields.add({Field::addr, Field::data_src, Field::weight, Field::ins_lat, Field::retire_lat, Field::phys_addr});
  return fields;
}

}  // namespace

void FieldChoice::apply(std::string_view argument) {
  std::span<Choice> choices = by_type_;
  if (const std::size_t colon = argument.find(':'); colon != std::string_view::npos) {
    const auto* type = std::ranges::find(kTypeNames, argument.substr(0, colon));
    if (type == kTypeNames.end())
      throw Error(fmt::format("-F: '{}' is no event type; these are: {}", argument.substr(0, colon),
                              fmt::join(kTypeNames, ",")));
    choices = choices.subspan(static_cast<std::size_t>(type - kTypeNames.begin()), 1);
    argument.remove_prefix(colon + 1);
  } else if (argument.empty()) {
    throw Error("-F: the list of fields is empty");
  }
  const auto is_change = [](std::string_view word) { return word.starts_with('+') || word.starts_with('-'); };
  if (!is_change(argument)) std::ranges::fill(choices, Choice{.replaces_default = true});
  for (const std::string_view word : split(argument, ',')) {
    if (word.empty()) continue;
    if (is_change(word) != is_change(argument)) throw Error("-F: +field and -field cannot be mixed with plain fields");
    const Field field = field_named(word.substr(is_change(word) ? 1 : 0));
    for (Choice& choice : choices) {
      (word.starts_with('-') ? choice.removed : choice.added).add({field});
      (word.starts_with('-') ? choice.added : choice.removed).remove({field});
    }
  }
}

bool FieldChoice::asks_for(Field field) const {
  return std::ranges::any_of(by_type_, [&](const Choice& choice) { return choice.added.has(field); });
}

Fields FieldChoice::for_event(const Event& event, bool prints_chain, bool is_lenient) const {
  const Choice& choice = by_type_[type_index(event)];
  Fields fields = choice.replaces_default ? Fields() : default_fields(event, prints_chain);
  fields.add(choice.added);
  fields.remove(choice.removed);
  if (!event.is_tracepoint()) fields.remove({Field::trace});
  if (fields.has(Field::dsoff)) fields.add({Field::dso});
  for (const Requirement& requirement : kRequirements) {
    if (event.has(requirement.sample_fields)) continue;
    if (!choice.added.has(requirement.field)) {
      fields.remove({requirement.field});
    } else if (!is_lenient) {
      throw MissingField(fmt::format("Samples for '{}' event do not have {} attribute set. Cannot print '{}' field.",
                                     event.name, requirement.attribute,
                                     kFieldNames[static_cast<std::size_t>(requirement.field)]));
    }
  }
  return fields;
}

}  // namespace perfsym::core
