#include "ngram/model.h"

#include <numbers>
#include <numeric>

#include "ngram/words.h"

namespace glassrnn::ngram {
namespace {

// Tokens whose slots are on their way from memory while an earlier one is scored.
constexpr Index kAhead = 6, kRing = 8;
// Tokens between two checks for an interrupt, which would slow the loop if they were inside it.
constexpr Index kStretch = 1 << 16;

constexpr uint64_t key_after(uint64_t key, Token token) {
  return mix_bits(key + 0x9e3779b97f4a7c15ULL * uint64_t(token + 1)) | 1;
}

uint64_t key_of(const Token* tokens, Index order) {
  return std::accumulate(tokens, tokens + order, uint64_t{0}, key_after);
}

uint64_t spelling_key(std::string_view spelling) {
  uint64_t hash = 0xcbf29ce484222325ULL;  // FNV-1a
  for (const char c : spelling) hash = (hash ^ uint8_t(c)) * 0x100000001b3ULL;
  return mix_bits(hash) | 1;
}

HashedStore<uint64_t, Weights> store_longer(std::span<const TableView> tables) {
  std::vector<uint64_t> keys;
  std::vector<Weights> weights;
  size_t count = 0;
  for (const TableView& table : tables.subspan(1)) count += size_t(table.count);
  keys.reserve(count), weights.reserve(count);
  for (Index order = 2; const TableView& table : tables.subspan(1)) {
    for (Index i = 0; i < table.count; ++i) {
      check_interrupt_at(std::ssize(keys));
      keys.push_back(key_of(table.tokens + i * order, order));
    }
    weights.insert(weights.end(), table.weights, table.weights + table.count);
    ++order;
  }
  return {keys.data(), weights.data(), std::ssize(keys)};
}

bool has_gaps(std::span<const TableView> tables, const HashedStore<uint64_t, Weights>& longer) {
  for (Index order = 3; order <= std::ssize(tables); ++order) {
    const TableView& table = tables[order - 1];
    constexpr Index kBlock = 32;
    for (Index first = 0; first < table.count; first += kBlock) {
      if (first % (1024 * kBlock) == 0) check_interrupt();
      uint64_t parts[2 * kBlock];
      const Index count = 2 * std::min(kBlock, table.count - first);
      for (Index i = 0; i < count; ++i)
        longer.prefetch(parts[i] =
                            key_of(table.tokens + (first + i / 2) * order + i % 2, order - 1));
      if (!std::all_of(parts, parts + count, [&](uint64_t key) { return longer.find(key); }))
        return true;
    }
  }
  return false;
}

HashedStore<uint64_t, Token> store_tokens(std::span<const std::string> spellings,
                                          bool by_characters) {
  std::vector<uint64_t> keys;
  for (const std::string& spelling : spellings) keys.push_back(spelling_key(spelling));
  if (by_characters) keys[kEnd] = spelling_key("\n");
  std::vector<Token> tokens(keys.size());
  std::iota(tokens.begin(), tokens.end(), 0);
  return {keys.data(), tokens.data(), std::ssize(keys)};
}

}  // namespace

Model::Model(std::span<const TableView> tables, std::span<const std::string> spellings,
             bool by_characters)
    : order_(int(tables.size())),
      by_characters_(by_characters),
      unigrams_(tables[0].weights, tables[0].weights + tables[0].count),
      longer_(store_longer(tables)),
      tokens_(store_tokens(spellings, by_characters)),
      has_gaps_(has_gaps(tables, longer_)) {}

void Model::restart(Token token, Ending& ending) const {
  ending.count = ending.listed = 1;
  ending.keys[0] = key_after(0, token);
  ending.backoffs[0] = unigrams_[token].backoff;
}

inline void Model::extend(const Ending& before, Token token, Ending& ending) const {
  restart(token, ending);
  ending.count = std::min(before.count + 1, order_);
  for (int n = 1; n < ending.count; ++n)
    longer_.prefetch(ending.keys[n] = key_after(before.keys[n - 1], token));
}

inline Model::Match Model::look_up(const Ending& before, Token token, Ending& ending) const {
  Match match{unigrams_[token].probability, 1};
  for (int n = 1; n < ending.count && (has_gaps_ || match.order == n); ++n) {
    const Weights* found = has_gaps_ || n <= before.listed ? longer_.find(ending.keys[n]) : nullptr;
    ending.backoffs[n] = found ? found->backoff : 0;
    if (found) match = {found->probability, n + 1};
  }
  ending.listed = match.order;
  for (int n = match.order; n <= std::min(before.listed, order_ - 1); ++n)
    match.score += before.backoffs[n - 1];
  match.score *= std::numbers::ln10_v<float>;
  return match;
}

// Keys follow from the tokens alone, so they can be made, and fetched, ahead of the scores.
template <class Visit>
void Model::walk(std::span<const Token> text, Ending& last, Visit visit) const {
  Ending ring[kRing], line_start;
  restart(kEnd, line_start);
  restart(text[0], ring[0]);
  const auto context = [&](Index i) -> Ending& {
    return text[i] == kEnd ? line_start : ring[i % kRing];
  };
  const Index size = std::ssize(text);
  for (Index i = 1, keyed = 1; i < size;) {
    if (i > 1) check_interrupt();
    for (const Index stop = std::min(size, i + kStretch); i < stop; ++i) {
      for (; keyed < std::min(size, i + kAhead); ++keyed)
        extend(context(keyed - 1), text[keyed], ring[keyed % kRing]);
      visit(i - 1, look_up(context(i - 1), text[i], ring[i % kRing]));
    }
  }
  last = context(size - 1);
}

void Model::score_tokens(std::span<const Token> text, float* scores, int32_t* orders) const {
  Ending last;
  walk(text, last, [&](Index i, Match match) { scores[i] = match.score, orders[i] = match.order; });
}

double Model::score_line(std::string_view line) const {
  const Buffer<Token> text = allocate<Token>(std::ssize(line) + 2);
  size_t count = 0;
  text[count++] = kEnd;
  for (std::string_view piece;
       !(piece = by_characters_ ? take_character(line) : take_word(line)).empty();) {
    const Token* token = tokens_.find(spelling_key(piece));
    text[count++] = token ? *token : kUnknown;
  }
  text[count++] = kEnd;
  double total = 0;
  Ending last;
  walk({text.get(), count}, last, [&](Index, Match match) { total += match.score; });
  return total;
}

// Most tokens never follow the last one, so the bigram is tried alone first.
void Model::score_next(std::span<const Token> history, float* scores) const {
  Ending context, last_token, ring[kRing];
  walk(history, context, [](Index, Match) {});
  restart(history.back(), last_token);
  for (Token token = 0, keyed = 0; token < vocabulary(); ++token) {
    for (; keyed < std::min(vocabulary(), token + kAhead); ++keyed)
      extend(last_token, keyed, ring[keyed % kRing]);
    Ending& ending = ring[token % kRing];
    Match match = look_up(context, token, ending);
    if (match.order > 1 || has_gaps_) {
      extend(context, token, ending);
      match = look_up(context, token, ending);
    }
    scores[token] = match.score;
  }
}

}  // namespace glassrnn::ngram
