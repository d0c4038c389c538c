// Text on its way through the restorer. Every decision is a replacement for one source character,
// so whatever no stage touches comes out exactly as it went in.
#pragma once
#include "text/vocabulary.h"

namespace glassrnn {

// Parts the texts of one call. No str can hold it.
constexpr char32_t kTextBreak = 0x110000;
constexpr int32_t kVerbatim = -1;

struct Range {
  Index begin, end;
  Index size() const { return end - begin; }
};

struct Document {
  std::u32string text;
  std::vector<Symbol> symbols;        // of the text as restored so far
  std::vector<int32_t> replacements;  // kVerbatim, or an index into the vocabulary's spellings
  std::vector<uint8_t> joined;        // whether a character continues a word or an address
};

}  // namespace glassrnn
