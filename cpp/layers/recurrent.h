// One recurrent layer, in one direction or both, over a batch.
#pragma once
#include <span>
#include <vector>

#include "layers/matrix.h"

namespace glassrnn {

// Where the sequences of a batch lie among its rows.
struct Batch {
  std::vector<Sequence> sequences;  // longest first
  Index step_rows, rows;

  static Batch ragged(std::span<const Index> lengths);
  static Batch time_major(Index steps, Index count);
  Index count() const { return Index(sequences.size()); }
};

// Dense rows, or the ids of one-hot rows. A one-hot layer takes rows as their share of the gates.
struct LayerInput {
  ConstRows rows;
  const int32_t* ids;
};

// Arrays of one direction, as Sweep describes them. Any may be null going forward.
struct SweepArrays {
  Rows state, memory, tape;
  Rows d_projected, d_recurrent;
};

struct Direction {
  std::shared_ptr<Matrix> input;  // null for one-hot input
  std::vector<float> input_bias;  // for one-hot input, a row for each id: its weights plus the bias
  std::vector<std::shared_ptr<Matrix>> recurrent;  // one for each stage
  std::vector<float> recurrent_bias;
};

class RecurrentLayer {
 public:
  // The second direction, if any, reads backwards. Throws if the shapes disagree.
  RecurrentLayer(Cell cell, std::vector<Direction> directions);

  // output is [rows, directions * hidden].
  void forward(const Batch&, LayerInput, Rows output, const SweepArrays* arrays, int threads) const;
  // transposed[direction][stage] are the recurrent weights packed the other way round.
  void backward(const Batch&, const std::vector<std::vector<const Matrix*>>& transposed,
                ConstRows d_output, const SweepArrays* arrays, int threads) const;

  Cell cell() const { return cell_; }
  const CellShape& shape() const { return shape_; }
  Index hidden() const { return hidden_; }
  Index directions() const { return Index(directions_.size()); }
  Index outputs() const { return directions() * hidden_; }
  Index inputs() const;
  bool one_hot() const { return !directions_[0].input; }

 private:
  template <class Run>
  void for_each_sweep(const Batch&, const SweepArrays* arrays, int threads, Run run) const;

  Cell cell_;
  CellShape shape_;
  Index hidden_;
  std::vector<Direction> directions_;
};

}  // namespace glassrnn
