#include "layers/tagger.h"

#include <stdexcept>

#include "runtime/dispatch.h"

namespace glassrnn {

Tagger::Tagger(std::vector<std::shared_ptr<RecurrentLayer>> layers, std::shared_ptr<Matrix> hidden,
               std::vector<float> hidden_bias, std::shared_ptr<Matrix> output,
               std::vector<float> output_bias)
    : layers_(std::move(layers)),
      hidden_(std::move(hidden)),
      output_(std::move(output)),
      hidden_bias_(std::move(hidden_bias)),
      output_bias_(std::move(output_bias)) {
  bool fits = !layers_.empty() && hidden_ && output_;
  for (size_t i = 0; fits && i < layers_.size(); ++i)
    fits = layers_[i] && layers_[i]->cell() != Cell::relu && layers_[i]->one_hot() == (i == 0) &&
           (i == 0 || layers_[i]->inputs() == layers_[i - 1]->outputs());
  if (!fits || features() != layers_.back()->outputs() || output_->inputs() != hidden_->outputs() ||
      std::ssize(hidden_bias_) != hidden_->outputs() ||
      std::ssize(output_bias_) != inputs() * labels())
    throw std::invalid_argument("the tagger's layers do not fit one another");
}

Buffer<float> Tagger::read(const Batch& batch, const int32_t* ids) const {
  const SweepArrays from_zero_state[2] = {};
  Buffer<float> below;
  LayerInput input{{}, ids};
  for (const auto& layer : layers_) {
    auto output = allocate<float>(batch.rows * layer->outputs());
    layer->forward(batch, input, {output.get(), layer->outputs()}, from_zero_state, 1);
    below = std::move(output);
    input = {{below.get(), layer->outputs()}, nullptr};
  }
  return below;
}

// Both products read values that came out of a tanh.
void Tagger::classify(const float* input, const int32_t* ids, std::span<const Index> chosen,
                      Rows logits) const {
  const Index rows = std::ssize(chosen), stride = round_up(hidden_->outputs(), 16);
  const auto buffer = allocate<float>(rows * stride);
  const Rows hidden{buffer.get(), stride};
  hidden_->multiply({.rows = rows,
                     .input = {input, features()},
                     .input_rows = chosen.data(),
                     .output = hidden,
                     .bias = hidden_bias_.data(),
                     .unit_range = true},
                    1);
  kernels().apply_tanh(hidden, rows, hidden_->outputs(),
                       hidden_->packed().precision != Precision::float32);
  output_->multiply({.rows = rows, .input = hidden, .output = logits, .unit_range = true}, 1);
  const auto chosen_ids = allocate<int32_t>(rows);
  for (Index row = 0; row < rows; ++row) chosen_ids[row] = ids[chosen[row]];
  kernels().add_rows(logits, nullptr, {output_bias_.data(), labels()}, chosen_ids.get(), rows,
                     labels());
}

}  // namespace glassrnn
