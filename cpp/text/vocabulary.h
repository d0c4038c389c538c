// What a model knows about characters and labels. Python decides all of it, since it has the
// Unicode tables.
#pragma once
#include <map>
#include <string>
#include <vector>

#include "text/word_model.h"

namespace glassrnn {

enum class Kind : uint8_t {
  other,
  space,
  line_break,
  letter,  // Latin
  digit,
  sign,        // not a letter, but typed for one, as @ is for Armenian ը
  accent,      // a combining mark
  intonation,  // a native mark that sits inside words and changes nothing about them
  native,
};

struct Symbol {
  uint16_t id;  // the network's input
  Kind kind;
  uint8_t flags;
};
constexpr uint8_t kCapital = 1, kUnknownLetter = 2;
constexpr uint16_t kOtherId = 0;
constexpr uint16_t kPlaceholder = 0, kCopy = 1;

// `repeat` is what each further letter of a stretched one (shaaat) turns into.
enum Form { kLower, kTitle, kUpper, kRepeatLower, kRepeatUpper, kForms };

struct Vocabulary {
  std::vector<Symbol> symbols;  // by code point; those past the end are `other`
  std::map<std::pair<uint16_t, char32_t>, uint16_t> composed;  // a letter and an accent
  std::vector<Suffix> letter_hashes;                           // by id
  std::vector<std::vector<uint16_t>> allowed;                  // by id: its labels but kCopy
  std::vector<std::u32string> spellings;                       // [label * kForms + form]
  std::vector<Suffix> label_hashes;

  Symbol symbol(char32_t c) const { return c < symbols.size() ? symbols[c] : Symbol{}; }
};

}  // namespace glassrnn
