// Sums are taken over fixed blocks, so that training does not depend on the number of threads.
#include <cmath>
#include <numeric>

#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace glassrnn {
namespace {

constexpr Index kBlockValues = 1 << 14;

std::pair<double, Index> softmax_loss(py::array logits, const py::array& targets, float scale,
                                      float smoothing, int threads) {
  const Rows values = write_rows(logits, "logits");
  const Index rows = logits.shape(0), columns = logits.shape(1);
  const int32_t* right = read_ids(targets, "targets", rows, columns, -1);
  WithoutGil released;
  const Index block = divide_up(kBlockValues, std::max<Index>(columns, 1));
  std::vector<SoftmaxTotals> parts(size_t(divide_up(rows, block)));
  parallel_ranges(
      std::ssize(parts), threads, double(rows * columns) / 2, [&](Index begin, Index end) {
        for (Index part = begin; part < end; ++part)
          parts[part] = kernels().softmax_loss(values.from(part * block), right + part * block,
                                               std::min(block, rows - part * block), columns, scale,
                                               smoothing);
      });
  std::pair<double, Index> totals;
  for (const SoftmaxTotals& part : parts) totals.first += part.loss, totals.second += part.errors;
  return totals;
}

struct Block {
  float *value, *gradient, *mean, *variance;
  Index count;
};

// Clips the gradients to a joint norm and steps. Returns the norm before clipping; if that is not
// finite, nothing is changed.
double adam_step(std::vector<std::array<py::array, 4>> tensors, float max_norm, float beta1,
                 float beta2, float step_size, float epsilon, float keep, int threads) {
  std::vector<Block> blocks;
  for (auto& tensor : tensors) {
    const Index size = tensor[0].size();
    const auto part = [&](int which) {
      return write_values<float>(tensor[which], "a tensor", size);
    };
    const Block whole{part(0), part(1), part(2), part(3), size};
    for (Index at = 0; at < size; at += kBlockValues)
      blocks.push_back({whole.value + at, whole.gradient + at, whole.mean + at, whole.variance + at,
                        std::min(kBlockValues, size - at)});
  }
  WithoutGil released;
  const auto for_each_block = [&](auto body) {
    parallel_ranges(std::ssize(blocks), threads, double(blocks.size() * kBlockValues) / 4,
                    [&](Index begin, Index end) {
                      for (Index b = begin; b < end; ++b) body(b, blocks[b]);
                    });
  };
  std::vector<double> squares(blocks.size());
  for_each_block([&](Index b, const Block& block) {
    squares[b] = kernels().sum_squares(block.gradient, block.count);
  });
  const double norm = std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
  if (!std::isfinite(norm)) return norm;
  const AdamStep step{
      norm > max_norm ? float(max_norm / norm) : 1, beta1, beta2, step_size, epsilon, keep};
  for_each_block([&](Index, const Block& block) {
    kernels().adam(step, block.value, block.gradient, block.mean, block.variance, block.count);
  });
  return norm;
}

}  // namespace

void bind_training(py::module_& module) {
  module.def("softmax_loss", &softmax_loss, "logits"_a, "targets"_a, "scale"_a, "smoothing"_a,
             "threads"_a);
  module.def("adam_step", &adam_step, "tensors"_a, "max_norm"_a, "beta1"_a, "beta2"_a,
             "step_size"_a, "epsilon"_a, "keep"_a, "threads"_a);
}

}  // namespace glassrnn
