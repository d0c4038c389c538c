#include "text/dictionary.h"

#include "runtime/interrupt.h"

namespace glassrnn {
namespace {

constexpr int32_t kPrefix = -2;

char32_t fold(char32_t c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; }

Form form_of(const Vocabulary& vocabulary, std::u32string_view typed) {
  int letters = 0, capitals = 0;
  bool starts_capital = false;
  for (const char32_t c : typed) {
    const Symbol symbol = vocabulary.symbol(c);
    if (symbol.kind != Kind::letter) continue;
    if (letters++ == 0) starts_capital = symbol.flags & kCapital;
    capitals += symbol.flags & kCapital;
  }
  return letters > 1 && capitals == letters ? kUpper : starts_capital ? kTitle : kLower;
}

}  // namespace

void Dictionary::add(std::u32string_view latin, int32_t spellings) {
  std::u32string key;
  for (const char32_t c : latin) {
    // A match can end only where a word does, so only such prefixes are ever looked up.
    const auto in_word = [](char32_t c) {
      return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    };
    if (!key.empty() && !(in_word(key.back()) && in_word(fold(c)))) entries_.emplace(key, kPrefix);
    key += fold(c);
  }
  entries_[key] = spellings;
}

std::vector<Range> Dictionary::apply(const Vocabulary& vocabulary, Document& document) const {
  std::vector<Range> matches;
  if (entries_.empty()) return matches;
  const Index size = std::ssize(document.text);
  std::u32string key;
  for (Index begin = 0, turn = 0; begin < size; ++begin) {
    check_interrupt_at(turn++);
    if (document.joined[begin]) continue;
    Range match{begin, begin};
    int32_t spellings = kVerbatim;
    key.clear();
    for (Index at = begin; at < size;) {
      do key += fold(document.text[at++]);
      while (at < size && document.joined[at]);
      const auto entry = entries_.find(key);
      if (entry == entries_.end()) break;
      if (entry->second != kPrefix) match.end = at, spellings = entry->second;
    }
    if (match.size() == 0) continue;

    const auto typed =
        std::u32string_view(document.text).substr(size_t(begin), size_t(match.size()));
    const bool keeps = spellings == kVerbatim;
    std::fill_n(&document.replacements[begin], match.size(), keeps ? kVerbatim : kPlaceholder);
    std::fill_n(&document.joined[begin] + 1, match.size() - 1, 1);
    if (!keeps) document.replacements[begin] = spellings + form_of(vocabulary, typed);
    matches.push_back(match);
    begin = match.end - 1;
  }
  return matches;
}

}  // namespace glassrnn
