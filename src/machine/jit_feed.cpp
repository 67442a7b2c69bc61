#include "machine/jit_feed.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <ctime>

#include "base/text.h"

namespace perfsym::core {
namespace {

bool is_near(std::uint64_t one, std::uint64_t other) {
  constexpr std::uint64_t kSecond = 1'000'000'000;
  return std::max(one, other) - std::min(one, other) < kSecond;
}

}  // namespace

bool JitFeed::is_announcement(const MmapRecord& mmap) {
  const std::string_view name = base_name(mmap.path);
  return name.starts_with("jit-") && name.ends_with(".dump");
}

JitFeed::JitFeed(ReplayContext& context, const Jitdump& dump, std::string_view path, std::uint64_t announced)
    : context_(context), dump_(dump), path_(path), has_ticks_(dump.times_are_ticks) {
  // Some runtimes claim ticks and write nanoseconds.
  if (!dump.arrivals.empty() && is_near(dump.arrivals.front().time, announced)) has_ticks_ = false;
  const auto is_monotonic = [](const Event& event) {
    return event.has(abi::AttrFlag::use_clock_id) && event.clock_id == CLOCK_MONOTONIC;
  };
  shares_clock_ = has_ticks_ ? context.metadata.time_conversion.has_value()
                             : std::ranges::any_of(context.metadata.events.all(), is_monotonic);
  if (shares_clock_) {
    if (announced != 0 && !dump.arrivals.empty()) check_clock(announced);
  } else {
    context.catalog.finder().diagnostics().warn(
        fmt::format("{}: its clock is not the recording's, so where an address was used again the later code is shown; "
                    "record with -k mono",
                    path));
  }
}

/// A process in a time namespace has a clock that is shifted. But it maps its dump as soon as it has opened it.
void JitFeed::check_clock(std::uint64_t announced) {
  constexpr std::uint64_t kLongestWait = std::uint64_t{3600} * 1'000'000'000;
  const std::uint64_t first = converted(dump_.arrivals.front().time);
  const std::uint64_t opened =
      dump_.opened != 0 && first - converted(dump_.opened) < kLongestWait ? converted(dump_.opened) : first;
  if (is_near(opened, announced) || is_near(first, announced)) return;
  shift_ = announced - opened;
  context_.catalog.finder().diagnostics().warn(fmt::format(
      "{}: its clock is shifted, as in a time namespace, so its times count from when it was mapped", path_));
}

std::uint64_t JitFeed::converted(std::uint64_t time) const {
  const auto& conversion = context_.metadata.time_conversion;
  return (has_ticks_ && conversion ? conversion->nanoseconds(time) : time) + shift_;
}

void JitFeed::advance(std::uint64_t time, Change owner, AddressSpace& space) {
  images_.resize(dump_.code.size());
  for (; is_due(time); ++next_) {
    const Jitdump::Arrival& arrival = dump_.arrivals[next_];
    const JitCode& code = dump_.code[arrival.code];
    const Image*& image = images_[arrival.code];
    if (image == nullptr) {
      const Mapping* holder = space.mapped().find(arrival.address);
      image = &context_.catalog.add(holder == nullptr ? std::make_unique<JitImage>(path_, dump_, code)
                                                      : std::make_unique<JitImage>(path_, dump_, code, holder->image,
                                                                                   holder->offset_of(arrival.address)));
    }
    const auto apply = [&](Change::Kind kind, RuntimeAddress start) {
      owner.kind = kind;
      owner.time = due_time();
      owner.mapping = {
          start, {saturating_add(start.value, code.symbol.size)}, {0}, image, code.symbol.name, PROT_READ | PROT_EXEC};
      context_.changes.apply(owner, space);
    };
    if (arrival.moved_from && shares_clock_) apply(Change::Kind::code_removed, *arrival.moved_from);
    apply(Change::Kind::code_placed, arrival.address);
  }
}

}  // namespace perfsym::core
