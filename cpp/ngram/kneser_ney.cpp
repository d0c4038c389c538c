#include "ngram/kneser_ney.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/buffer.h"
#include "runtime/interrupt.h"

namespace glassrnn::ngram {
namespace {

// Counting reads and writes all over its arrays, so it fetches this many entries ahead, and takes
// the runtime's memory, whose huge pages make such reads cheaper.
constexpr size_t kAhead = 24;

template <class T>
class Array : public std::span<T> {
 public:
  explicit Array(size_t size) : memory_(allocate<T>(Index(size))) { shrink_to(size); }
  void shrink_to(size_t size) { std::span<T>::operator=({memory_.get(), size}); }
  const T& ahead_of(size_t index) const {
    return (*this)[std::min(index + kAhead, this->size() - 1)];
  }

 private:
  Buffer<T> memory_;
};

// `context` and `suffix` index the order below: this without its newest, and its oldest, token.
struct Gram {
  int32_t position, context, suffix, count;
};
using Level = Array<Gram>;

// A common character's run is a good part of the text, too long to sort without a check.
constexpr size_t kLongRun = 1 << 20;

void sort_long_run(std::span<uint64_t> run) {
  for (; run.size() > kLongRun; run = run.subspan(run.size() / 2)) {
    std::ranges::nth_element(run, run.begin() + std::ssize(run) / 2);
    check_interrupt();
    sort_long_run(run.first(run.size() / 2));
  }
  std::ranges::sort(run);
}

// Keeps the text's positions sorted by the n-gram that starts there. The next order then only
// has to sort each run of equal n-grams by one more token.
class Counter {
 public:
  Counter(std::span<const Token> text, Index vocabulary)
      : text_(text), gram_at_(text.size()), positions_(text.size() - 1) {
    Level& unigrams = levels_.emplace_back(vocabulary);
    std::ranges::fill(unigrams, Gram{});
    std::ranges::copy(text, gram_at_.begin());
    for (const Token token : text.first(positions_.size())) ++unigrams[token].count;
    std::vector<Index> next(vocabulary);
    for (Index t = 1; t < vocabulary; ++t) next[t] = next[t - 1] + unigrams[t - 1].count;
    for (int32_t at = 0; at < std::ssize(positions_); ++at) {
      check_interrupt_at(at);
      positions_[next[text[at]]++] = at;
    }
  }

  void count_next_order() {
    const Index known = std::ssize(levels_);
    Level longer(positions_.size());
    Array<int32_t> longer_at(text_.size());
    std::vector<uint64_t> run;
    Index read = 0, written = 0;
    int32_t last = -1;
    for (int32_t context = 0; const Gram& gram : levels_.back()) {
      run.clear();
      const bool ends_line = known > 1 && text_[gram.position + known - 1] == kEnd;
      for (Index i = read; i < read + gram.count; ++i) {
        const int32_t at = positions_[i], soon = positions_.ahead_of(i);
        __builtin_prefetch(text_.data() + soon + known);
        __builtin_prefetch(gram_at_.data() + soon + 1);
        __builtin_prefetch(longer_at.data() + soon);
        if (!ends_line) run.push_back(uint64_t(text_[at + known]) << 32 | uint32_t(at));
      }
      check_interrupt_within(read, read + gram.count);
      read += gram.count;
      run.size() > kLongRun ? sort_long_run(run) : std::sort(run.begin(), run.end());
      for (size_t i = 0; i < run.size(); ++i) {
        const int32_t at = positions_[written++] = int32_t(run[i]);
        if (i == 0 || run[i] >> 32 != run[i - 1] >> 32)
          longer[++last] = {at, context, gram_at_[at + 1], 0};
        ++longer[last].count;
        longer_at[at] = last;
      }
      ++context;
    }
    positions_.shrink_to(written);
    longer.shrink_to(last + 1);
    gram_at_ = std::move(longer_at);
    levels_.push_back(std::move(longer));
  }

  // Below the top order, an n-gram counts the different tokens seen before it, unless it starts
  // a line, where there are none.
  std::vector<Level> adjusted() && {
    for (size_t n = 0; n + 1 < levels_.size(); ++n) {
      check_interrupt();
      for (Gram& gram : levels_[n])
        if (n == 0 || text_[gram.position] != kEnd) gram.count = 0;
      for (const Gram& gram : levels_[n + 1]) ++levels_[n][gram.suffix].count;
    }
    return std::move(levels_);
  }

 private:
  std::span<const Token> text_;
  Array<int32_t> gram_at_, positions_;
  std::vector<Level> levels_;
};

Discounts discounts_of(const Level& level) {
  constexpr Discounts kFallback{{0.5, 1, 1.5}, false};
  double with_count[5] = {};
  for (const Gram& gram : level)
    if (gram.count <= 4) ++with_count[gram.count];
  Discounts discounts{{}, true};
  for (int k = 1; k <= 3; ++k) {
    if (with_count[k] == 0) return kFallback;
    const double y = with_count[1] / (with_count[1] + 2 * with_count[2]);
    discounts.amounts[k - 1] = k - (k + 1) * y * with_count[k + 1] / with_count[k];
    if (discounts.amounts[k - 1] <= 0) return kFallback;
  }
  return discounts;
}

// Returns the level's probabilities, and gives each context in `below` its back-off.
Array<double> interpolate(const Level& level, const Discounts& discounts,
                          const Array<double>& shorter, Table* below) {
  const auto discount = [&](const Gram& gram) {
    return gram.count ? discounts.amounts[std::min(gram.count, 3) - 1] : 0.0;
  };
  Array<double> probabilities(level.size());
  for (size_t begin = 0, end = 0; begin < level.size(); begin = end) {
    double total = 0, freed = 0;
    for (; end < level.size() && level[end].context == level[begin].context; ++end)
      total += level[end].count, freed += discount(level[end]);
    for (size_t i = begin; i < end; ++i) {
      __builtin_prefetch(&shorter[level.ahead_of(i).suffix]);
      probabilities[i] =
          (level[i].count - discount(level[i]) + freed * shorter[level[i].suffix]) / total;
    }
    check_interrupt_within(Index(begin), Index(end));
    if (below) below->weights[level[begin].context].backoff = float(std::log10(freed / total));
  }
  return probabilities;
}

Table list(const Level& level, Index order, std::span<const Token> text,
           const Array<double>& probabilities) {
  Table table{std::vector<Token>(level.size() * order), std::vector<Weights>(level.size())};
  if (order == 1) std::iota(table.tokens.begin(), table.tokens.end(), 0);
  for (size_t i = 0; i < level.size(); ++i) {
    check_interrupt_at(Index(i));
    __builtin_prefetch(&text[level.ahead_of(i).position]);
    if (order > 1) std::copy_n(&text[level[i].position], order, &table.tokens[i * order]);
    table.weights[i].probability = std::min(0.0f, float(std::log10(probabilities[i])));
  }
  return table;
}

}  // namespace

Estimate estimate_kneser_ney(std::span<const Token> text, Index vocabulary, int order) {
  Counter counter(text, vocabulary);
  for (int n = 1; n < order; ++n) counter.count_next_order();
  Estimate estimate;
  Array<double> probabilities(1);
  probabilities[0] = 1.0 / double(vocabulary);
  for (Level& level : std::move(counter).adjusted()) {
    check_interrupt();
    auto& tables = estimate.tables;
    probabilities = interpolate(level, estimate.discounts.emplace_back(discounts_of(level)),
                                probabilities, tables.empty() ? nullptr : &tables.back());
    tables.push_back(list(level, std::ssize(tables) + 1, text, probabilities));
    level = Level(0);
  }
  return estimate;
}

}  // namespace glassrnn::ngram
