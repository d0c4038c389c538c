// Beam search over many sentences at once. The caller runs the network; this keeps the books.
#pragma once
#include <vector>

#include "kernels/api.h"

namespace glassrnn {

class Beam {
 public:
  static constexpr int32_t kEnd = 0, kUnknown = 1;

  struct Hypothesis {
    float score;  // the summed log-probability
    int32_t sentence, token;
    int32_t parent;  // its row among the previous step's hypotheses
  };
  struct Finished {
    std::vector<int32_t> tokens;  // without the end
    float score;
  };

  // A sentence's output has 1 to limits[sentence] tokens before its end, none of them unknown.
  Beam(std::vector<int32_t> limits, Index width);

  // Takes a row of logits for each live hypothesis, and keeps each sentence's best extensions.
  // One that ends is set aside, and narrows its sentence's beam by one.
  void advance(ConstRows logits, Index tokens, int threads);

  // Grouped by sentence. At the start each sentence has one, whose token is the end.
  const std::vector<Hypothesis>& live() const { return steps_.back(); }
  const std::vector<std::vector<Finished>>& finished() const { return finished_; }

 private:
  void extend(Index first, Index last, ConstRows logits, Index tokens,
              std::vector<Hypothesis>& best) const;
  std::vector<int32_t> tokens_before(const Hypothesis& ended) const;

  std::vector<int32_t> limits_;
  Index width_;
  std::vector<std::vector<Hypothesis>> steps_;
  std::vector<std::vector<Finished>> finished_;
};

}  // namespace glassrnn
