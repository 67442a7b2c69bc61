#include "ingest/sample_tagger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "stacks/hardware_text.h"
#include "symbols/disassembler.h"

namespace perfsym::core {

void SampleTagger::begin_recording(const Recording& recorded, std::span<const Event* const> events) {
  using enum SortKey::Kind;
  tracepoints_.emplace(recorded, code_);
  recording_name_ = recorded.name();
  steps_ = {UINT64_MAX, 0};
  for (Worker& worker : workers_) worker.data_names = {};
  const auto require = [&](SortKey::Kind kind, std::uint64_t fields, std::string_view lack) {
    if (keys_.has(kind) && std::ranges::none_of(events, [&](const Event* event) { return event->has(fields); }))
      throw Error(fmt::format("{}: its samples have no {}", recorded.name(), lack));
  };
  require(cpu, PERF_SAMPLE_CPU, "CPU; record with --sample-cpu");
  require(time, PERF_SAMPLE_TIME, "times; record with --timestamp");
  require(field, PERF_SAMPLE_RAW, "fields; record a tracepoint");
  require(branch, PERF_SAMPLE_BRANCH_STACK, "branches; record with -b");
  require(data, PERF_SAMPLE_ADDR, "data addresses; record with -d, or with perf mem");
  if (!keys_.has(field)) return;
  std::set<std::string_view> names;
  for (const Event* event : events)
    std::ranges::copy(tracepoints_->field_names(*event), std::inserter(names, names.end()));
  for (const SortKey& key : keys_.keys) {
    if (key.kind == field && !names.contains(key.field))
      throw Error(
          fmt::format("{}: no field is named {}; it has {}", recorded.name(), key.field, fmt::join(names, ", ")));
  }
}

Tag::Value SampleTagger::field_of(const StackedSample& sample, std::string_view name) {
  const std::vector<PayloadField> fields = tracepoints_->values(sample);
  const auto found = std::ranges::find(fields, name, &PayloadField::name);
  if (found == fields.end()) return {};
  return std::visit(
      [&]<class Content>(const Content& content) -> Tag::Value {
        if constexpr (std::is_same_v<Content, Bytes>) {
          return texts_.intern(spaced_hex(content));
        } else {
          return content;
        }
      },
      found->content);
}

std::string_view SampleTagger::function_at(const StackedSample& sample, std::uint64_t address) {
  const Location& location = locate(sample, {address}, code_.locations);
  return labels_.get(location.id, [&]() -> std::string {
    if (const std::string_view title = code_.symbolizer.resolve(location).function().title; !title.empty())
      return std::string(title);
    return location.image == nullptr ? "[unknown]" : fmt::format("[unknown] ({})", base_name(location.image->name()));
  });
}

const Tag* SampleTagger::keep_draft(Worker& worker) {
  if (const auto found = worker.known.find(worker.draft); found != worker.known.end()) return found->second;
  Tag& kept = worker.tags.emplace_back(worker.draft);
  for (Tag::Value& value : kept.values) {
    if (auto* text = std::get_if<std::string_view>(&value)) *text = texts_.intern(*text);
  }
  return worker.known[kept] = &kept;
}

/// A stretch is cut into a piece for each step, and each piece has a stack of its own.
void SampleTagger::check_steps(const StackedSample& sample, std::uint64_t step) {
  const std::uint64_t first = sample.time / step;
  const std::uint64_t last = saturating_add(sample.time, sample.period) / step;
  if (first == last) return;
  const std::lock_guard lock(steps_mutex_);
  steps_ = {std::min(steps_.first, first), std::max(steps_.last, last)};
  frames_in_steps_ += std::min(last - first, limits::kTimeSteps) * (sample.stack->frames.size() + 1);
  if (steps_.last - steps_.first > limits::kTimeSteps || frames_in_steps_ > limits::kFramesInTimeSteps) {
    throw Error(
        fmt::format("{}: that step cuts its time into more than {} steps or {} frames; give a longer one, or choose a "
                    "part with --time",
                    recording_name_, limits::kTimeSteps, limits::kFramesInTimeSteps));
  }
}

void SampleTagger::add_tags(unsigned worker_number, const StackedSample& sample,
                            std::vector<std::pair<const Tag*, std::uint64_t>>& tags) {
  using enum SortKey::Kind;
  Worker& worker = workers_[worker_number];
  std::vector<Tag::Value>& values = worker.draft.values;
  values.clear();
  std::optional<std::size_t> branch_at;
  std::optional<std::pair<std::size_t, std::uint64_t>> time_at;  // with its step
  std::string level;
  for (const SortKey& key : keys_.keys) {
    if (key.kind == cpu) values.push_back(sample.cpu < 0 ? Tag::Value() : std::int64_t{sample.cpu});
    if (key.kind == time) {
      time_at.emplace(values.size(), key.step);
      values.emplace_back(sample.time / key.step * key.step);
    }
    if (key.kind == wait) {
      const std::string_view kind = sample.state == ThreadState::sleeping || sample.state == ThreadState::disk
                                        ? wait_kinds_.of(*sample.stack)
                                        : "";
      values.push_back(kind.empty() ? Tag::Value() : kind);
    }
    if (key.kind == field) values.push_back(field_of(sample, key.field));
    if (key.kind == branch) {
      branch_at = values.size();
      values.resize(values.size() + 2);
    }
    if (key.kind == data) {
      level = memory_level_text(sample.data_source);
      values.push_back(level == "N/A" ? Tag::Value() : std::string_view(level));
      values.emplace_back(worker.data_names.at(sample, code_.symbolizer));
      worker.draft.penalty = sample.weight;
    }
  }
  if (time_at && sample.state != ThreadState::none) {
    const auto [index, step] = *time_at;
    check_steps(sample, step);
    for (std::uint64_t at = sample.time, left = sample.period; left > 0;) {
      const std::uint64_t length = std::min(left, step - at % step);
      values[index] = at / step * step;
      tags.emplace_back(keep_draft(worker), length);
      at += length;
      left -= length;
    }
    return;
  }
  if (!branch_at) tags.emplace_back(keep_draft(worker), sample.period);
  for (std::size_t index = 0; branch_at && index < sample.branches.size(); ++index) {
    const Branch taken = sample.branches[index];
    if (taken.from == 0 && taken.to == 0) continue;  // a slot that the processor has not filled
    values[*branch_at] = function_at(sample, taken.from);
    values[*branch_at + 1] = function_at(sample, taken.to);
    worker.draft.penalty = taken.mispredicted ? 1 : 0;
    tags.emplace_back(keep_draft(worker), 1);
  }
}

}  // namespace perfsym::core
