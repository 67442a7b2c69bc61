#include "unwind/expression.h"

#include <dwarf.h>

#include "base/byte_cursor.h"
#include "base/error.h"

namespace perfsym::core {
namespace {

class ValueStack {
 public:
  explicit ValueStack(unsigned word_size) : unused_bits_(64 - 8 * word_size) {}

  void push(std::uint64_t value) {
    if (size_ == values_.size()) throw CorruptInput("an expression's stack overflows");
    values_[size_++] = value << unused_bits_ >> unused_bits_;
  }
  std::uint64_t pop() {
    const std::uint64_t top = peek(0);
    --size_;
    return top;
  }
  std::int64_t pop_signed() { return static_cast<std::int64_t>(pop() << unused_bits_) >> unused_bits_; }
  [[nodiscard]] std::uint64_t peek(std::size_t depth) const {
    if (depth >= size_) throw CorruptInput("an expression's stack is empty");
    return values_[size_ - 1 - depth];
  }

 private:
  std::array<std::uint64_t, 32> values_{};
  std::size_t size_ = 0;
  unsigned unused_bits_;
};

std::optional<std::uint64_t> read_constant(unsigned opcode, ByteCursor& code) {
  if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) return opcode - DW_OP_lit0;
  switch (opcode) {
    case DW_OP_const1u: return code.u8();
    case DW_OP_const1s: return static_cast<std::int8_t>(code.u8());
    case DW_OP_const2u: return code.u16();
    case DW_OP_const2s: return static_cast<std::int16_t>(code.u16());
    case DW_OP_const4u: return code.u32();
    case DW_OP_const4s: return code.s32();
    case DW_OP_const8u:
    case DW_OP_const8s: return code.u64();
    case DW_OP_constu: return code.uleb();
    case DW_OP_consts: return code.sleb();
    default: return std::nullopt;
  }
}

std::uint64_t apply_binary(unsigned opcode, ValueStack& stack) {
  const std::uint64_t right = stack.peek(0);
  const std::uint64_t left = stack.peek(1);
  const std::int64_t signed_right = stack.pop_signed();
  const std::int64_t signed_left = stack.pop_signed();
  if ((opcode == DW_OP_div || opcode == DW_OP_mod) && right == 0) throw CorruptInput("an expression divides by zero");
  switch (opcode) {
    case DW_OP_plus: return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul: return left * right;
    case DW_OP_div: return signed_right == -1 ? -left : signed_left / signed_right;
    case DW_OP_mod: return left % right;
    case DW_OP_and: return left & right;
    case DW_OP_or: return left | right;
    case DW_OP_xor: return left ^ right;
    case DW_OP_shl: return right < 64 ? left << right : 0;
    case DW_OP_shr: return right < 64 ? left >> right : 0;
    case DW_OP_shra: return signed_left >> std::min<std::uint64_t>(right, 63);
    case DW_OP_eq: return left == right ? 1 : 0;
    case DW_OP_ne: return left != right ? 1 : 0;
    case DW_OP_lt: return signed_left < signed_right ? 1 : 0;
    case DW_OP_le: return signed_left <= signed_right ? 1 : 0;
    case DW_OP_gt: return signed_left > signed_right ? 1 : 0;
    case DW_OP_ge: return signed_left >= signed_right ? 1 : 0;
    default: throw CorruptInput("unknown operation in an expression");
  }
}

/// The operations that touch neither registers nor memory.
void apply_pure(unsigned opcode, Bytes expression, ByteCursor& code, ValueStack& stack) {
  switch (opcode) {
    case DW_OP_nop: break;
    case DW_OP_dup: stack.push(stack.peek(0)); break;
    case DW_OP_over: stack.push(stack.peek(1)); break;
    case DW_OP_pick: stack.push(stack.peek(code.u8())); break;
    case DW_OP_drop: stack.pop(); break;
    case DW_OP_swap:
      for (const std::uint64_t value : {stack.pop(), stack.pop()}) stack.push(value);
      break;
    case DW_OP_rot: {
      const std::array popped{stack.pop(), stack.pop(), stack.pop()};
      for (const std::uint64_t value : {popped[0], popped[2], popped[1]}) stack.push(value);
      break;
    }
    case DW_OP_neg: stack.push(-stack.pop()); break;
    case DW_OP_not: stack.push(~stack.pop()); break;
    case DW_OP_abs: {
      const std::int64_t value = stack.pop_signed();
      stack.push(value < 0 ? -static_cast<std::uint64_t>(value) : value);
      break;
    }
    case DW_OP_plus_uconst: stack.push(stack.pop() + code.uleb()); break;
    case DW_OP_skip:
    case DW_OP_bra: {
      const auto distance = static_cast<std::int16_t>(code.u16());
      if (opcode == DW_OP_skip || stack.pop() != 0)
        code = ByteCursor(expression, code.order(), expression.size() - code.left() + distance);
      break;
    }
    default: {
      const auto constant = read_constant(opcode, code);
      stack.push(constant ? *constant : apply_binary(opcode, stack));
    }
  }
}

}  // namespace

Evaluation evaluate(Bytes expression, std::optional<std::uint64_t> first, const Registers& registers,
                    const StackMemory& memory, unsigned word_size) try {
  constexpr unsigned kMostSteps = 256;
  ValueStack stack(word_size);
  if (first) stack.push(*first);
  ByteCursor code(expression, std::endian::little);
  for (unsigned steps = 0; !code.empty(); ++steps) {
    if (steps == kMostSteps) return {Evaluation::Status::damaged};
    const unsigned opcode = code.u8();
    if ((opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31) || opcode == DW_OP_bregx) {
      const std::uint64_t number = opcode == DW_OP_bregx ? code.uleb() : opcode - DW_OP_breg0;
      const bool is_granules = number == kVectorGranules && registers.vector_granules != 0;
      if (!is_granules && (number >= kRegisterCount || !registers.has(static_cast<unsigned>(number))))
        return {Evaluation::Status::unknown_register};
      stack.push((is_granules ? registers.vector_granules : registers.values[number]) + code.sleb());
    } else if (opcode == DW_OP_deref || opcode == DW_OP_deref_size) {
      const unsigned size = opcode == DW_OP_deref ? word_size : code.u8();
      const std::uint64_t address = stack.pop();
      const auto value = memory.holds(address, size)
                             ? ByteCursor(memory.bytes, std::endian::little, address - memory.start).sized(size)
                             : memory.read_elsewhere(address, size);
      if (!value) return {Evaluation::Status::outside_memory, address};
      stack.push(*value);
    } else {
      apply_pure(opcode, expression, code, stack);
    }
  }
  return {Evaluation::Status::done, stack.pop()};
} catch (const CorruptInput&) {
  return {Evaluation::Status::damaged};
}

}  // namespace perfsym::core
