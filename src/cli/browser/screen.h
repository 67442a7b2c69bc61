#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace perfsym::core {

/// The terminal, which it restores at its end and after any signal. There is one at a time.
class Screen {
 public:
  enum class Style : std::uint8_t { plain, heading, cursor, match, user, inlined, kernel, other };
  struct Input {
    /// Beside the codes of letters.
    enum Key : std::uint16_t {
      kNone = 0,
      kEnter = '\n',
      kEscape = 27,
      kUp = 0x1000,
      kDown,
      kLeft,
      kRight,
      kPageUp,
      kPageDown,
      kBackspace,
      kClick,
      kResize
    };

    int key = kNone;
    int row = 0;
    int column = 0;
  };

  /// Throws Error if there is no terminal, with `otherwise` as what to use.
  static void require_terminal(std::string_view otherwise);
  /// Throws Error.
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  [[nodiscard]] int rows() const;
  [[nodiscard]] int columns() const;
  void clear();
  /// Fills exactly `width` columns. `text` must be printable.
  void put(int row, int column, int width, std::string_view text, Style style = Style::plain);
  /// Shows what was put, and waits for so many milliseconds at most.
  Input next_input(int timeout);

 private:
  struct Window;
  std::unique_ptr<Window> window_;
};

}  // namespace perfsym::core
