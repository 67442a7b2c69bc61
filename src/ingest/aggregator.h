#pragma once

#include <map>

#include "ingest/leaf_table.h"
#include "ingest/place_table.h"
#include "pipeline/pipeline.h"
#include "store/child_index.h"

namespace perfsym::core {

/// Gives samples their tags.
class Tagger {
 public:
  virtual ~Tagger() = default;
  /// Before each pass. Their number never falls.
  virtual void prepare(std::size_t workers) = 0;
  /// The sample counts once for each that this adds, with the period beside it. Equal ones may have other addresses.
  virtual void add_tags(unsigned worker, const StackedSample& sample,
                        std::vector<std::pair<const Tag*, std::uint64_t>>& tags) = 0;
};

/// Counts equal stacks together, so that memory follows the number of distinct ones.
class Aggregator : public SampleSink {
 public:
  /// How much is kept apart. Threads that run the same code have mostly the same stacks, so each step costs time and
  /// memory.
  struct Detail {
    bool recordings = false;
    bool threads = false;
    bool samples = false;
    bool stack_sizes = false;  ///< Of the stacks that their dumps have cut.
  };

  /// What holds for the samples of one run of the pipeline.
  struct Pass {
    std::uint32_t recording = 0;
    HashMap<const Event*, const Event*> counted_as;
    Tagger* tagger = nullptr;
    std::string architecture;
  };

  Aggregator(std::shared_ptr<CodeKnowledge> code, Detail detail) : code_(std::move(code)), detail_(detail) {}

  [[nodiscard]] Needs needs() const override { return {.names = true}; }
  void prepare(unsigned workers, unsigned slots) override;
  void add(WorkerSlot worker_slot, const StackedSample& sample) override;
  void finish_batch(unsigned worker) override;
  void look_up_names() override;

  /// For each of several recordings, or for tags.
  void begin_pass(Pass pass);
  /// Symbolizes what is left, while its files can still be found.
  void end_pass();
  /// The samples so far, while no batch is being added. Unless it `goes_on`, their memory is freed. `events` becomes
  /// those of the profile: those with samples, and then those that it had.
  Profile profile(std::vector<const Event*>& events, bool goes_on = false);
  /// Keeps each image's first mapping of each executable part of it.
  void note_mapping(const Mapping& mapping);

 private:
  using RootKey = std::tuple<const Event*, std::int32_t, std::int32_t, const char*, StackEnd, ThreadState, const Tag*>;
  /// A thread's last stack from the outermost frame. The next one mostly starts in the same way.
  struct LastStack {
    RootKey key;
    std::uint32_t root_node = 0;
    std::size_t length = 0;                                      ///< The steps that are valid.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> steps;  ///< Locations and their nodes.
  };
  /// The last step of a stack. It is counted at the end of the batch, by when its slot has been fetched.
  struct Leaf {
    std::uint32_t parent = 0;
    std::uint32_t location_id = 0;
    const Location* location = nullptr;
    std::uint64_t period = 0;
  };

  struct Root {
    const Event* event;
    const Tag* tag;
    Profile::Root rest;
  };
  /// Until they are in a profile, its places are locations.
  struct alignas(64) Worker {
    std::vector<Root> roots;
    std::vector<Profile::Node> nodes;
    ChildIndex children;                                                   ///< By location.
    HashMap<std::pair<RootKey, std::uint32_t>, std::uint32_t> root_nodes;  ///< With the recording.
    HashMap<RootKey, std::unique_ptr<LastStack>> last_stacks;
    std::array<LastStack*, 64> recent{};  ///< By thread.
    std::vector<const Location*> seen;    ///< By id.
    std::vector<const Location*> fresh;
    std::vector<std::uint32_t> tail_calls;  ///< The ids of their locations.
    std::vector<std::pair<const Tag*, std::uint64_t>> tags;
    LeafTable leaves;
    std::vector<Leaf> new_leaves;
    std::vector<std::pair<std::uint64_t, std::vector<Profile::Sample>>> batches;  ///< With their numbers.
    std::uint64_t deepest_cut_stack = 0;
  };

  void add_tagged(WorkerSlot worker_slot, const StackedSample& sample);
  void count(WorkerSlot worker_slot, const StackedSample& sample, const Tag* tag, std::uint64_t period);
  static std::uint32_t child_of(Worker& worker, std::uint32_t parent, const StackFrame& frame);
  static void note_location(Worker& worker, const Location* location, std::uint32_t id);
  LastStack& find_last_stack(Worker& worker, const RootKey& key, std::string_view comm) const;
  void add_timed_sample(Worker& worker, std::uint64_t batch, const Profile::Sample& timed) const;
  static void add_leaves(Worker& worker);
  void measure_stack(Worker& worker, const StackedSample& sample) const;
  void add_roots(Profile& profile, std::vector<const Event*>& events) const;
  void add_stacks(Profile& profile, bool goes_on);
  /// Right after they are symbolized, while what is known of them is in the cache.
  void add_places(std::span<const Location* const> locations);
  void finish_places(bool has_chains);

  std::shared_ptr<CodeKnowledge> code_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, Profile::Mapping> mappings_;  ///< By image and offset.
  Detail detail_;
  Pass pass_;
  std::uint64_t earlier_batches_ = 0;
  std::vector<Worker> workers_;
  std::mutex places_mutex_;
  CodeTables tables_;
  PlaceTable place_table_{code_->symbolizer, tables_};
  std::mutex pending_mutex_;
  std::vector<const Location*> pending_;
  bool is_symbolizing_ = false;
};

}  // namespace perfsym::core
