#include "text/decoder.h"

#include <cmath>

namespace glassrnn {
namespace {

// A listed word's bonus is `known` at this log frequency: three words in a million.
constexpr float kTypicalFrequency = 8;

float listing_bonus(const uint8_t* value, float known, float frequency) {
  return value ? std::max(0.0f, known + frequency * (*value / kWordSteps - kTypicalFrequency)) : 0;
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
      lattice_(vocabulary, limits.width, limits.beam),
      arcs_(vocabulary.label_hashes.size() + 1) {}

uint16_t Decoder::best_label(int32_t id, const float* logits) const {
  uint16_t best = kCopy;
  for (const uint16_t label : vocabulary_.allowed[id])
    if (logits[label] > logits[best]) best = label;
  return best;
}

// Fills the lattice, and returns the letters' mean log odds of being copied.
float Decoder::search(const Scan& scan, const Word& word, ConstRows logits,
                      bool first_letter_counts) {
  lattice_.start(word.positions.size());
  float odds = 0;
  int letters = 0;
  for (Index p = 0; p < word.positions.size(); ++p) {
    const Position::Role role = scan.positions[word.positions.begin + p].role;
    const float* row = logits[p];
    std::span<const uint16_t> allowed = vocabulary_.allowed[scan.ids[word.positions.begin + p]];
    if (role == Position::fixed) allowed = {};
    if (role == Position::letter && letters == 0 && first_letter_counts && allowed.size() > 1 &&
        allowed[0] == kPlaceholder)
      allowed = allowed.subspan(1);

    uint16_t best = role == Position::letter ? allowed[0] : kCopy;
    float peak = row[best];
    for (const uint16_t label : allowed) {
      best = row[label] > peak ? label : best;
      peak = std::max(peak, row[label]);
    }
    arcs_[0] = {0, best};
    size_t count = 1;
    const auto offer = [&](uint16_t label) {
      arcs_[count] = {peak - row[label], label};
      count += (label != best) & (peak - row[label] <= limits_.beam);
    };
    for (const uint16_t label : allowed) offer(label);
    if (role == Position::letter) {
      odds += row[kCopy] - peak;
      ++letters;
    } else {
      offer(kCopy);
    }
    lattice_.extend({arcs_.data(), count});
  }
  return odds / float(letters);
}

// Different alignments can spell the same word; their probabilities add up.
void Decoder::rescore() {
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
    scored.score += listing_bonus(value, weights_.known, weights_.frequency);
    if (!value) scored.key = 0;
  }
}

float Decoder::keep_score(const Scan& scan, const Word& word, float odds) const {
  uint64_t hash = kForeignSeed;
  for (Index p = word.positions.begin; p < word.positions.end; ++p)
    hash = vocabulary_.letter_hashes[scan.ids[p]].after(hash);
  return weights_.keep_bias + weights_.keep_odds * odds + word.keep_prior +
         listing_bonus(store_.find(word_key(hash)), weights_.foreign_known,
                       weights_.foreign_frequency);
}

void Decoder::read_word(const Scan& scan, const Word& word, ConstRows logits) {
  scored_.clear();
  float odds = 0;
  for (int attempt = 0; attempt < 2 && scored_.empty() && (convert_all_ || !word.foreign);
       ++attempt) {
    odds = search(scan, word, logits, attempt == 1);
    rescore();
  }
  if (!convert_all_ || scored_.empty()) scored_.push_back({keep_score(scan, word, odds), 0, -1});

  float peak = -INFINITY;
  for (const Scored& scored : scored_) peak = std::max(peak, scored.score);
  std::erase_if(scored_, [&](const Scored& s) { return !(s.score >= peak - limits_.margin); });
  if (scored_.empty()) scored_.push_back({peak = 0, 0, -1});  // overflowing logits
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
    // The de of amazon.de stays with its name.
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

void Decoder::decode(const Scan& scan, const Passage& passage, ConstRows logits) {
  readings_.clear();
  labels_.clear();
  starts_.assign(1, 0);
  for (Index w = passage.words.begin; w < passage.words.end; ++w) {
    const Word& word = scan.words[w];
    read_word(scan, word, logits.from(word.positions.begin - passage.positions.begin));
    starts_.push_back(std::ssize(readings_));
  }
  weigh_neighbours(scan, passage);
}

}  // namespace glassrnn
