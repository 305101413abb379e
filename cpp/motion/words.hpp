// The words of the two Acclaim formats. Text is in lower case, and its lines end in '\n'.
#pragma once
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "linalg/types.hpp"

namespace kernfold::acclaim {
using Words = std::vector<std::string_view>;

// The format counts commas and brackets as white space.
inline bool is_blank(char c) {
  return static_cast<unsigned char>(c) <= ' ' ? c != '\0' : c == ',' || c == '(' || c == ')';
}

// Calls visit(number, words) for each line that holds more than blanks and a comment.
template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  Words words;
  for (size_t first = 0, last, number = 1; first < text.size(); first = last + 1, ++number) {
    last = std::min(text.find('\n', first), text.size());
    std::string_view line = text.substr(first, last - first);
    line = line.substr(0, line.find('#'));
    words.clear();
    for (size_t begin = 0, end; begin < line.size(); begin = end + 1) {
      for (end = begin; end < line.size() && !is_blank(line[end]);) ++end;
      if (end > begin) words.push_back(line.substr(begin, end - begin));
    }
    if (!words.empty()) visit(number, words);
  }
}

template <class Number>
std::optional<Number> parse(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  Number number;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if constexpr (std::is_same_v<Number, double>)  // As in Python, 1e999 is infinite and 1e-999 zero.
    if (error == std::errc::result_out_of_range) return parse<long double>(word);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return number;
}

// A short, printable form of a word from the file.
inline std::string quoted(std::string_view word) {
  std::string shown(word.substr(0, 40));
  for (char& c : shown) c = ' ' <= c && c <= '~' ? c : '?';
  return "'" + shown + "'";
}

[[noreturn]] inline void fail_at(size_t line, const std::string& message) {
  throw std::invalid_argument("line " + std::to_string(line) + ": " + message);
}
}  // namespace kernfold::acclaim
