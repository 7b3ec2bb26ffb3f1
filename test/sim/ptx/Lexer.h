#ifndef POLYLIFT_SIM_PTX_LEXER_H
#define POLYLIFT_SIM_PTX_LEXER_H

#include "Error.h"
#include "ptx/Program.h"

namespace sim {

/// Splits PTX into words, strings and single marks. A word keeps its dots, so
/// `ld.global.f32`, `%tid.x` and `7.8` are one token each.
class Lexer {
public:
  explicit Lexer(std::string_view Text) : Text(Text) { advance(); }

  /// The next token, which is empty at the end.
  std::string_view peek() const { return Token; }
  unsigned getLine() const { return Line; }
  bool isAtNumber() const;

  std::string_view take();
  bool accept(std::string_view Expected);
  void expect(std::string_view Expected);
  std::string_view takeWord();
  Operand takeNumber();
  uint64_t takeInteger();
  /// Drops the next token and all others on its line.
  void skipLine();

  [[noreturn]] void fail(const std::string &Message,
                         CUresult Code = CUDA_ERROR_INVALID_PTX) const;
  [[noreturn]] void failExpecting(std::string_view Expected) const;

private:
  void skipWhitespace();
  void advance();

  std::string_view Text; // What follows Token.
  std::string_view Token;
  unsigned Line = 1;
};

} // namespace sim

#endif
