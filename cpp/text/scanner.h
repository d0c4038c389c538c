// Cuts text into passages, the stretches of Latin text that the network reads, and into words.
// The network sees lower case only, single spaces, and stretched letters only once.
#pragma once
#include "text/document.h"

namespace glassrnn {

// One input of the network and the source characters behind it.
struct Position {
  enum Role : uint8_t {
    fixed,        // always copied
    punctuation,  // may change, if a word of its passage does
    letter,
    sign,  // inside a word, but may stay as it is: the 4 of 4em and of 4rd
  };
  Index source;
  int32_t length;
  Role role;
  bool capital;
};

// What the network cannot see of a word. The decoder weighs it.
struct Word {
  Range positions;
  bool capitals;       // spell the whole word in capitals
  bool follows;        // only a space parts it from the word before
  bool acronym;        // in capitals among words that are not
  bool name;           // capitalized in mid-sentence
  bool handle;         // starts with an @, which may be a letter
  bool extension;      // a short word glued to the one before by a dot
  bool host;           // has a country's ending that is also a word, as amazon.de has
  bool camel;          // has a capital after a small letter
  bool beside_native;  // its passage borders on native text
  bool foreign;        // cannot be native: a Roman numeral, or it has a letter the model lacks
};

struct Passage {
  Range source, positions, words;
};

struct Scan {
  std::vector<int32_t> ids;
  std::vector<Position> positions;
  std::vector<Word> words;
  std::vector<Passage> passages;  // only those with a word

  Range source_of(const Word& word) const {
    const Position& last = positions[word.positions.end - 1];
    return {positions[word.positions.begin].source, last.source + last.length};
  }
};

// A longer run of letters is data, not a word, and stays as it is.
constexpr Index kLongestWord = 200;

// Appends the passages of `range` to `scan` and marks document.joined. It reads nothing outside
// `bounds`, which other threads may be working on.
void scan_text(const Vocabulary&, Document& document, Range range, Range bounds, Scan& scan);

}  // namespace glassrnn
