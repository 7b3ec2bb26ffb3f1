#include "ptx/Lexer.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace sim {

static bool isDigit(char C) { return C >= '0' && C <= '9'; }

static bool isWordCharacter(char C) {
  return (C >= 'a' && C <= 'z') || (C >= 'A' && C <= 'Z') || isDigit(C) ||
         C == '.' || C == '%' || C == '_' || C == '$';
}

static size_t getWordLength(std::string_view Text) {
  size_t End = 0;
  while (End < Text.size()) {
    // The sign of an exponent, as in 1.5e-3, belongs to its number.
    bool InExponent = (Text[End] == '-' || Text[End] == '+') &&
                      isDigit(Text[0]) && (Text[End - 1] | ' ') == 'e' &&
                      Text.find('.') < End;
    if (isWordCharacter(Text[End]) || InExponent)
      ++End;
    else if (Text.substr(End).starts_with("::"))
      End += 2;
    else
      break;
  }
  return End;
}

void Lexer::skipWhitespace() {
  while (!Text.empty()) {
    size_t Length = 1;
    if (Text.starts_with("//")) {
      Length = std::min(Text.find('\n'), Text.size());
    } else if (Text.starts_with("/*")) {
      Length = Text.find("*/", 2);
      if (Length == std::string_view::npos)
        fail("unterminated comment");
      Length += 2;
      Line += std::ranges::count(Text.substr(0, Length), '\n');
    } else if (Text[0] == '\n') {
      ++Line;
    } else if (Text[0] != ' ' && Text[0] != '\t' && Text[0] != '\r') {
      return;
    }
    Text.remove_prefix(Length);
  }
}

void Lexer::advance() {
  skipWhitespace();
  size_t Length = getWordLength(Text);
  if (Text.starts_with('"')) {
    for (Length = 1; Length < Text.size() && Text[Length] != '"'; ++Length)
      Length += Text[Length] == '\\';
    if (Length++ >= Text.size())
      fail("unterminated string");
  }
  Token = Text.substr(0, std::max<size_t>(Length, 1));
  Text.remove_prefix(Token.size());
}

bool Lexer::isAtNumber() const {
  return Token == "-" || (!Token.empty() && isDigit(Token[0]));
}

std::string_view Lexer::take() {
  if (Token.empty())
    fail("unexpected end of input");
  std::string_view Taken = Token;
  advance();
  return Taken;
}

bool Lexer::accept(std::string_view Expected) {
  if (Token != Expected)
    return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view Expected) {
  if (!accept(Expected))
    failExpecting("'" + std::string(Expected) + "'");
}

std::string_view Lexer::takeWord() {
  if (Token.empty() || !isWordCharacter(Token[0]) || isDigit(Token[0]))
    failExpecting("a name");
  return take();
}

template <class T, class... Options>
static bool parseAll(std::string_view Text, T &Value, Options... Base) {
  auto [End, Failure] =
      std::from_chars(Text.begin(), Text.end(), Value, Base...);
  return Failure == std::errc() && End == Text.end();
}

static bool parseNumber(std::string_view Text, Operand &Number) {
  char Prefix = Text.size() > 2 && Text[0] == '0' ? char(Text[1] | ' ') : '\0';
  if (Prefix == 'f' || Prefix == 'd') {
    Number.Kind = Prefix == 'f' ? Operand::Single : Operand::Double;
    return Text.size() == (Prefix == 'f' ? 10 : 18) &&
           parseAll(Text.substr(2), Number.Value, 16);
  }
  if (Text.find('.') != std::string_view::npos) {
    double Value = 0;
    bool Parsed = parseAll(Text, Value);
    Number.Kind = Operand::Double;
    Number.Value = std::bit_cast<uint64_t>(Value);
    return Parsed;
  }
  Number.Kind = Operand::Integer;
  if (Text.ends_with('U'))
    Text.remove_suffix(1);
  if (Prefix == 'x' || Prefix == 'b')
    return parseAll(Text.substr(2), Number.Value, Prefix == 'x' ? 16 : 2);
  return parseAll(Text, Number.Value, Text.starts_with('0') ? 8 : 10);
}

Operand Lexer::takeNumber() {
  bool Negative = accept("-");
  Operand Number;
  if (!parseNumber(Token, Number))
    failExpecting("a number");
  advance();
  if (Negative && Number.Kind == Operand::Integer)
    Number.Value = -Number.Value;
  else if (Negative)
    Number.Value ^= uint64_t(1) << (Number.Kind == Operand::Single ? 31 : 63);
  return Number;
}

uint64_t Lexer::takeInteger() {
  Operand Number = takeNumber();
  if (Number.Kind != Operand::Integer)
    fail("expected an integer");
  return Number.Value;
}

void Lexer::skipLine() {
  Text.remove_prefix(std::min(Text.find('\n'), Text.size()));
  advance();
}

void Lexer::fail(const std::string &Message, CUresult Code) const {
  throw Error(Code, "line " + std::to_string(Line) + ": " + Message);
}

void Lexer::failExpecting(std::string_view Expected) const {
  fail("expected " + std::string(Expected) + " before " +
       (Token.empty() ? "the end of input" : "'" + std::string(Token) + "'"));
}

} // namespace sim
