#include <cmath>
#include <cstring>

#include "bindings/gil.h"
#include "bindings/strings.h"
#include "text/restorer.h"

namespace glassrnn {
namespace {

// Texts go through in rounds of this many characters for each thread, which bounds the memory.
constexpr size_t kRound = 1 << 18;
constexpr int kMostReadings = 1000;
// After rescoring, a word keeps this many readings within this many nats for its neighbours to
// weigh.
constexpr int kReadings = 4;
constexpr float kMargin = 4;

Vocabulary make_vocabulary(const py::array& symbols, const py::str& alphabet,
                           std::map<std::pair<uint16_t, uint32_t>, uint16_t> composed,
                           std::vector<std::vector<uint16_t>> allowed, const py::list& spellings,
                           const py::list& hashed_labels) {
  Vocabulary vocabulary;
  const uint32_t* packed = read_values<uint32_t>(symbols, "symbols");
  vocabulary.symbols.resize(size_t(symbols.size()));
  std::memcpy(vocabulary.symbols.data(), packed, size_t(symbols.nbytes()));
  for (const char32_t c : code_points(alphabet))
    vocabulary.letter_hashes.emplace_back(std::u32string_view(&c, 1));
  for (const auto& [parts, id] : composed) vocabulary.composed[parts] = id;
  vocabulary.allowed = std::move(allowed);
  for (const py::handle text : spellings) vocabulary.spellings.push_back(code_points(text));
  for (const py::handle text : hashed_labels)
    vocabulary.label_hashes.emplace_back(code_points(text));

  const size_t ids = vocabulary.letter_hashes.size(), labels = hashed_labels.size();
  bool fits = ids > 0 && vocabulary.allowed.size() == ids && labels > kCopy &&
              spellings.size() == labels * kForms;
  for (const auto& row : vocabulary.allowed)
    fits = fits && row.size() < labels &&
           std::ranges::all_of(row, [&](size_t l) { return l < labels; });
  const auto convertible = [&](size_t id) { return id < ids && !vocabulary.allowed[id].empty(); };
  for (const Symbol symbol : vocabulary.symbols)
    fits =
        fits && (symbol.kind == Kind::letter || symbol.kind == Kind::sign ? convertible(symbol.id)
                                                                          : symbol.id < ids);
  for (const auto& entry : composed) fits = fits && convertible(entry.second);
  require(fits, "the vocabulary", "is inconsistent");
  return vocabulary;
}

Restorer make_restorer(std::shared_ptr<Tagger> tagger, const Vocabulary& vocabulary,
                       std::shared_ptr<WordStore> store, const py::dict& search,
                       const py::dict& dictionary, bool convert_all) {
  require(tagger && store && tagger->inputs() == std::ssize(vocabulary.allowed) &&
              tagger->labels() == std::ssize(vocabulary.label_hashes),
          "the vocabulary", "does not fit the network");
  const auto weight = [&](const char* name) {
    const double value = py::float_(search[name]);
    require(std::abs(value) <= 1e6, name, "is no weight for the search");
    return float(value);
  };
  const float width = weight("width"), beam = weight("beam");
  require(width >= 1 && width <= kMostReadings && beam >= 0 && beam < 1000, "the search",
          "is too wide or too narrow");
  Restorer restorer{
      std::move(tagger),
      std::move(store),
      vocabulary,
      {},
      {weight("known"), weight("frequency"), weight("foreign_known"), weight("foreign_frequency"),
       weight("letters"), weight("pair"), weight("keep_bias"), weight("keep_odds")},
      {int(width), beam, kReadings, kMargin},
      convert_all};
  auto& spellings = restorer.vocabulary.spellings;
  for (const auto [latin, forms] : dictionary) {
    restorer.dictionary.add(code_points(latin),
                            forms.is_none() ? kVerbatim : int32_t(spellings.size()));
    for (int form = kLower; form <= kUpper && !forms.is_none(); ++form)
      spellings.push_back(code_points(forms[py::int_(form)]));
  }
  return restorer;
}

py::list restore(const Restorer& restorer, const py::tuple& texts, int threads) {
  py::list results;
  Document document;
  std::u32string output;
  const RestoreOptions options{std::max(threads, 1)};
  for (size_t next = 0; next < texts.size();) {
    check_signals();
    document.text.clear();
    for (; next < texts.size() && document.text.size() < kRound * size_t(options.threads); ++next) {
      append_code_points(texts[next], document.text);
      document.text.push_back(kTextBreak);
    }
    {
      WithoutGil released;
      restorer.restore(document, options);
      output.clear();
      output.reserve(document.text.size());
      restorer.append_output(document, {0, std::ssize(document.text)}, output);
    }
    for (std::u32string_view rest = output; !rest.empty();) {
      const size_t end = rest.find(kTextBreak);
      results.append(to_str(rest.substr(0, end)));
      rest.remove_prefix(end + 1);
    }
  }
  return results;
}

// Tiles the text with (start, end, output, readings): its words, and the gaps, which have none.
py::list segments(const Restorer& restorer, py::handle text, int readings) {
  require(readings >= 0 && readings <= kMostReadings, "k", "must be at most 1000");
  Document document{code_points(text)};
  std::map<Index, Alternatives> words;
  {
    WithoutGil released;
    restorer.restore(document, {1, readings ? &words : nullptr, readings});
  }
  const auto blank = [&](Index at) {
    const Kind kind = document.symbols[at].kind;
    return kind == Kind::space || kind == Kind::line_break;
  };
  const auto native = [&](Index at) {
    const Kind kind = restorer.vocabulary.symbol(document.text[at]).kind;
    return kind == Kind::native || kind == Kind::intonation;
  };
  py::list result;
  std::u32string output;
  for (Index begin = 0, end, size = std::ssize(document.text); begin < size; begin = end) {
    check_signals();
    const auto word = words.find(begin);
    end = word == words.end() ? begin + 1 : word->second.end;
    while (word == words.end() && end < size &&
           (document.joined[end] || (blank(begin) && blank(end)) || (native(begin) && native(end))))
      ++end;
    output.clear();
    restorer.append_output(document, {begin, end}, output);
    py::list options;
    if (word != words.end())
      for (const auto& [spelling, probability] : word->second.readings)
        options.append(py::make_tuple(to_str(spelling), probability));
    result.append(py::make_tuple(begin, end, to_str(output), options));
  }
  return result;
}

Contiguous<uint32_t> word_keys(const py::list& words, bool foreign) {
  Contiguous<uint32_t> keys(Index(words.size()));
  uint32_t* key = keys.mutable_data();
  for (const py::handle word : words)
    *key++ = word_key(Suffix(code_points(word)).after(foreign ? kForeignSeed : kNativeSeed));
  return keys;
}

// The run of letters that ends at each letter of each word, and at each word's end.
Contiguous<uint64_t> letter_runs(const py::list& words, int length) {
  require(length >= 1 && length <= kLongestRun, "the length", "is out of range");
  std::vector<uint64_t> runs;
  for (const py::handle word : words) {
    uint64_t run = kWordStart;
    for (const char32_t c : code_points(word) + kWordEdge)
      runs.push_back(last_letters(run = run_after(run, c), length));
  }
  return Contiguous<uint64_t>(std::ssize(runs), runs.data());
}

// The position of the first item that is no str, or -1.
Index first_non_text(const py::tuple& items) {
  for (Index at = 0; at < PyTuple_GET_SIZE(items.ptr()); ++at)
    if (!PyUnicode_Check(PyTuple_GET_ITEM(items.ptr(), at))) return at;
  return -1;
}

}  // namespace

void bind_text(py::module_& module) {
  py::class_<Tagger, std::shared_ptr<Tagger>>(module, "Tagger")
      .def(py::init([](std::vector<std::shared_ptr<RecurrentLayer>> layers,
                       std::shared_ptr<Matrix> hidden, const py::array& hidden_bias,
                       std::shared_ptr<Matrix> output, const py::array& output_bias) {
             return std::make_shared<Tagger>(
                 std::move(layers), std::move(hidden), copy_values<float>(hidden_bias, "the bias"),
                 std::move(output), copy_values<float>(output_bias, "the bias"));
           }),
           "layers"_a, "hidden"_a, "hidden_bias"_a, "output"_a, "output_bias"_a);

  py::class_<WordStore, std::shared_ptr<WordStore>>(module, "WordStore")
      .def(py::init([](const py::array& keys, const py::array& values) {
             return std::make_shared<WordStore>(read_values<uint32_t>(keys, "keys"),
                                                read_values<uint8_t>(values, "values", keys.size()),
                                                keys.size());
           }),
           "keys"_a, "values"_a);
  module.def("word_keys", &word_keys, "words"_a, "foreign"_a);
  module.def("pair_keys", py::vectorize(pair_key), "first"_a, "second"_a);
  module.def("letter_runs", &letter_runs, "words"_a, "length"_a);
  module.def("run_contexts", py::vectorize(run_context), "runs"_a);
  module.def("run_keys", py::vectorize(run_key), "runs"_a, "length"_a);
  module.def("first_non_text", &first_non_text, "items"_a);
  module.attr("WORD_STEPS") = kWordSteps;
  module.attr("PAIR_STEPS") = kPairSteps;
  module.attr("MOST_READINGS") = kMostReadings;

  py::enum_<Kind>(module, "Kind")
      .value("other", Kind::other)
      .value("space", Kind::space)
      .value("line_break", Kind::line_break)
      .value("letter", Kind::letter)
      .value("digit", Kind::digit)
      .value("sign", Kind::sign)
      .value("accent", Kind::accent)
      .value("intonation", Kind::intonation)
      .value("native", Kind::native);
  py::class_<Vocabulary>(module, "Vocabulary")
      .def(py::init(&make_vocabulary), "symbols"_a, "alphabet"_a, "composed"_a, "allowed"_a,
           "spellings"_a, "hashed_labels"_a);
  py::class_<Restorer>(module, "Restorer")
      .def(py::init(&make_restorer), "tagger"_a, "vocabulary"_a, "store"_a, "search"_a,
           "dictionary"_a, "convert_all"_a)
      .def("restore", &restore, "texts"_a, "threads"_a)
      .def("segments", &segments, "text"_a, "readings"_a);
}

}  // namespace glassrnn
