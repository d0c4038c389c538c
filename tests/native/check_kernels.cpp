// The kernels against plain loops in double precision, for CPUs where there is no Python to run the
// usual tests with. The argument names the kernel set that this CPU must choose.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

#include "layers/recurrent.h"
#include "runtime/dispatch.h"

using namespace glassrnn;
using Values = std::vector<float>;
using Doubles = std::vector<double>;

namespace {

std::mt19937 generator;
int checks = 0;

void expect_near(const char* what, double found, double expected, double tolerance) {
  ++checks;
  if (std::abs(found - expected) <= tolerance) return;
  std::printf("%s: %s is %.7g, expected %.7g\n", kernels().name, what, found, expected);
  std::exit(1);
}

Values random_values(Index count, float bound = 1) {
  Values values(count);
  for (float& value : values) value = std::uniform_real_distribution(-bound, bound)(generator);
  return values;
}

// int8 gets whole numbers whose range is 127, so every scale is 1 and the sums must be exact.
void check_products(Index rows, Index inputs, Index outputs, Precision precision) {
  Values x = random_values(rows * inputs), w = random_values(outputs * inputs), y(rows * outputs);
  if (precision == Precision::int8) {
    for (Index i = 0; i < std::ssize(x); ++i) x[i] = x[i] < 0 ? -127 : 127;
    for (Index i = 0; i < std::ssize(w); ++i)
      w[i] = i % inputs == 0 ? 127 : i % inputs == 1 ? 0 : std::round(w[i] * 63);
  }
  Matrix({w.data(), inputs}, inputs, outputs, false, precision, 1)
      .multiply({.rows = rows, .input = {x.data(), inputs}, .output = {y.data(), outputs}}, 2);
  for (Index r = 0; r < rows; ++r)
    for (Index o = 0; o < outputs; ++o) {
      double sum = 0;
      for (Index i = 0; i < inputs; ++i) sum += double(x[r * inputs + i]) * w[o * inputs + i];
      expect_near("a product", y[r * outputs + o], sum, precision == Precision::int8 ? 0 : 1e-4);
    }
  if (precision == Precision::int8) return;

  Values gradient(outputs * inputs);
  add_outer({precision,
             rows,
             outputs,
             inputs,
             {y.data(), outputs},
             {x.data(), inputs},
             {gradient.data(), inputs}},
            2);
  for (Index o = 0; o < outputs; ++o)
    for (Index i = 0; i < inputs; ++i) {
      double sum = 0;
      for (Index r = 0; r < rows; ++r) sum += double(y[r * outputs + o]) * x[r * inputs + i];
      expect_near("a weight's gradient", gradient[o * inputs + i], sum, 1e-3);
    }
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// One sequence with no biases; `projected` has the input's share of the gates at each step.
Doubles reference(Cell cell, Index n, const Values& w, const Doubles& projected) {
  const Index width = std::ssize(w) / n;
  Doubles h(n), c(n), outputs;
  for (const double* x = projected.data(); x < projected.data() + projected.size(); x += width) {
    const auto row = [&](Index unit, const Doubles& state) {
      double sum = 0;
      for (Index i = 0; i < n; ++i) sum += w[unit * n + i] * state[i];
      return sum;
    };
    const auto sum = [&](Index gate, Index j) { return x[gate * n + j] + row(gate * n + j, h); };
    Doubles next(n), reset(n);
    for (Index j = 0; j < n; ++j) reset[j] = sigmoid(sum(0, j)) * h[j];
    for (Index j = 0; j < n; ++j) {
      if (cell == Cell::lstm) {
        c[j] = sigmoid(sum(1, j)) * c[j] + sigmoid(sum(0, j)) * std::tanh(sum(2, j));
        next[j] = sigmoid(sum(3, j)) * std::tanh(c[j]);
      } else if (cell == Cell::tanh || cell == Cell::relu) {
        next[j] = cell == Cell::tanh ? std::tanh(sum(0, j)) : std::max(sum(0, j), 0.0);
      } else {
        const double recurrent =
            cell == Cell::gru ? sigmoid(sum(0, j)) * row(2 * n + j, h) : row(2 * n + j, reset);
        const double z = sigmoid(sum(1, j));
        next[j] = (1 - z) * std::tanh(x[2 * n + j] + recurrent) + z * h[j];
      }
    }
    outputs.insert(outputs.end(), next.begin(), next.end());
    h = next;
  }
  return outputs;
}

void check_cell(Cell cell, Index n, Precision precision) {
  constexpr int32_t ids[] = {0, 1, 2, 3};
  constexpr Index steps = std::ssize(ids);
  const CellShape shape = kernels().cell_shape(cell);
  const Index width = shape.gates * n;
  const Values w = random_values(width * n, 0.3f), table = random_values(steps * width);
  const auto stages = [&](bool transposed) {
    std::vector<std::shared_ptr<Matrix>> matrices;
    for (int stage = 0; stage < shape.stages; ++stage) {
      const Index rows = shape.stage_gates[stage] * n;
      const ConstRows source{&w[stage * shape.stage_gates[0] * n * n], n};
      matrices.push_back(std::make_shared<Matrix>(source, transposed ? rows : n,
                                                  transposed ? n : rows, transposed, precision, 1));
    }
    return matrices;
  };
  const RecurrentLayer layer(cell, {{nullptr, table, stages(false), Values(width)}});
  const Batch batch = Batch::time_major(steps, 1);
  Values y(steps * n), tape(steps * shape.tape_slots * n), d_input(steps * width),
      d_state = d_input;
  const SweepArrays arrays{{},
                           {},
                           {tape.data(), shape.tape_slots * n},
                           {d_input.data(), width},
                           {(shape.splits_gradient ? d_state : d_input).data(), width}};
  layer.forward(batch, {{}, ids}, {y.data(), n}, &arrays, 1);
  Doubles projected(table.begin(), table.end());
  const Doubles expected = reference(cell, n, w, projected);
  for (Index i = 0; i < steps * n; ++i)
    expect_near("a cell's output", y[i], expected[i], precision == Precision::int8 ? 0.04 : 1e-5);
  if (precision == Precision::int8) return;

  const Values dy = random_values(steps * n);
  const auto transposed = stages(true);
  layer.backward(batch, {{transposed.front().get(), transposed.back().get()}}, {dy.data(), n},
                 &arrays, 1);
  for (Index i = 0; i < steps * width; ++i) {
    constexpr double kNudge = 1e-7;
    projected[i] += kNudge;
    const Doubles nudged = reference(cell, n, w, projected);
    projected[i] -= kNudge;
    double slope = 0;
    for (Index j = 0; j < steps * n; ++j) slope += dy[j] * (nudged[j] - expected[j]) / kNudge;
    expect_near("a cell's gradient", d_input[i], slope, 1e-4);
  }
}

void check_softmax_and_adam(Index n) {
  const Values logits = random_values(n, 9);
  double sum = 0;
  for (const float logit : logits) sum += std::exp(double(logit));
  Values gradient = logits, value(n), mean(n), variance(n);
  const int32_t target = 0;
  const SoftmaxTotals totals = kernels().softmax_loss({gradient.data(), n}, &target, 1, n, 1, 0);
  expect_near("the loss", totals.loss, std::log(sum) - logits[0], 1e-5);
  kernels().adam({1, 0, 0, 1, 0.5f, 1}, value.data(), gradient.data(), mean.data(), variance.data(),
                 n);
  for (Index i = 0; i < n; ++i) {
    const double slope = std::exp(double(logits[i])) / sum - (i == target);
    expect_near("Adam's step", value[i], -slope / (std::abs(slope) + 0.5), 1e-5);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || std::string(argv[1]) != kernels().name) {
    std::printf("this CPU chose the %s kernels\n", kernels().name);
    return 1;
  }
  for (const Precision precision : {Precision::float32, Precision::int8})
    for (const Index size : {1, 3, 4, 5, 17}) {
      for (const Index rows : {1, 2, 7, 100}) check_products(rows, 5 * size, 9 * size, precision);
      for (const Cell cell :
           {Cell::lstm, Cell::gru, Cell::gru_reset_before, Cell::tanh, Cell::relu})
        check_cell(cell, size, precision);
      check_softmax_and_adam(size);
    }
  std::printf("%s: %d values agree with the reference\n", kernels().name, checks);
}
