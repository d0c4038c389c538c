// The character tagger's network, packed for inference.
#pragma once
#include "layers/recurrent.h"

namespace glassrnn {

class Tagger {
 public:
  // output_bias has a row for each id: the bias plus the weights from that one-hot input.
  Tagger(std::vector<std::shared_ptr<RecurrentLayer>> layers, std::shared_ptr<Matrix> hidden,
         std::vector<float> hidden_bias, std::shared_ptr<Matrix> output,
         std::vector<float> output_bias);

  // The last recurrent layer's output, [batch.rows, features()].
  Buffer<float> read(const Batch& batch, const int32_t* ids) const;
  // Takes the chosen ones of those rows on to logits. A few at a time keeps everything in cache.
  void classify(const float* features, const int32_t* ids, std::span<const Index> chosen,
                Rows logits) const;

  Index inputs() const { return layers_[0]->inputs(); }
  Index features() const { return hidden_->inputs(); }
  Index labels() const { return output_->outputs(); }

 private:
  std::vector<std::shared_ptr<RecurrentLayer>> layers_;
  std::shared_ptr<Matrix> hidden_, output_;
  std::vector<float> hidden_bias_, output_bias_;
};

}  // namespace glassrnn
