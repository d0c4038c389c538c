// Threads share out the neurons, so results do not depend on how many there are.
#include <cmath>

#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace glassrnn {
namespace {

constexpr Index kMostBins = 1 << 20;
constexpr Index kLineFloats = 16;

Selection read_selection(const py::array& values, const std::optional<py::array>& rows) {
  const ConstRows all = read_rows(values, "values");
  if (!rows) return {all, nullptr, values.shape(0), values.shape(1)};
  return {all, read_ids(*rows, "rows", kAnySize, values.shape(0)), rows->size(), values.shape(1)};
}

Index bins_of(const py::array& counts) {
  require(counts.ndim() == 2 && counts.shape(1) >= 1 && counts.shape(1) <= kMostBins, "counts",
          "must be (neurons, bins)");
  return counts.shape(1);
}

Selection some_rows(Selection from, Index begin, Index end) {
  from.rows = end - begin;
  if (from.chosen)
    from.chosen += begin;
  else
    from.values = from.values.from(begin);
  return from;
}

// Runs task(part, its first column) over parts that are whole cache lines wide.
template <class Task>
void share_columns(const Selection& from, int threads, Task task) {
  WithoutGil released;
  const double cost = double(from.rows * std::max(from.columns, kLineFloats)) / 4;
  parallel_ranges(divide_up(from.columns, kLineFloats), threads, cost, [&](Index begin, Index end) {
    const Index first = begin * kLineFloats;
    const Index columns = std::min(end * kLineFloats, from.columns) - first;
    const Selection own{from.values.from(0, first), from.chosen, from.rows, columns};
    // Each stretch brings every counter into cache anew, so it must have many rows.
    in_stretches(from.rows, 8192, cost,
                 [&](Index row, Index last) { task(some_rows(own, row, last), first); });
  });
}

void widen_range(const py::array& values, const std::optional<py::array>& rows, py::array low,
                 py::array high, int threads) {
  const Selection from = read_selection(values, rows);
  float* lows = write_values<float>(low, "low", from.columns);
  float* highs = write_values<float>(high, "high", from.columns);
  share_columns(from, threads, [&](const Selection& part, Index first) {
    kernels().widen_range(part, lows + first, highs + first);
  });
}

void count_bins(const py::array& values, const std::optional<py::array>& rows, const py::array& low,
                const py::array& high, py::array counts, int threads) {
  const Selection from = read_selection(values, rows);
  const Index bins = bins_of(counts);
  const float* lows = read_values<float>(low, "low", from.columns);
  const float* highs = read_values<float>(high, "high", from.columns);
  uint16_t* table = write_values<uint16_t>(counts, "counts", from.columns * bins);
  share_columns(from, threads, [&](const Selection& part, Index first) {
    kernels().count_bins({part, lows + first, highs + first, bins, table + first * bins});
  });
}

// One number for each neuron, from its two histograms.
template <class Measure>
py::array_t<double> for_each_neuron(const py::array& a, const py::array& b, int threads,
                                    Measure measure) {
  const Index bins = bins_of(a), neurons = a.shape(0);
  const uint32_t* first = read_values<uint32_t>(a, "a");
  const uint32_t* second = read_values<uint32_t>(b, "b", a.size());
  py::array_t<double> result(neurons);
  double* numbers = result.mutable_data();
  {
    WithoutGil released;
    parallel_ranges(neurons, threads, double(neurons * bins) / 4, [&](Index begin, Index end) {
      in_stretches(end - begin, 1, double(neurons * bins), [&](Index from, Index to) {
        for (Index n = begin + from; n < begin + to; ++n)
          numbers[n] = measure(first + n * bins, second + n * bins, bins);
      });
    });
  }
  return result;
}

py::array_t<double> hellinger(const py::array& a, const py::array& b, float a_total, float b_total,
                              int threads) {
  return for_each_neuron(a, b, threads, [&](const uint32_t* p, const uint32_t* q, Index bins) {
    return std::sqrt(double(kernels().squared_hellinger(p, q, bins, a_total, b_total)));
  });
}

// The sum of terms[a + b] over the bins.
py::array_t<double> sum_by_count(const py::array& a, const py::array& b, const py::array& terms,
                                 int threads) {
  const float* table = read_values<float>(terms, "terms");
  require(terms.size() > 0, "terms", "is empty");
  const Index last = terms.size() - 1;
  return for_each_neuron(a, b, threads, [&](const uint32_t* p, const uint32_t* q, Index bins) {
    double sum = 0;
    for (Index bin = 0; bin < bins; ++bin) sum += table[std::min(Index{p[bin]} + q[bin], last)];
    return sum;
  });
}

}  // namespace

void bind_histogram(py::module_& module) {
  module.attr("MOST_BINS") = kMostBins;
  module.def("widen_range", &widen_range, "values"_a, "rows"_a, "low"_a, "high"_a, "threads"_a);
  module.def("count_bins", &count_bins, "values"_a, "rows"_a, "low"_a, "high"_a, "counts"_a,
             "threads"_a);
  module.def("hellinger", &hellinger, "a"_a, "b"_a, "a_total"_a, "b_total"_a, "threads"_a);
  module.def("sum_by_count", &sum_by_count, "a"_a, "b"_a, "terms"_a, "threads"_a);
}

}  // namespace glassrnn
