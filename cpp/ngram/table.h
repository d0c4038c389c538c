// A back-off model as plain lists, which is what counting makes and what files hold.
#pragma once
#include <vector>

#include "kernels/api.h"

namespace glassrnn::ngram {

using Token = int32_t;

// kEnd is `</s>` as an n-gram's last token and `<s>` as its first. Its unigram has the
// probability of the one and the back-off of the other.
constexpr Token kEnd = 0, kUnknown = 1;
constexpr int kMostOrders = 32;

// Both are log10, as in ARPA files.
struct Weights {
  float probability, backoff;
};

// The n-grams of one order. Unigrams are listed by token, with none left out.
struct Table {
  std::vector<Token> tokens;  // [count, order]
  std::vector<Weights> weights;
};

struct TableView {
  const Token* tokens;
  const Weights* weights;
  Index count;
};

}  // namespace glassrnn::ngram
