// The gated recursive convolutional network over a batch: each level is one product.
#pragma once
#include "cells/merge_step.h"
#include "layers/recurrent.h"

namespace glassrnn {

// The nodes above the leaves are numbered level by level, and within a level longest sequence
// first. Each has a row of its two children side by side, and a row of their product.
class Pyramid {
 public:
  Pyramid(Batch batch, Index hidden);

  struct Tape {
    Rows children, products;  // [nodes, 2 * hidden] and [nodes, hidden + kMergeGates]
  };

  // roots is [sequences, hidden]; an empty sequence's is left alone. Without a tape, memory grows
  // only with the leaves.
  void forward(const Matrix& weights, const float* bias, ConstRows leaves, Rows roots, Tape tape,
               int threads) const;
  void backward(const Matrix& transposed, Tape tape, Rows d_roots, Rows d_products, Rows d_leaves,
                int threads) const;

  const Batch& batch() const { return batch_; }
  Index hidden() const { return hidden_; }
  Index nodes() const { return first_node_.back(); }

 private:
  Index levels() const { return std::ssize(first_node_) - 1; }
  Index nodes_at(Index level) const;
  template <class Visit>
  void for_each_node(Index level, Rows parents, Rows roots, int threads, Visit visit) const;

  Batch batch_;
  Index hidden_;
  std::vector<Index> leaves_before_;  // each sequence, in sorted order
  std::vector<Index> running_;        // how many sequences reach each level
  std::vector<Index> first_node_;     // of each level, and one past the last
};

}  // namespace glassrnn
