// Scoring with a back-off model. N-grams and words are found by their 64-bit hashes alone.
#pragma once
#include <span>
#include <string>
#include <string_view>

#include "ngram/table.h"
#include "runtime/hashed_store.h"

namespace glassrnn::ngram {

// All scores are natural logarithms. A kEnd in a text starts a new line.
class Model {
 public:
  Model(std::span<const TableView> tables, std::span<const std::string> spellings,
        bool by_characters);

  // Scores each token of `text` but the first, and gives the order of the n-gram that matched.
  void score_tokens(std::span<const Token> text, float* scores, int32_t* orders) const;
  // The sum over a line of UTF-8 text and its end.
  double score_line(std::string_view line) const;
  // A score for each token of the vocabulary.
  void score_next(std::span<const Token> history, float* scores) const;

  Index vocabulary() const { return std::ssize(unigrams_); }

 private:
  // The n-grams that end at one token, shortest first.
  struct Ending {
    int count;
    int listed;  // the order of the longest that the model has
    uint64_t keys[kMostOrders];
    float backoffs[kMostOrders];
  };
  struct Match {
    float score;
    int order;
  };

  void restart(Token token, Ending& ending) const;
  void extend(const Ending& before, Token token, Ending& ending) const;
  Match look_up(const Ending& before, Token token, Ending& ending) const;
  template <class Visit>
  void walk(std::span<const Token> text, Ending& last, Visit visit) const;

  int order_;
  bool by_characters_;
  std::vector<Weights> unigrams_;
  HashedStore<uint64_t, Weights> longer_;
  HashedStore<uint64_t, Token> tokens_;
  // A pruned model may list an n-gram without its parts. In any other, one miss ends a search.
  bool has_gaps_;
};

}  // namespace glassrnn::ngram
