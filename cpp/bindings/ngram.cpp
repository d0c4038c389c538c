#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "ngram/arpa.h"
#include "ngram/kneser_ney.h"
#include "ngram/model.h"
#include "runtime/pool.h"

namespace glassrnn {
namespace {

using namespace ngram;

// For each order, its tokens [count, order] and its weights [count, 2].
using Arrays = std::vector<std::pair<py::array, py::array>>;

Arrays to_arrays(std::vector<Table> tables) {
  Arrays arrays;
  for (Table& table : tables) {
    const Index count = std::ssize(table.weights), order = std::ssize(arrays) + 1;
    const auto* weights = reinterpret_cast<const float*>(table.weights.data());
    arrays.emplace_back(py::array_t<Token>({count, order}, table.tokens.data()),
                        py::array_t<float>({count, Index{2}}, weights));
    table = Table();
    check_signals();
  }
  return arrays;
}

std::vector<TableView> view(const Arrays& arrays, Index vocabulary) {
  require(!arrays.empty() && arrays.size() <= kMostOrders, "the order", "is out of range");
  std::vector<TableView> tables;
  for (const auto& [tokens, weights] : arrays) {
    const Index count = weights.size() / 2, order = std::ssize(tables) + 1;
    const float* pairs = read_values<float>(weights, "the weights", 2 * count);
    tables.push_back({read_ids(tokens, "the n-grams", count * order, vocabulary),
                      reinterpret_cast<const Weights*>(pairs), count});
    check_signals();
  }
  require(vocabulary > kUnknown, "the vocabulary", "is too small");
  require_size(tables[0].count, vocabulary, "the model", "unigrams");
  return tables;
}

std::span<const Token> read_text(const py::array& ids, Index vocabulary) {
  require(ids.size() > 0 && ids.size() < INT32_MAX, "the text", "must have 1 to 2^31 tokens");
  return {read_ids(ids, "the text", kAnySize, vocabulary), size_t(ids.size())};
}

py::tuple kneser_ney(const py::array& ids, Index vocabulary, int order) {
  const auto text = read_text(ids, vocabulary);
  require(text.size() > 1 && text.front() == kEnd && text.back() == kEnd, "the text",
          "must be whole lines");
  require(order >= 1 && order <= kMostOrders, "the order", "is out of range");
  Estimate estimate;
  {
    WithoutGil released;
    estimate = estimate_kneser_ney(text, vocabulary, order);
  }
  py::list discounts;
  for (const Discounts& own : estimate.discounts)
    discounts.append(py::make_tuple(own.amounts, own.estimated));
  return py::make_tuple(to_arrays(std::move(estimate.tables)), discounts);
}

py::tuple parse_arpa(const py::bytes& content) {
  const std::string_view text = content;
  Arpa arpa;
  {
    WithoutGil released;
    arpa = read_arpa(text);
  }
  return py::make_tuple(arpa.spellings, to_arrays(std::move(arpa.tables)));
}

void format_arpa(const Arrays& arrays, const std::vector<std::string>& spellings,
                 const py::function& write) {
  write_arpa(view(arrays, std::ssize(spellings)), spellings,
             [&](std::string_view piece) { check_signals(), write(py::bytes(piece)); });
}

// Valid for as long as `text` lives.
std::string_view utf8(py::handle text) {
  if (!PyUnicode_Check(text.ptr()))
    throw py::type_error(std::string("expected str, got ") + Py_TYPE(text.ptr())->tp_name);
  Py_ssize_t size;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) throw py::error_already_set();
  return {bytes, size_t(size)};
}

double score_line(const Model& model, py::handle text) {
  const std::string_view line = utf8(text);
  // A sentence takes less time than releasing the GIL would.
  if (line.size() <= 4096) return model.score_line(line);
  WithoutGil released;
  return model.score_line(line);
}

std::vector<double> score_lines(const Model& model, const py::tuple& texts, int threads) {
  std::vector<std::string_view> lines;
  double bytes = 0;
  for (const py::handle text : texts) bytes += double(lines.emplace_back(utf8(text)).size());
  std::vector<double> scores(lines.size());
  WithoutGil released;
  parallel_ranges(std::ssize(lines), threads, bytes * 8, [&](Index begin, Index end) {
    in_stretches(end - begin, 1, bytes * 2, [&](Index first, Index last) {
      for (Index i = begin + first; i < begin + last; ++i) scores[i] = model.score_line(lines[i]);
    });
  });
  return scores;
}

py::tuple score_tokens(const Model& model, const py::array& ids) {
  const auto text = read_text(ids, model.vocabulary());
  py::array_t<float> scores(ids.size() - 1);
  py::array_t<int32_t> orders(ids.size() - 1);
  {
    WithoutGil released;
    model.score_tokens(text, scores.mutable_data(), orders.mutable_data());
  }
  return py::make_tuple(scores, orders);
}

py::array score_next(const Model& model, const py::array& ids) {
  const auto history = read_text(ids, model.vocabulary());
  py::array_t<float> scores(model.vocabulary());
  {
    WithoutGil released;
    model.score_next(history, scores.mutable_data());
  }
  return scores;
}

}  // namespace

void bind_ngram(py::module_& module) {
  module.attr("MOST_ORDERS") = kMostOrders;
  module.def("kneser_ney", &kneser_ney, "ids"_a, "vocabulary"_a, "order"_a);
  module.def("parse_arpa", &parse_arpa, "content"_a);
  module.def("format_arpa", &format_arpa, "tables"_a, "spellings"_a, "write"_a);
  py::class_<Model>(module, "NgramStore")
      .def(py::init([](const Arrays& arrays, const std::vector<std::string>& spellings,
                       bool by_characters) {
             const auto tables = view(arrays, std::ssize(spellings));
             WithoutGil released;
             return Model(tables, spellings, by_characters);
           }),
           "tables"_a, "spellings"_a, "by_characters"_a)
      .def("score_line", &score_line)
      .def("score_lines", &score_lines, "lines"_a, "threads"_a)
      .def("score_tokens", &score_tokens, "ids"_a)
      .def("score_next", &score_next, "history"_a);
}

}  // namespace glassrnn
