#include "search/beam.h"

#include <cmath>

#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace glassrnn {

Beam::Beam(std::vector<int32_t> limits, Index width)
    : limits_(std::move(limits)), width_(width), steps_(1), finished_(limits_.size()) {
  for (int32_t sentence = 0; sentence < std::ssize(limits_); ++sentence)
    steps_[0].push_back({0, sentence, kEnd, sentence});
}

// Leaves in `best`, highest first, the best extensions of the rows [first, last) of one sentence.
void Beam::extend(Index first, Index last, ConstRows logits, Index tokens,
                  std::vector<Hypothesis>& best) const {
  const int32_t sentence = live()[first].sentence;
  const Index length = std::ssize(steps_) - 1, room = width_ - std::ssize(finished_[sentence]);
  const Index begin = length == 0 ? kUnknown + 1 : kEnd;
  const Index end = length >= limits_[sentence] ? kEnd + 1 : tokens;
  const auto floor = [&] { return std::ssize(best) < room ? -INFINITY : best.back().score; };
  // Rows come best first, and a token can only lower a score.
  for (Index row = first; row < last && live()[row].score > floor(); ++row) {
    const float* own = logits[row];
    const float base = live()[row].score - kernels().log_sum_exp(own, tokens);
    if (!std::isfinite(base)) continue;
    for (Index token = begin;
         (token += kernels().first_above(own + token, end - token, floor() - base)) < end;
         ++token) {
      const float score = base + own[token];
      if (token == kUnknown || score <= floor()) continue;
      if (std::ssize(best) == room) best.pop_back();
      best.insert(std::ranges::upper_bound(best, score, std::greater{}, &Hypothesis::score),
                  {score, sentence, int32_t(token), int32_t(row)});
    }
  }
}

std::vector<int32_t> Beam::tokens_before(const Hypothesis& ended) const {
  std::vector<int32_t> tokens(steps_.size() - 1);
  for (Index step = std::ssize(tokens), row = ended.parent; step > 0; --step) {
    tokens[step - 1] = steps_[step][row].token;
    row = steps_[step][row].parent;
  }
  return tokens;
}

void Beam::advance(ConstRows logits, Index tokens, int threads) {
  const Index rows = std::ssize(live());
  std::vector<Index> starts;
  for (Index row = 0; row < rows; ++row)
    if (row == 0 || live()[row].sentence != live()[row - 1].sentence) starts.push_back(row);
  std::vector<std::vector<Hypothesis>> best(starts.size());
  starts.push_back(rows);
  parallel_ranges(std::ssize(best), threads, double(rows * tokens) / 6,
                  [&](Index begin, Index end) {
                    for (Index s = begin; s < end; ++s)
                      extend(starts[s], starts[s + 1], logits, tokens, best[s]);
                  });

  std::vector<Hypothesis> next;
  for (const auto& extensions : best)
    for (const Hypothesis& one : extensions) {
      if (one.token == kEnd)
        finished_[one.sentence].push_back({tokens_before(one), one.score});
      else
        next.push_back(one);
    }
  steps_.push_back(std::move(next));
}

}  // namespace glassrnn
