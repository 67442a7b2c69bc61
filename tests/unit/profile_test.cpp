#include "store/profile.h"

#include <gtest/gtest.h>

#include "ingest/aggregator.h"
#include "query/question.h"

namespace perfsym::core {
namespace {

TEST(Profile, CanBeFilledByHand) {
  Profile profile;
  const BinaryId binary = profile.add_binary({.path = "/bin/app"});
  profile.chosen_events = {profile.events.add({"ticks"})};
  NodeId node = profile.nodes.add({.item = index_of(profile.roots.add({}))});
  for (const char* function : {"main", "work"}) {
    const std::string_view name = profile.texts->intern(function);
    const DefinitionId definition = profile.definitions.add({profile.function_for(name, binary), binary, name, name});
    profile.frames.push_back({.definition = definition});
    const PlaceId place =
        profile.places.add({.host = definition, .first_frame = index_of(definition), .frame_count = 1});
    node = profile.nodes.add({node, index_of(place), {2, 20}});
  }
  const Answer answer = sum_up(profile, {});
  const std::vector<Table::Row> rows = answer.tables.front().rows();
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].text("function"), "main");
  EXPECT_EQ(rows[0].number("total_period"), 40U);
  EXPECT_EQ(rows[1].real("total_percent"), 50);
}

TEST(Profile, CanBeReadWhileItGrowsAndOutlivesItsSource) {
  std::vector<Profile> profiles;
  {
    const auto code = std::make_shared<CodeKnowledge>();
    Aggregator aggregator(code, {.samples = true});
    aggregator.prepare(1, 1);
    const Event event{.name = "ticks"};
    const ThreadView view{};
    const Stack stack{{{{1}, &code->locations.at(nullptr, {1})}}};
    for (std::uint64_t batch = 1; batch <= 2; ++batch) {
      StackedSample sample{{}, &view, &stack};
      sample.event = &event;
      aggregator.add({0, 0, batch}, sample);
      aggregator.finish_batch(0);
      std::vector<const Event*> events;
      profiles.push_back(aggregator.profile(events, true));
      profiles.back().reader.reset();
    }
  }
  for (std::size_t index = 0; index < profiles.size(); ++index) {
    EXPECT_EQ(profiles[index].root_costs().front().samples, index + 1);
    EXPECT_EQ(profiles[index].functions.front().title, "[unknown]");
  }
}

}  // namespace
}  // namespace perfsym::core
