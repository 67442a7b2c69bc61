#include "output/tables/arrow_stream.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <span>

#include "output/tables/arrow_abi.h"

namespace perfsym::core {
namespace {

constexpr std::size_t kBatchRows = 1 << 16;

/// What a schema or an array points to. A reader may move a child out and release it later, so each has its own.
template <class Node>
struct Holder {
  ~Holder() {
    for (Node& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }
  /// Makes `node` own a new one.
  static Holder& of(Node& node, const std::shared_ptr<const Table>& table, std::size_t count) {
    auto holder = std::make_unique<Holder>();
    holder->table = table;
    holder->children.resize(count);
    for (Node& child : holder->children) holder->pointers.push_back(&child);
    node.n_children = static_cast<std::int64_t>(count);
    node.children = holder->pointers.data();
    node.release = [](Node* own) {
      delete static_cast<Holder*>(own->private_data);
      own->release = nullptr;
    };
    return *static_cast<Holder*>(node.private_data = holder.release());
  }

  std::shared_ptr<const Table> table;
  std::vector<Node> children;
  std::vector<Node*> pointers;
  std::array<const void*, 3> buffers{};
};

struct StreamState {
  std::shared_ptr<const Table> table;
  std::size_t next_row = 0;
};

int fill_schema(ArrowArrayStream* stream, ArrowSchema* schema) noexcept try {
  constexpr std::int64_t kNullable = 2;
  const auto& table = static_cast<StreamState*>(stream->private_data)->table;
  *schema = {"+s", ""};
  ArrowSchema* child = Holder<ArrowSchema>::of(*schema, table, table->columns.size()).children.data();
  for (const Table::Column& column : table->columns) {
    *child = {column.has_texts()                 ? "U"
              : column.type == Table::Type::real ? "g"
                                                 : "l",
              column.name.c_str(), nullptr, kNullable};
    Holder<ArrowSchema>::of(*child++, table, 0);
  }
  return 0;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

int fill_batch(ArrowArrayStream* stream, ArrowArray* batch) noexcept try {
  auto& [table, next_row] = *static_cast<StreamState*>(stream->private_data);
  const std::size_t rows = std::min(kBatchRows, table->size() - next_row);
  *batch = {.length = static_cast<std::int64_t>(rows), .n_buffers = 1};
  if (rows == 0) return 0;
  Holder<ArrowArray>& whole = Holder<ArrowArray>::of(*batch, table, table->columns.size());
  batch->buffers = whole.buffers.data();
  ArrowArray* child = whole.children.data();
  for (const Table::Column& column : table->columns) {
    const std::span presence = std::span(column.presence).subspan(next_row / 8, (rows + 7) / 8);
    *child = {.length = batch->length, .null_count = batch->length, .n_buffers = column.has_texts() ? 3 : 2};
    for (const std::uint8_t bits : presence) child->null_count -= std::popcount(bits);
    Holder<ArrowArray>& own = Holder<ArrowArray>::of(*child, table, 0);
    own.buffers = {presence.data(), &column.numbers[next_row], column.texts.data()};
    (child++)->buffers = own.buffers.data();
  }
  next_row += rows;
  return 0;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

}  // namespace

void open_arrow_stream(std::shared_ptr<const Table> table, ArrowArrayStream* stream) {
  const auto release = [](ArrowArrayStream* own) {
    delete static_cast<StreamState*>(own->private_data);
    own->release = nullptr;
  };
  *stream = {fill_schema, fill_batch, [](ArrowArrayStream*) { return "out of memory"; }, release,
             new StreamState{std::move(table)}};
}

}  // namespace perfsym::core
