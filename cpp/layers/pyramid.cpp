#include "layers/pyramid.h"

#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace glassrnn {

Pyramid::Pyramid(Batch batch, Index hidden)
    : batch_(std::move(batch)), hidden_(hidden), leaves_before_{0}, first_node_{0} {
  for (const Sequence& sequence : batch_.sequences)
    leaves_before_.push_back(leaves_before_.back() + sequence.length);
  for (Index level = 0, running = batch_.count(); running > 0; ++level) {
    while (running > 0 && batch_.sequences[running - 1].length <= level) --running;
    if (running == 0) break;
    running_.push_back(running);
    first_node_.push_back(first_node_.back() + (level ? nodes_at(level) : 0));
  }
}

Index Pyramid::nodes_at(Index level) const {
  return level < std::ssize(running_) ? leaves_before_[running_[level]] - level * running_[level]
                                      : 0;
}

// Calls visit(row, left_parent_half, right_parent_half). At level 0 the row is the leaf's, and
// above it the node's within its level. A root's one "parent" is its row of `roots`.
template <class Visit>
void Pyramid::for_each_node(Index level, Rows parents, Rows roots, int threads, Visit visit) const {
  const Index running = running_[level];
  parallel_ranges(
      running, threads, double(nodes_at(level) * hidden_) / 4, [&](Index begin, Index end) {
        for (Index s = begin; s < end; ++s) {
          const Sequence& sequence = batch_.sequences[s];
          const Index count = sequence.length - level, first = leaves_before_[s] - level * s;
          const Index first_parent = first - s;
          for (Index j = 0; j < count; ++j)
            visit(level ? first + j : sequence.start + j * batch_.step_rows,
                  j > 0 ? parents[first_parent + j - 1] + hidden_ : nullptr,
                  count == 1      ? roots[sequence.state]
                  : j + 1 < count ? parents[first_parent + j]
                                  : nullptr);
        }
      });
}

void Pyramid::forward(const Matrix& weights, const float* bias, ConstRows leaves, Rows roots,
                      Tape tape, int threads) const {
  const bool recording = tape.children.data;
  const Index widest = recording ? 0 : nodes_at(1), stride = round_up(weights.outputs(), 16);
  const auto two_levels = allocate<float>(2 * widest * 2 * hidden_);
  const auto one_level = allocate<float>(widest * stride);
  const auto children_at = [&](Index level) {
    return recording ? tape.children.from(first_node_[level])
                     : Rows{two_levels.get() + level % 2 * widest * 2 * hidden_, 2 * hidden_};
  };
  if (levels() == 0) return;
  for_each_node(0, children_at(1), roots, threads, [&](Index row, float* left, float* right) {
    for (float* copy : {left, right})
      if (copy) std::copy_n(leaves[row], hidden_, copy);
  });
  for (Index level = 1; level < levels(); ++level) {
    check_interrupt();
    const Rows children = children_at(level);
    const Rows products =
        recording ? tape.products.from(first_node_[level]) : Rows{one_level.get(), stride};
    weights.multiply({.rows = nodes_at(level), .input = children, .output = products, .bias = bias},
                     threads);
    for_each_node(level, children_at(level + 1), roots, threads,
                  [&](Index row, float* left, float* right) {
                    kernels().merge_forward({hidden_, children[row], products[row], {left, right}});
                  });
  }
}

void Pyramid::backward(const Matrix& transposed, Tape tape, Rows d_roots, Rows d_products,
                       Rows d_leaves, int threads) const {
  const Index level_size = nodes_at(1) * 2 * hidden_;
  const auto two_levels = allocate<float>(2 * level_size);
  const auto d_children_at = [&](Index level) {
    return Rows{two_levels.get() + level % 2 * level_size, 2 * hidden_};
  };
  if (levels() == 0) return;
  for (Index level = levels() - 1; level > 0; --level) {
    check_interrupt();
    const Index first = first_node_[level];
    const Rows d_children = d_children_at(level);
    for_each_node(
        level, d_children_at(level + 1), d_roots, threads,
        [&](Index row, float* left, float* right) {
          kernels().merge_backward(
              {{hidden_, tape.children[first + row], tape.products[first + row], {left, right}},
               d_children[row],
               d_products[first + row]});
        });
    transposed.multiply({.rows = nodes_at(level),
                         .input = d_products.from(first),
                         .output = d_children,
                         .accumulate = true},
                        threads);
  }
  for_each_node(0, d_children_at(1), d_roots, threads, [&](Index row, float* left, float* right) {
    std::copy_n(left ? left : right, hidden_, d_leaves[row]);
    if (left && right)
      kernels().add_rows(d_leaves.from(row), nullptr, {right, 0}, nullptr, 1, hidden_);
  });
}

}  // namespace glassrnn
