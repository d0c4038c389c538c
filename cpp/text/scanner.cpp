#include "text/scanner.h"

#include "text/verbatim.h"

namespace glassrnn {
namespace {

// A passage ends at a clause's end once it is long, and at any gap once it is very long.
constexpr Index kLongPassage = 200, kVeryLongPassage = 400;

bool in_word(Kind kind) {
  return kind == Kind::letter || kind == Kind::digit || kind == Kind::sign;
}

struct Casing {
  int letters = 0, capitals = 0;
  bool first = false, camel = false;
  bool loud() const { return letters > 1 && capitals == letters; }
};

class Scanner {
 public:
  Scanner(const Vocabulary& vocabulary, Document& document, Range bounds, Scan& scan)
      : vocabulary_(vocabulary), document_(document), bounds_(bounds), scan_(scan) {}

  void run(Range range) {
    const auto text = std::u32string_view(document_.text).substr(0, size_t(range.end));
    const bool at_is_letter = vocabulary_.symbol('@').kind == Kind::sign;
    end_ = range.end;
    open(range.begin);
    for (Index at = range.begin; at < end_;) {
      const Symbol symbol = document_.symbols[at];
      if (symbol.kind == Kind::line_break || symbol.kind == Kind::native) {
        close(at);
        open(++at);
      } else if (symbol.kind == Kind::space) {
        take_space(at++);
      } else if (length() > kVeryLongPassage + kLongestWord) {
        close(at);
        open(at);
      } else if (const size_t length = verbatim_length(text, size_t(at), at_is_letter)) {
        at = take_verbatim({at, at + Index(length)});
      } else if (in_word(symbol.kind)) {
        at = take_word(at);
      } else {
        take_other(at++);
      }
    }
    close(end_);
  }

 private:
  Kind kind(Index at) const {
    return at >= bounds_.begin && at < bounds_.end ? document_.symbols[at].kind : Kind::line_break;
  }
  Index count() const { return std::ssize(scan_.ids); }
  Index length() const { return count() - passage_.positions.begin; }
  Kind last_kind() const { return kind(scan_.positions.back().source); }

  void add(int32_t id, Position position) {
    scan_.ids.push_back(id);
    scan_.positions.push_back(position);
  }
  void truncate(Index size) {
    scan_.ids.resize(size_t(size));
    scan_.positions.resize(size_t(size));
  }

  void open(Index at) {
    passage_ = {{at, at}, {count(), count()}, {std::ssize(scan_.words), 0}};
    casings_.clear();
  }

  void close(Index at) {
    if (casings_.empty()) return truncate(passage_.positions.begin);
    if (last_kind() == Kind::space) truncate(count() - 1);
    passage_.source.end = at;
    passage_.positions.end = count();
    passage_.words.end = std::ssize(scan_.words);
    describe_words();
    scan_.passages.push_back(passage_);
  }

  void take_space(Index at) {
    if (length() == 0 || last_kind() == Kind::space) return;
    if (length() < (last_kind() == Kind::other ? kLongPassage : kVeryLongPassage))
      return add(document_.symbols[at].id, {at, 1, Position::fixed, false});
    close(at);
    open(at);
  }

  void take_other(Index at) {
    const Symbol symbol = document_.symbols[at];
    if (symbol.kind != Kind::other) return;  // a mark with no letter to sit on
    // Only the foreign training text is full of !!!, which would make its words look foreign.
    if (length() && scan_.ids.back() == symbol.id && vocabulary_.allowed[symbol.id].empty()) return;
    const bool in_number = kind(at - 1) == Kind::digit && kind(at + 1) == Kind::digit;
    const bool is_markup = document_.text[at] == '`';
    const bool open = !in_number && !is_markup && document_.replacements[at] == kVerbatim;
    add(symbol.id, {at, 1, open ? Position::punctuation : Position::fixed, false});
  }

  void join(Range token) {
    std::fill(&document_.joined[token.begin] + 1, &document_.joined[token.begin] + token.size(), 1);
  }

  Index take_verbatim(Range token) {
    join(token);
    add(kOtherId, {token.begin, 1, Position::fixed, false});
    return token.end;
  }

  Index word_end(Index at) const {
    for (; at < end_; ++at) {
      const Kind here = kind(at);
      if (in_word(here) || here == Kind::accent || here == Kind::intonation) continue;
      const bool apostrophe = document_.symbols[at].id == vocabulary_.symbol('\'').id;
      if (!apostrophe || kind(at - 1) != Kind::letter || kind(at + 1) != Kind::letter) break;
    }
    return at;
  }

  // How many of the characters from `at` on are like it.
  template <class Alike>
  Index run_length(Index at, Index end, Alike alike) const {
    Index next = at + 1;
    while (next < end && alike(document_.symbols[next])) ++next;
    return next - at;
  }

  Index take_word(Index begin) {
    const Index end = word_end(begin), first = count();
    if (kind(begin - 1) == Kind::native || kind(end) == Kind::native)
      return take_verbatim({begin, end});

    Word word{};
    Casing casing;
    for (Index at = begin; at < end && count() - first <= kLongestWord;) {
      const Symbol symbol = document_.symbols[at];
      if (symbol.kind == Kind::letter) {
        at = take_letter(at, end, word, casing);
      } else if (symbol.kind == Kind::digit) {
        const Index digits = run_length(at, end, [](Symbol s) { return s.kind == Kind::digit; });
        for (const Index stop = at + digits; at < stop; ++at)
          add(document_.symbols[at].id,
              {at, 1, digits > 2 ? Position::fixed : Position::sign, false});
      } else {
        // A leading @ is a letter or makes a handle: it is never copied into a native word.
        const bool leads = at == begin && document_.text[at] == '@';
        word.handle |= leads;
        if (symbol.kind == Kind::sign || symbol.kind == Kind::other)
          add(symbol.id, {at, 1, leads ? Position::letter : Position::sign, false});
        ++at;
      }
    }
    if (count() - first > kLongestWord) {
      truncate(first);
      return take_verbatim({begin, end});
    }
    join({begin, end});
    if (casing.letters == 0) return end;

    word.positions = {first, count()};
    if (!casings_.empty() && scan_.words.back().positions.end == first - 1) {
      word.follows = kind(begin - 1) == Kind::space;
      word.extension = document_.text[begin - 1] == '.' && end - begin <= 4;
      const auto ending =
          std::u32string_view(document_.text).substr(size_t(begin), size_t(end - begin));
      Word& before = scan_.words.back();
      before.host =
          word.extension && scan_.source_of(before).end == begin - 1 && is_wordlike_ending(ending);
    }
    scan_.words.push_back(word);
    casings_.push_back(casing);
    return end;
  }

  Index take_letter(Index at, Index end, Word& word, Casing& casing) {
    Symbol symbol = document_.symbols[at];
    const bool capital = symbol.flags & kCapital;
    const Index repeats = run_length(at, end, [&](Symbol s) { return s.id == symbol.id; });
    Index next = at + (repeats > 2 ? repeats : 1);
    for (Index i = at; i < next; ++i) word.foreign |= document_.symbols[i].flags & kUnknownLetter;
    for (; next < end && kind(next) == Kind::accent; ++next) {
      const auto composed = vocabulary_.composed.find({symbol.id, document_.text[next]});
      if (composed == vocabulary_.composed.end())
        word.foreign = true;
      else
        symbol.id = composed->second;
    }
    if (casing.letters == 0) casing.first = capital;
    casing.camel |= capital && casing.capitals < casing.letters;
    casing.letters += repeats > 2 ? 2 : 1;
    casing.capitals += capital * (repeats > 2 ? 2 : 1);
    add(symbol.id, {at, int32_t(next - at), Position::letter, capital});
    return next;
  }

  // Letter case means something only against the neighbours': SHAT MERSI is shouted, MSFT is not.
  void describe_words() {
    const bool beside_native = kind(passage_.source.begin - 1) == Kind::native ||
                               kind(passage_.source.end) == Kind::native;
    const Index words = std::ssize(casings_);
    for (Index w = 0; w < words; ++w) {
      Word& word = scan_.words[passage_.words.begin + w];
      const Casing& casing = casings_[w];
      word.beside_native = beside_native;
      const Range source = scan_.source_of(word);

      if (casing.capitals == 0) continue;

      const bool mid_sentence = word.follows || (word.positions.begin == passage_.positions.begin &&
                                                 kind(passage_.source.begin - 1) == Kind::native);
      const bool shouted = loud_towards(w, -1) || loud_towards(w, 1);
      word.capitals = casing.loud() || (shouted && casing.capitals == casing.letters);
      if (casing.camel)
        word.camel = true;
      else if (casing.loud())
        word.acronym = !shouted && (words > 1 || beside_native);
      else
        word.name = casing.first && mid_sentence && !shouted;

      const auto spelling =
          std::u32string_view(document_.text).substr(size_t(source.begin), size_t(source.size()));
      if (casing.capitals < casing.letters || !is_roman_numeral(spelling)) continue;
      if (spelling.size() == 1) {
        // I and V are words as well, but those have capitals only at a start or in a title.
        const bool in_title = w + 1 < words && casings_[w + 1].first;
        const bool is_small = spelling == U"I" || spelling == U"V" || spelling == U"X";
        word.foreign |= is_small && (mid_sentence || spelling == U"X") && !shouted && !in_title;
      } else {
        // In shouted text MI, LI and VI are likelier words than numbers.
        word.foreign |= !shouted || spelling.size() > 2 || !spelling.ends_with('I') ||
                        spelling[0] == 'I' || spelling[0] == 'X';
      }
    }
  }

  // Whether the nearest word that way is in capitals; single capitals (O, V) decide nothing.
  bool loud_towards(Index w, Index step) const {
    for (int tries = 0; tries < 3 && (w += step) >= 0 && w < std::ssize(casings_); ++tries)
      if (casings_[w].letters > 1 || casings_[w].capitals == 0) return casings_[w].loud();
    return false;
  }

  const Vocabulary& vocabulary_;
  Document& document_;
  const Range bounds_;
  Scan& scan_;
  Index end_ = 0;
  Passage passage_{};
  std::vector<Casing> casings_;  // of the open passage's words
};

}  // namespace

void scan_text(const Vocabulary& vocabulary, Document& document, Range range, Range bounds,
               Scan& scan) {
  Scanner(vocabulary, document, bounds, scan).run(range);
}

}  // namespace glassrnn
