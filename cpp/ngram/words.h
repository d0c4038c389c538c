// Words of UTF-8 text.
#pragma once
#include <string_view>

namespace glassrnn::ngram {

constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// Removes the first word from `text` and returns it; empty if there is none.
constexpr std::string_view take_word(std::string_view& text) {
  size_t begin = 0;
  while (begin < text.size() && is_space(text[begin])) ++begin;
  size_t end = begin;
  while (end < text.size() && !is_space(text[end])) ++end;
  const std::string_view word(text.data() + begin, end - begin);
  text.remove_prefix(end);
  return word;
}

// Likewise the first character.
constexpr std::string_view take_character(std::string_view& text) {
  size_t end = !text.empty();
  while (end < text.size() && (text[end] & 0xc0) == 0x80) ++end;
  const std::string_view character(text.data(), end);
  text.remove_prefix(end);
  return character;
}

}  // namespace glassrnn::ngram
