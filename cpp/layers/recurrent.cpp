#include "layers/recurrent.h"

#include <exception>
#include <stdexcept>

#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace glassrnn {
namespace {

// No exception may pass through a kernel, so this keeps it in `error` until the sweep is over.
bool catch_interrupt(void* error) {
  try {
    check_interrupt();
    return false;
  } catch (...) {
    *static_cast<std::exception_ptr*>(error) = std::current_exception();
    return true;
  }
}

}  // namespace

Batch Batch::ragged(std::span<const Index> lengths) {
  Batch batch{{}, 1, 0};
  batch.sequences.reserve(lengths.size());
  for (const Index length : lengths) {
    if (length < 0 || length > INT32_MAX)
      throw std::invalid_argument("a sequence's length must be between 0 and 2^31");
    batch.sequences.push_back({batch.rows, length, batch.count()});
    batch.rows += length;
  }
  std::ranges::sort(batch.sequences, std::greater{}, &Sequence::length);
  return batch;
}

Batch Batch::time_major(Index steps, Index count) {
  if (steps < 0 || count < 0) throw std::invalid_argument("a batch's size cannot be negative");
  Batch batch{{}, count, steps * count};
  for (Index s = 0; s < count; ++s) batch.sequences.push_back({s, steps, s});
  return batch;
}

RecurrentLayer::RecurrentLayer(Cell cell, std::vector<Direction> directions)
    : cell_(cell), shape_(kernels().cell_shape(cell)), directions_(std::move(directions)) {
  const auto require = [](bool holds) {
    if (!holds) throw std::invalid_argument("the layer's weights disagree about its size");
  };
  require(directions_.size() == 1 || directions_.size() == 2);
  hidden_ = Index(directions_[0].recurrent_bias.size()) / shape_.gates;
  const Index width = shape_.gates * hidden_;
  require(hidden_ > 0 && inputs() > 0);
  for (const Direction& direction : directions_) {
    require(std::ssize(direction.recurrent) == shape_.stages && !direction.input == one_hot());
    require(std::ssize(direction.recurrent_bias) == width);
    require(std::ssize(direction.input_bias) == (one_hot() ? inputs() * width : width));
    require(one_hot() ||
            (direction.input->inputs() == inputs() && direction.input->outputs() == width));
    for (int stage = 0; stage < shape_.stages; ++stage) {
      const auto& weights = direction.recurrent[stage];
      require(weights && weights->inputs() == hidden_ &&
              weights->outputs() == shape_.stage_gates[stage] * hidden_);
    }
  }
}

Index RecurrentLayer::inputs() const {
  const Direction& first = directions_[0];
  return first.input ? first.input->inputs()
                     : std::ssize(first.input_bias) / (shape_.gates * hidden_);
}

// Sequences are dealt to the groups in turn, so that all groups take about equally long.
template <class Run>
void RecurrentLayer::for_each_sweep(const Batch& batch, const SweepArrays* arrays, int threads,
                                    Run run) const {
  if (batch.rows == 0) return;
  const Index width = shape_.gates * hidden_;
  threads = useful_threads(threads, product_nanoseconds(batch.rows, hidden_, width));
  const Index shares = divide_up(threads, directions());
  const Index groups =
      std::min(batch.count(), round_up(divide_up(batch.count(), kBlockRows), shares));
  parallel_for(groups * directions(), threads, [&](Index task) {
    const Index direction = task / groups, count = divide_up(batch.count() - task % groups, groups);
    const auto sequences = allocate<Sequence>(count);
    for (Index s = 0; s < count; ++s) sequences[s] = batch.sequences[task % groups + s * groups];
    const auto scratch = allocate<float>(count * (shape_.gates + 2) * round_up(hidden_, 16));
    const auto product_scratch = allocate<Word32>(count * encoded_stride(width));
    const auto wanted = allocate<const char*>(count * wanted_pieces(shape_, hidden_));
    const SweepArrays& own = arrays[direction];
    // A narrow layer's step costs more than its product.
    const Index steps = sequences[0].length;
    const double step_cost = product_nanoseconds(count + 4, hidden_ + 64, width + 64);
    std::exception_ptr interruption;
    run(direction, Sweep{cell_,
                         hidden_,
                         direction == 1,
                         sequences.get(),
                         count,
                         batch.step_rows,
                         {},
                         own.tape,
                         own.state,
                         own.memory,
                         scratch.get(),
                         product_scratch.get(),
                         wanted.get(),
                         parts_between_checks(steps, double(steps) * step_cost) + 1,
                         catch_interrupt,
                         &interruption});
    if (interruption) std::rethrow_exception(interruption);
    if (task + 1 < groups * directions()) check_interrupt();
  });
}

void RecurrentLayer::forward(const Batch& batch, LayerInput input, Rows output,
                             const SweepArrays* arrays, int threads) const {
  const Index width = shape_.gates * hidden_, stride = round_up(width, 16);
  Buffer<float> projections[2];
  for (Index d = 0; d < directions() && !one_hot(); ++d) {
    // All steps in one product: only the recurrent term has to wait for the step before.
    projections[d] = allocate<float>(batch.rows * stride);
    directions_[d].input->multiply({.rows = batch.rows,
                                    .input = input.rows,
                                    .output = {projections[d].get(), stride},
                                    .bias = directions_[d].input_bias.data()},
                                   threads);
  }
  for_each_sweep(batch, arrays, threads, [&](Index d, Sweep sweep) {
    const Direction& direction = directions_[d];
    for (int stage = 0; stage < shape_.stages; ++stage)
      sweep.weights[stage] = &direction.recurrent[stage]->packed();
    const ConstRows projected = !one_hot()  ? ConstRows{projections[d].get(), stride}
                                : input.ids ? ConstRows{direction.input_bias.data(), width}
                                            : input.rows;
    kernels().sweep_forward({sweep, projected, input.ids, direction.recurrent_bias.data(),
                             output.from(0, d * hidden_)});
  });
}

void RecurrentLayer::backward(const Batch& batch,
                              const std::vector<std::vector<const Matrix*>>& transposed,
                              ConstRows d_output, const SweepArrays* arrays, int threads) const {
  for (Index d = 0; d < directions(); ++d)
    for (int stage = 0; stage < shape_.stages; ++stage) {
      const Matrix* weights = transposed.at(d).at(stage);
      if (!weights || weights->outputs() != hidden_ ||
          weights->inputs() != shape_.stage_gates[stage] * hidden_)
        throw std::invalid_argument("the transposed weights do not fit the layer");
    }
  for_each_sweep(batch, arrays, threads, [&](Index d, Sweep sweep) {
    for (int stage = 0; stage < shape_.stages; ++stage)
      sweep.weights[stage] = &transposed[d][stage]->packed();
    const auto rows = allocate<Index>(sweep.count);
    kernels().sweep_backward({sweep, d_output.from(0, d * hidden_), arrays[d].d_projected,
                              arrays[d].d_recurrent, rows.get()});
  });
}

}  // namespace glassrnn
