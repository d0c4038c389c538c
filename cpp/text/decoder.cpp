#include "text/decoder.h"

#include <cmath>
#include <utility>

namespace glassrnn {
namespace {

// A listed word's bonus is `known` at this log frequency: three words in a million.
constexpr float kTypicalFrequency = 8;
// No word gains from being commoner than one in a hundred.
constexpr uint8_t kCommonest = 16 * kWordSteps;

// Nats in favour of staying Latin, for what the scanner saw of a word and the network cannot.
constexpr float kBesideNativePrior = 7, kCamelCasePrior = 5, kBrandPrior = 4, kNamePrior = -1;
constexpr float kHostPrior = 9, kAcronymPrior = 3, kBelowListed = 1.5f;
constexpr Index kShortestHost = 5;

// Searches wider than this can take milliseconds a word.
constexpr int kQuickWidth = 64;

constexpr float kUsualLetters = 6, kUsualLetterNats = 2.4f, kBackOffNats = 0.5f, kUnseenRunNats = 7;
constexpr float kGreatestLettersBonus = 3;

float listing_bonus(const uint8_t* value, float known, float frequency) {
  if (!value) return 0;
  return std::max(
      0.0f, known + frequency * (std::min(*value, kCommonest) / kWordSteps - kTypicalFrequency));
}

// `score` is that of staying Latin, and `listed` says that the word is a known foreign one.
float with_priors(float score, const Word& word, bool listed) {
  if (word.beside_native) score += kBesideNativePrior;
  if (word.camel) score += kCamelCasePrior;
  // A name is likely a brand if it is a listed foreign word, and a person or a place if not.
  if (word.name) score += listed ? kBrandPrior : kNamePrior;
  if (word.host && listed && word.positions.size() >= kShortestHost) score += kHostPrior;
  if (!word.acronym) return score;
  // A short acronym looks like no language, so it gets more help, but not against listed words.
  const float lifted = std::min(score + 2 * kAcronymPrior, kBelowListed);
  return std::max(score + kAcronymPrior, word.positions.size() <= 4 ? lifted : score);
}

void normalize(float* values, size_t count) {
  float sum = 0;
  for (size_t i = 0; i < count; ++i) sum += values[i];
  for (size_t i = 0; i < count; ++i) values[i] /= sum;
}

}  // namespace

Decoder::Decoder(const Vocabulary& vocabulary, const WordStore& store, SearchWeights weights,
                 SearchLimits limits, bool convert_all)
    : vocabulary_(vocabulary),
      store_(store),
      weights_(weights),
      limits_(limits),
      convert_all_(convert_all),
      lattice_(vocabulary, limits.width) {}

uint16_t Decoder::best_label(int32_t id, const float* logits) const {
  uint16_t best = kCopy;
  for (const uint16_t label : vocabulary_.allowed[id])
    if (logits[label] > logits[best]) best = label;
  return best;
}

// Lists each position's labels within the beam, the best first. Returns the letters' mean log odds
// of being copied.
float Decoder::gather_arcs(const Scan& scan, const Word& word, Logits logits, bool must_write) {
  const size_t room = size_t(word.positions.size()) * (vocabulary_.label_hashes.size() + 1);
  if (arcs_.size() < room) arcs_.resize(room);
  arc_starts_.assign(1, 0);
  Lattice::Arc* next = arcs_.data();
  float odds = 0;
  int letters = 0;
  for (Index p = 0; p < word.positions.size(); ++p) {
    const bool is_letter = scan.positions[word.positions.begin + p].role == Position::letter;
    const float* row = logits[p];
    Lattice::Arc* const first = next++;
    *first = {0, is_letter ? vocabulary_.allowed[scan.ids[word.positions.begin + p]][0] : kCopy};
    if (row) {
      std::span<const uint16_t> allowed = vocabulary_.allowed[scan.ids[word.positions.begin + p]];
      if (is_letter && std::exchange(must_write, false) && allowed.size() > 1 &&
          allowed[0] == kPlaceholder)
        allowed = allowed.subspan(1);
      uint16_t best = is_letter ? allowed[0] : kCopy;
      float peak = row[best];
      for (const uint16_t label : allowed) {
        best = row[label] > peak ? label : best;
        peak = std::max(peak, row[label]);
      }
      first->label = best;
      const float floor = peak - limits_.beam;
      const auto offer = [&](uint16_t label) {
        *next = {peak - row[label], label};
        next += (label != best) & (row[label] >= floor);
      };
      for (const uint16_t label : allowed) offer(label);
      if (!is_letter) offer(kCopy);
      // What follows the @ of a handle may well look native; only the @ itself tells.
      if (is_letter && (!word.handle || p == 0)) odds += row[kCopy] - peak, ++letters;
    }
    arc_starts_.push_back(next - arcs_.data());
  }
  return odds / float(letters);
}

// A path that even the greatest bonus would leave outside the margin is not worth finding. So a
// common word needs hardly any search, and an unknown one gets all of it.
void Decoder::search(float rival_score) {
  const Index positions = std::ssize(arc_starts_) - 1;
  uint64_t hash = kNativeSeed;
  size_t letters = 0;
  for (Index p = 0; p < positions; ++p) {
    const uint16_t label = arcs_[arc_starts_[p]].label;
    hash = vocabulary_.label_hashes[label].after(hash);
    letters += vocabulary_.spellings[label * kForms].size();
  }
  // A long word is rarely listed by chance, and a short one often is.
  const float usual_nats = kUsualLetterNats * weights_.letters;
  listed_offset_ = usual_nats * std::max(float(letters) - kUsualLetters, 0.0f);
  unlisted_offset_ = usual_nats * (std::max(float(letters), kUsualLetters) + 1);

  const float greedy_score = native_bonus(store_.find(word_key(hash)));
  const float reach =
      native_bonus(&kCommonest) + limits_.margin - std::max(greedy_score, rival_score);
  lattice_.start(positions, std::clamp(reach, 0.0f, limits_.beam));
  for (Index p = 0; p < positions; ++p)
    lattice_.extend({&arcs_[arc_starts_[p]], size_t(arc_starts_[p + 1] - arc_starts_[p])});
}

// Different alignments can spell the same word; their probabilities add up.
void Decoder::rescore(float rival_score) {
  const auto paths = lattice_.best();
  for (int rank = 0; rank < std::ssize(paths); ++rank) {
    if (paths[rank].hash == kNativeSeed) continue;  // a word never vanishes
    const uint32_t key = word_key(paths[rank].hash);
    const auto twin = std::ranges::find(scored_, key, &Scored::key);
    if (twin == scored_.end()) {
      store_.prefetch(key);
      scored_.push_back({-paths[rank].cost, key, rank});
    } else {
      twin->score += std::log1p(std::exp(-paths[rank].cost - twin->score));
    }
  }
  for (Scored& scored : scored_) {
    const uint8_t* value = store_.find(scored.key);
    scored.score += native_bonus(value);
    if (!value) scored.key = 0;
    if (value) rival_score = std::max(rival_score, scored.score);
  }
  if (weights_.letters == 0) return;
  // Spelling a word out is dear, and its bonus is too small to bring it in from the margin, or to
  // lift it over as many others as are kept.
  kept_scores_.clear();
  const auto offer = [&](float score) {
    kept_scores_.insert(std::ranges::upper_bound(kept_scores_, score, std::greater{}), score);
  };
  for (const Scored& scored : scored_)
    if (scored.key) offer(scored.score);
  for (Scored& scored : scored_) {
    if (scored.key) continue;
    const bool outranked =
        std::ssize(kept_scores_) >= limits_.readings &&
        scored.score + kGreatestLettersBonus < kept_scores_[limits_.readings - 1];
    if (!outranked && scored.score + limits_.margin > rival_score) {
      scored.score += letters_bonus(scored.rank);
      offer(scored.score);
    }
    rival_score = std::max(rival_score, scored.score);
  }
}

float Decoder::native_bonus(const uint8_t* listed) const {
  return listed ? listing_bonus(listed, weights_.known, weights_.frequency) + listed_offset_ : 0;
}

float Decoder::letters_bonus(int rank) {
  path_.resize(arc_starts_.size() - 1);
  lattice_.write_labels(rank, path_.data());
  runs_.assign(1, kWordStart);
  const auto append = [&](char32_t letter) {
    runs_.push_back(run_after(runs_.back(), letter));
    store_.prefetch(run_key(runs_.back(), 5));
  };
  for (const uint16_t label : path_)
    for (const char32_t c : vocabulary_.spellings[label * kForms]) append(c);
  append(kWordEdge);

  float nats = 0;
  for (const uint64_t run : std::span(runs_).subspan(1)) {
    const uint8_t* const five = store_.find(run_key(run, 5));
    const uint8_t* const value = five ? five : store_.find(run_key(run, 3));
    nats += value ? (*value - 255) / kPairSteps - (five ? 0 : kBackOffNats) : -kUnseenRunNats;
  }
  return std::min(weights_.letters * nats + unlisted_offset_, kGreatestLettersBonus);
}

float Decoder::keep_score(const Scan& scan, const Word& word, float odds) const {
  uint64_t hash = kForeignSeed;
  for (Index p = word.positions.begin; p < word.positions.end; ++p)
    hash = vocabulary_.letter_hashes[scan.ids[p]].after(hash);
  const uint8_t* const listed = store_.find(word_key(hash));
  const float score = weights_.keep_bias + weights_.keep_odds * odds +
                      listing_bonus(listed, weights_.foreign_known, weights_.foreign_frequency);
  return with_priors(score, word, listed);
}

void Decoder::read_word(const Scan& scan, const Word& word, Logits logits) {
  scored_.clear();
  float keep = -INFINITY;
  // If every path in the beam writes nothing, the first letter is made to.
  for (int attempt = 0; attempt < 2 && scored_.empty() && (convert_all_ || !word.foreign);
       ++attempt) {
    const float odds = gather_arcs(scan, word, logits, attempt == 1);
    if (!convert_all_) keep = keep_score(scan, word, odds);
    search(keep);
    rescore(keep);
  }
  if (!convert_all_ && !word.foreign) scored_.push_back({keep, 0, -1});

  float peak = -INFINITY;
  for (const Scored& scored : scored_) peak = std::max(peak, scored.score);
  std::erase_if(scored_, [&](const Scored& s) { return !(s.score >= peak - limits_.margin); });
  if (scored_.empty())
    scored_.push_back({peak = 0, 0, -1});  // a foreign word, or overflowing logits
  if (std::ssize(scored_) > limits_.readings) {
    std::ranges::nth_element(scored_, scored_.begin() + limits_.readings, std::greater{},
                             &Scored::score);
    scored_.resize(size_t(limits_.readings));
  }
  for (const Scored& scored : scored_) {
    const Index start = scored.rank < 0 ? -1 : std::ssize(labels_);
    readings_.push_back(
        {scored.score < peak ? std::exp(scored.score - peak) : 1, scored.key, start});
    if (scored.rank < 0) continue;
    labels_.resize(size_t(start + word.positions.size()));
    lattice_.write_labels(scored.rank, &labels_[start]);
  }
}

// The forward-backward algorithm over the chain of words, linked by the word model's pairs.
void Decoder::weigh_neighbours(const Scan& scan, const Passage& passage) {
  const Index words = passage.words.size();
  const auto word = [&](Index w) -> const Word& { return scan.words[passage.words.begin + w]; };
  const auto linked = [&](Index w) {
    return (word(w).follows || word(w).extension) && starts_[w + 1] - starts_[w - 1] > 2;
  };
  const auto link = [&](Index w, const Reading& left, const Reading& right) {
    // A file's ending stays with its name.
    if (word(w).extension) return left.labels < 0 && right.labels >= 0 ? 1e-6f : 1.0f;
    if (!left.key || !right.key) return 1.0f;
    const uint8_t* value = store_.find(pair_key(left.key, right.key));
    return value ? std::exp(weights_.pair * *value / kPairSteps) : 1.0f;
  };

  links_.clear();
  from_left_.assign(readings_.size(), 1);
  from_right_.assign(readings_.size(), 1);
  for (Index w = 1; w < words; ++w) {
    if (!linked(w)) continue;
    if (limits_.width > kQuickWidth) check_interrupt();
    for (Index r = starts_[w]; r < starts_[w + 1]; ++r) {
      from_left_[r] = 0;
      for (Index l = starts_[w - 1]; l < starts_[w]; ++l) {
        links_.push_back(link(w, readings_[l], readings_[r]));
        from_left_[r] += from_left_[l] * readings_[l].probability * links_.back();
      }
    }
    normalize(&from_left_[starts_[w]], readings(w).size());
  }
  for (Index w = words - 1; w > 0; --w) {
    if (!linked(w)) continue;
    std::fill(&from_right_[starts_[w - 1]], &from_right_[starts_[w]], 0.0f);
    for (Index r = starts_[w + 1] - 1; r >= starts_[w]; --r)
      for (Index l = starts_[w] - 1; l >= starts_[w - 1]; --l, links_.pop_back())
        from_right_[l] += from_right_[r] * readings_[r].probability * links_.back();
    normalize(&from_right_[starts_[w - 1]], readings(w - 1).size());
  }
  for (Index w = 0; w < words; ++w) {
    float sum = 0;
    for (Index r = starts_[w]; r < starts_[w + 1]; ++r)
      sum += readings_[r].probability *= from_left_[r] * from_right_[r];
    for (Reading& reading : readings(w)) reading.probability /= sum;
  }
}

bool Decoder::is_kept(Index w) {
  return std::ranges::max_element(readings(w), {}, &Reading::probability)->labels < 0;
}

void Decoder::decode(const Scan& scan, const Passage& passage, Logits logits) {
  readings_.clear();
  labels_.clear();
  starts_.assign(1, 0);
  for (Index w = passage.words.begin; w < passage.words.end; ++w) {
    if (limits_.width > kQuickWidth) check_interrupt();
    Word word = scan.words[w];
    // The de of amazon.de stays if its name does, however common a word it is.
    word.foreign |=
        word.extension && scan.words[w - 1].host && is_kept(w - 1 - passage.words.begin);
    read_word(scan, word, logits + (word.positions.begin - passage.positions.begin));
    starts_.push_back(std::ssize(readings_));
  }
  weigh_neighbours(scan, passage);
}

}  // namespace glassrnn
