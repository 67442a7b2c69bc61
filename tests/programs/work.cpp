// Templates, lambdas, nested inlining and a cold part, for comparing readers of debug information.

namespace work {

template <class Number>
struct Grid {
  template <class Visit>
  void for_each(Visit visit) {
    for (auto& row : cells) {
      for (Number& cell : row) visit(cell);
    }
  }

  [[nodiscard]] Number sum() {
    Number total = 0;
    for_each([&](Number cell) { total += cell * cell; });
    return total;
  }

  Number cells[9][9];
};

[[gnu::cold, gnu::noinline]] void complain(volatile int* counter) { *counter = *counter + 1; }

[[gnu::noinline]] double fill(Grid<double>& grid, int seed) {
  grid.for_each([&](double& cell) {
    cell = seed = seed * 37 % 101;
    if (seed == 100) complain(&seed);
  });
  return grid.sum();
}

}  // namespace work

int main(int count, char** /*arguments*/) {
  work::Grid<double> reals{};
  work::Grid<int> wholes{};
  wholes.for_each([&](int& cell) { cell = count++; });
  return static_cast<int>(work::fill(reals, count)) + wholes.sum();
}
