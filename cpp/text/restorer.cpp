#include "text/restorer.h"

#include <optional>

#include "runtime/pool.h"

namespace glassrnn {
namespace {

// A piece is one task: enough passages to fill batches of like lengths, little enough to balance.
constexpr Index kPiece = 1 << 15, kSmallestPiece = 1 << 10;
// A batch's recurrent output should stay in L3, and a run's logits in L2.
constexpr Index kBatchRows = 4096, kRunRows = 384;

// Cuts at line ends. A line longer than a piece is cut at spaces that depend on that line alone,
// so that neither its neighbours nor the number of threads change its result.
std::vector<Range> cut_into_pieces(const Document& document, int threads) {
  const Index size = std::ssize(document.text);
  const Index wanted = round_up(divide_up(size, kPiece), threads);
  const Index target = std::max(kSmallestPiece, divide_up(size, std::max<Index>(wanted, 1)));
  std::vector<Range> pieces;
  Index begin = 0, line = 0;
  for (Index at = 0; at < size; ++at) {
    const Kind kind = document.symbols[at].kind;
    const bool long_line = kind == Kind::space && at - line >= kPiece;
    if (kind != Kind::line_break && !long_line) continue;
    line = at + 1;
    if (!long_line && line < target * (std::ssize(pieces) + 1)) continue;
    pieces.push_back({begin, line});
    begin = line;
  }
  if (begin < size) pieces.push_back({begin, size});
  return pieces;
}

// A list of several must be filled however unlikely its readings are. The best one's probability
// needs only those that can move it.
SearchLimits widened(SearchLimits usual, int readings) {
  const float margin = readings > 1 ? 60 : std::max(usual.margin, 11.0f);
  return {std::max(2 * usual.width, 4 * readings), 40, readings + 8, margin};
}

class Piece {
 public:
  Piece(const Restorer& restorer, Document& document, const RestoreOptions& options)
      : restorer_(restorer),
        vocabulary_(restorer.vocabulary),
        document_(document),
        options_(options),
        decoder_(vocabulary_, *restorer.store, restorer.weights, restorer.limits,
                 restorer.convert_all) {
    if (options.alternatives)
      wide_decoder_.emplace(vocabulary_, *restorer.store, restorer.weights,
                            widened(restorer.limits, options.readings), restorer.convert_all);
  }

  // Words that stayed Latin are read again as a second call would find them, among native ones,
  // until nothing changes. That is why restoring twice gives nothing new.
  void restore(Range bounds) {
    const size_t room = size_t(std::min(bounds.size(), 2 * kPiece));
    scan_.ids.reserve(room);
    scan_.positions.reserve(room);
    for (unsettled_ = {bounds}; !unsettled_.empty();) {
      scan_.ids.clear(), scan_.positions.clear(), scan_.words.clear(), scan_.passages.clear();
      for (const Range range : unsettled_) scan_text(vocabulary_, document_, range, bounds, scan_);
      unsettled_.clear();
      std::ranges::sort(scan_.passages, std::greater{},
                        [](const Passage& passage) { return passage.positions.size(); });
      for (std::span<const Passage> left = scan_.passages; !left.empty();) {
        const Index fitting = round_up(divide_up(kBatchRows, left[0].positions.size()), 6);
        const size_t count = size_t(std::min({std::ssize(left), fitting, kBlockRows}));
        check_interrupt();
        restore_batch(left.first(count));
        left = left.subspan(count);
      }
    }
  }

 private:
  void restore_batch(std::span<const Passage> passages) {
    const Tagger& tagger = *restorer_.tagger;
    lengths_.clear();
    ids_.clear();
    for (const Passage& passage : passages) {
      lengths_.push_back(passage.positions.size());
      ids_.insert(ids_.end(), scan_.ids.begin() + passage.positions.begin,
                  scan_.ids.begin() + passage.positions.end);
    }
    const Buffer<float> features = tagger.read(Batch::ragged(lengths_), ids_.data());

    const Index stride = round_up(tagger.labels(), 16);
    const auto buffer = allocate<float>((kRunRows + lengths_[0]) * stride);
    const Rows logits{buffer.get(), stride};
    for (Index next = 0, row = 0; next < std::ssize(passages);) {
      chosen_.clear();
      logits_.clear();
      Index end = next;
      for (; end < std::ssize(passages) && std::ssize(chosen_) < kRunRows; ++end)
        for (Index p = passages[end].positions.begin; p < passages[end].positions.end; ++p, ++row) {
          const bool needed = decoder_.needs_logits(scan_, p);
          logits_.push_back(needed ? logits[std::ssize(chosen_)] : nullptr);
          if (needed) chosen_.push_back(row);
        }
      tagger.classify(features.get(), ids_.data(), chosen_, logits);
      for (Logits own = logits_.data(); next < end; own += lengths_[next++])
        settle(passages[next], own);
    }
  }

  void settle(const Passage& passage, Logits logits) {
    decoder_.decode(scan_, passage, logits);
    if (wide_decoder_) wide_decoder_->decode(scan_, passage, logits);
    Index converted = 0;
    for (Index w = 0; w < passage.words.size(); ++w) {
      const Word& word = scan_.words[passage.words.begin + w];
      const Reading& best =
          *std::ranges::max_element(decoder_.readings(w), {}, &Reading::probability);
      if (wide_decoder_) list_alternatives(word, w, best);
      if (best.labels < 0) continue;
      spell(word, decoder_.labels(best), [&](Index at, int32_t replacement) {
        document_.replacements[at] = replacement;
        document_.symbols[at].kind = Kind::native;
      });
      ++converted;
    }
    if (converted == 0) return;
    convert_punctuation(passage, logits);
    if (converted < passage.words.size()) unsettled_.push_back(passage.source);
  }

  // Letter case is put back here and nowhere else.
  template <class Replace>
  void spell(const Word& word, const uint16_t* labels, Replace replace) const {
    bool capital = false;  // waits for the first label that writes something
    int32_t written = kPlaceholder;
    for (Index p = word.positions.begin; p < word.positions.end; ++p) {
      const Position& position = scan_.positions[p];
      const int32_t label = *labels++;
      if (label == kCopy) continue;
      capital = position.capital || (capital && written == kPlaceholder);
      if (label != kPlaceholder) written = label;
      replace(position.source, label * kForms + (word.capitals ? kUpper
                                                 : capital     ? kTitle
                                                               : kLower));
      for (Index at = position.source + 1; at < position.source + position.length; ++at) {
        const Symbol symbol = vocabulary_.symbol(document_.text[at]);
        const Form form = symbol.flags & kCapital ? kRepeatUpper : kRepeatLower;
        replace(at, symbol.kind == Kind::accent ? kPlaceholder : written * kForms + form);
      }
    }
  }

  bool is_dot_in_latin(Index at, Range within) const {
    return document_.text[at] == '.' && at > within.begin && at + 1 < within.end &&
           document_.symbols[at - 1].kind == Kind::letter &&
           document_.symbols[at + 1].kind == Kind::letter;
  }

  void convert_punctuation(const Passage& passage, Logits logits) {
    for (Index p = passage.positions.begin; p < passage.positions.end; ++p) {
      const float* row = logits[p - passage.positions.begin];
      if (!row || scan_.positions[p].role != Position::punctuation) continue;
      const int32_t label = decoder_.best_label(scan_.ids[p], row);
      if (label == kCopy || label == kPlaceholder) continue;
      const Index at = scan_.positions[p].source;
      if (is_dot_in_latin(at, passage.source)) continue;
      document_.replacements[at] = label * kForms;
      document_.symbols[at] = vocabulary_.symbol(vocabulary_.spellings[label * kForms][0]);
    }
  }

  std::u32string text_of(const Word& word, const Decoder& decoder, const Reading& reading) const {
    const Range source = scan_.source_of(word);
    Document alone{document_.text.substr(size_t(source.begin), size_t(source.size()))};
    alone.replacements.assign(alone.text.size(), kVerbatim);
    if (reading.labels >= 0)
      spell(word, decoder.labels(reading), [&](Index at, int32_t replacement) {
        alone.replacements[at - source.begin] = replacement;
      });
    std::u32string text;
    restorer_.append_output(alone, {0, source.size()}, text);
    return text;
  }

  // The wider search supplies more readings, but the usual one has made the choice. Where they
  // disagree, the choice trades places with the wider search's favourite.
  void list_alternatives(const Word& word, Index w, const Reading& chosen) {
    const Range source = scan_.source_of(word);
    const auto [entry, is_new] = options_.alternatives->try_emplace(source.begin);
    if (!is_new && chosen.labels < 0) return;  // still kept; the first reading had more context
    Alternatives& list = entry->second = {source.end, {}};
    const auto readings = wide_decoder_->readings(w);
    std::ranges::sort(readings, std::greater{}, &Reading::probability);
    for (const Reading& reading :
         readings.first(std::min(readings.size(), size_t(options_.readings) + 1)))
      list.readings.emplace_back(text_of(word, *wide_decoder_, reading), reading.probability);
    const std::u32string text = text_of(word, decoder_, chosen);
    auto same = list.readings.begin();
    while (same + 1 < list.readings.end() && same->first != text) ++same;
    same->first = list.readings[0].first;
    list.readings[0].first = text;
  }

  const Restorer& restorer_;
  const Vocabulary& vocabulary_;
  Document& document_;
  const RestoreOptions& options_;
  Decoder decoder_;
  std::optional<Decoder> wide_decoder_;
  Scan scan_;
  std::vector<Range> unsettled_;
  std::vector<Index> lengths_, chosen_;
  std::vector<const float*> logits_;
  std::vector<int32_t> ids_;
};

}  // namespace

void Restorer::restore(Document& document, const RestoreOptions& options) const {
  const size_t size = document.text.size();
  document.symbols.resize(size);
  std::ranges::transform(document.text, document.symbols.begin(), [&](char32_t c) {
    return c == kTextBreak ? Symbol{kOtherId, Kind::line_break, 0} : vocabulary.symbol(c);
  });
  document.replacements.assign(size, kVerbatim);
  document.joined.assign(size, 0);

  const std::vector<Range> pieces = cut_into_pieces(document, options.threads);
  parallel_for(std::ssize(pieces), options.threads,
               [&](Index piece) { Piece(*this, document, options).restore(pieces[piece]); });

  for (const Range match : dictionary.apply(vocabulary, document))
    if (auto* words = options.alternatives) {
      words->erase(words->lower_bound(match.begin), words->lower_bound(match.end));
      Alternatives& only = (*words)[match.begin] = {match.end, {{U"", 1.0f}}};
      append_output(document, match, only.readings[0].first);
    }
}

void Restorer::append_output(const Document& document, Range range, std::u32string& output) const {
  for (Index at = range.begin; at < range.end; ++at) {
    const int32_t replacement = document.replacements[at];
    if (replacement == kVerbatim)
      output.push_back(document.text[at]);
    else
      for (const char32_t c : vocabulary.spellings[replacement]) output.push_back(c);
  }
}

}  // namespace glassrnn
