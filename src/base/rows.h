#pragma once

#include <cstdint>
#include <vector>

namespace perfsym::core {

template <class Id>
constexpr std::uint32_t index_of(Id id) {
  return static_cast<std::uint32_t>(id);
}

/// A table whose rows go by an enum of their own, so that no other table's ids fit.
template <class Id, class Row>
class Rows : public std::vector<Row> {
 public:
  /// Is both a range of ids and its iterator.
  struct Ids {
    [[nodiscard]] Ids begin() const { return *this; }
    [[nodiscard]] Ids end() const { return {last, last}; }
    Id operator*() const { return Id{first}; }
    void operator++() { ++first; }
    bool operator==(const Ids&) const = default;

    std::uint32_t first;
    std::uint32_t last;
  };

  using std::vector<Row>::vector;

  decltype(auto) operator[](Id id) { return std::vector<Row>::operator[](index_of(id)); }
  decltype(auto) operator[](Id id) const { return std::vector<Row>::operator[](index_of(id)); }
  [[nodiscard]] Id next_id() const { return static_cast<Id>(this->size()); }
  /// Those that it has now.
  [[nodiscard]] Ids ids() const { return {0, index_of(next_id())}; }
  Id add(Row row) {
    this->push_back(std::move(row));
    return static_cast<Id>(this->size() - 1);
  }
};

}  // namespace perfsym::core
