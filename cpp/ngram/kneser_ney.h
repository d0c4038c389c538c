// Interpolated modified Kneser-Ney (Chen and Goodman 1998), as KenLM's lmplz estimates it.
#pragma once
#include <array>
#include <span>

#include "ngram/table.h"

namespace glassrnn::ngram {

struct Discounts {
  std::array<double, 3> amounts;  // taken off a count of 1, of 2, and of 3 or more
  bool estimated;                 // false if the text was too small, and these are the fallback
};

struct Estimate {
  std::vector<Table> tables;
  std::vector<Discounts> discounts;
};

// `text` starts with kEnd and has one after each line.
Estimate estimate_kneser_ney(std::span<const Token> text, Index vocabulary, int order);

}  // namespace glassrnn::ngram
