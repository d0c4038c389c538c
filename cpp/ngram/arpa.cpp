#include "ngram/arpa.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <unordered_map>

#include "ngram/words.h"
#include "runtime/interrupt.h"

namespace glassrnn::ngram {
namespace {

constexpr Token kStart = -1;
constexpr float kNever = -100;  // KenLM's value for a missing <unk>

template <class Number>
bool parse(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

#ifndef __cpp_lib_to_chars  // older libc++ parses only integers
bool parse(std::string_view text, double& number) {
  const std::string terminated(text);
  char* end;
  number = std::strtod(terminated.c_str(), &end);
  return !text.empty() && !*end;
}
#endif

std::string heading(Index order) {
  return std::string("\\").append(std::to_string(order)) + "-grams:";
}

std::string quoted(std::string_view text) {
  std::string shown;
  for (int i = 0; i < 40; ++i) shown += take_character(text);
  return "'" + shown + (text.empty() ? "'" : "...'");
}

class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  Arpa read() && {
    // Anything may stand before the header.
    do advance();
    while (!line_.empty() && line_ != "\\data\\");
    expect("\\data\\");
    const std::vector<Index> counts = read_counts();
    arpa_.tables.resize(counts.size());
    arpa_.tables[0] = {{kEnd, kUnknown}, {{kNever, 0}, {kNever, 0}}};
    for (Index order = 1; order <= std::ssize(counts); ++order)
      read_section(order, counts[order - 1]);
    expect("\\end\\");
    if (!line_.empty()) fail("there is more after \\end\\");
    return std::move(arpa_);
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    throw std::invalid_argument("line " + std::to_string(std::max<Index>(number_, 1)) + ": " +
                                problem);
  }

  // Moves to the next line that is not blank. At the file's end, the line is empty.
  void advance() {
    for (line_ = {}; line_.empty() && !rest_.empty();) {
      line_ = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(rest_.size(), line_.size() + 1));
      while (!line_.empty() && is_space(line_.back())) line_.remove_suffix(1);
      while (!line_.empty() && is_space(line_.front())) line_.remove_prefix(1);
      check_interrupt_at(++number_);
    }
  }

  [[noreturn]] void fail_expecting(const std::string& wanted) const {
    fail("expected " + wanted + ", found " + (line_.empty() ? "the file's end" : quoted(line_)));
  }

  void expect(const std::string& line) {
    if (line_ != line) fail_expecting(line);
    advance();
  }

  std::vector<Index> read_counts() {
    std::vector<Index> counts;
    for (; counts.empty() || line_.starts_with("ngram"); advance()) {
      std::string packed(line_);
      std::erase_if(packed, is_space);
      const std::string order = std::to_string(counts.size() + 1), start = "ngram" + order + "=";
      Index& count = counts.emplace_back();
      if (!packed.starts_with(start) || !parse(packed.substr(start.size()), count) || count < 0)
        fail_expecting("'ngram " + order + "=COUNT'");
      if (counts.size() > kMostOrders) fail("the highest order is " + std::to_string(kMostOrders));
    }
    return counts;
  }

  void read_section(Index order, Index promised) {
    expect(heading(order));
    Index found = 0;
    for (; !line_.empty() && line_[0] != '\\'; advance(), ++found) read_entry(order);
    if (found != promised)
      fail("the header promises " + std::to_string(promised) + " " + std::to_string(order) +
           "-grams, but " + std::to_string(found) + " end here");
    for (const char* mark : {"<s>", "</s>"})
      if (!tokens_.contains(mark)) fail(std::string("the 1-grams lack ") + mark);
  }

  float read_weight(std::string_view field, const char* name, double highest) const {
    double value;
    if (!parse(field, value) || !(value <= highest))
      fail(quoted(field) + " is not a log10 " + name);
    return value < -1e30 ? kNever : float(value);
  }

  void read_entry(Index order) {
    std::string_view fields = line_, words[kMostOrders];
    Weights weights{read_weight(take_word(fields), "probability", 0), 0};
    for (Index i = 0; i < order; ++i) words[i] = take_word(fields);
    const std::string_view backoff = take_word(fields);
    if (words[order - 1].empty() || !fields.empty())
      fail_expecting("a probability, a " + std::to_string(order) + "-gram and perhaps a back-off");
    if (!backoff.empty()) weights.backoff = read_weight(backoff, "back-off", 1e30);
    order == 1 ? add_unigram(words[0], weights) : add_longer({words, size_t(order)}, weights);
  }

  void add_unigram(std::string_view word, Weights weights) {
    Table& table = arpa_.tables[0];
    const Token fresh = Token(table.tokens.size());
    const Token token = word == "<s>"                        ? kStart
                        : word == "</s>"                     ? kEnd
                        : word == "<unk>" || word == "<UNK>" ? kUnknown
                                                             : fresh;
    if (!tokens_.emplace(word, token).second) fail(quoted(word) + " is listed twice");
    if (token == kStart) table.weights[kEnd].backoff = weights.backoff;
    if (token == kEnd) table.weights[kEnd].probability = weights.probability;
    if (token == kUnknown) table.weights[kUnknown] = weights;
    if (token != fresh) return;
    arpa_.spellings.emplace_back(word);
    table.tokens.push_back(token);
    table.weights.push_back(weights);
  }

  // N-grams such as `<s> <s> a`, which some tools write, can match no line and are left out.
  void add_longer(std::span<const std::string_view> words, Weights weights) {
    Token tokens[kMostOrders];
    bool can_match = true;
    for (size_t i = 0; i < words.size(); ++i) {
      const auto found = tokens_.find(words[i]);
      if (found == tokens_.end()) fail(quoted(words[i]) + " is not among the 1-grams");
      const Token token = found->second;
      can_match &= (token != kStart || i == 0) && (token != kEnd || i + 1 == words.size());
      tokens[i] = token == kStart ? kEnd : token;
    }
    if (!can_match) return;
    Table& table = arpa_.tables[words.size() - 1];
    table.tokens.insert(table.tokens.end(), tokens, tokens + words.size());
    table.weights.push_back(weights);
  }

  std::string_view rest_, line_;
  Index number_ = 0;
  std::unordered_map<std::string_view, Token> tokens_;
  Arpa arpa_{{"</s>", "<unk>"}, {}};
};

void append_number(std::string& to, float number) {
  char digits[32];
  to.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
}

void append_entry(std::string& to, std::span<const std::string_view> words, Weights weights,
                  bool with_backoff) {
  append_number(to, weights.probability);
  for (size_t i = 0; i < words.size(); ++i) (to += i ? ' ' : '\t') += words[i];
  if (with_backoff) append_number(to += '\t', weights.backoff);
  to += '\n';
}

}  // namespace

Arpa read_arpa(std::string_view text) { return Reader(text).read(); }

void write_arpa(std::span<const TableView> tables, std::span<const std::string> spellings,
                const std::function<void(std::string_view)>& write) {
  std::string text = "\\data\\\n";
  for (size_t n = 0; n < tables.size(); ++n)
    text += "ngram " + std::to_string(n + 1) + "=" + std::to_string(tables[n].count + !n) + "\n";
  for (size_t order = 1; order <= tables.size(); ++order) {
    const TableView& table = tables[order - 1];
    const bool with_backoff = order < tables.size();
    (text += '\n') += heading(Index(order)) + '\n';
    for (Index i = 0; i < table.count; ++i) {
      std::string_view words[kMostOrders];
      const Token* tokens = table.tokens + i * order;
      for (size_t k = 0; k < order; ++k) words[k] = spellings[tokens[k]];
      Weights weights = table.weights[i];
      if (tokens[0] == kEnd) words[0] = "<s>";
      if (tokens[0] == kEnd && order == 1) {
        append_entry(text, {words, 1}, {0, weights.backoff}, with_backoff);
        words[0] = "</s>", weights.backoff = 0;
      }
      append_entry(text, {words, order}, weights, with_backoff);
      if (text.size() > 1 << 20) write(text), text.clear();
    }
  }
  write(text + "\n\\end\\\n");
}

}  // namespace glassrnn::ngram
