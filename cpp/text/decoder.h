// From a passage's logits to a probability for each reading of each word. A reading is the word
// kept whole or converted whole, so no word comes out half converted.
#pragma once
#include "text/lattice.h"
#include "text/scanner.h"

namespace glassrnn {

// How the word model's evidence adds to the tagger's, in nats. Training fits these.
struct SearchWeights {
  float known, frequency;                  // a native word: being listed, and each nat of frequency
  float foreign_known, foreign_frequency;  // the same for a word that stays Latin
  float letters;  // an unlisted word: each nat by which its letters are likelier than usual
  float pair;     // each nat by which two words attract
  float keep_bias, keep_odds;  // staying Latin: a constant, and the tagger's log odds
};

struct SearchLimits {
  int width;     // paths through a word's lattice
  float beam;    // their greatest cost
  int readings;  // kept for each word after rescoring
  float margin;  // their greatest distance from the best
};

struct Reading {
  float probability;
  uint32_t key;  // in the word model; 0 if it is not listed as a native word
  Index labels;  // where its labels start; -1 keeps the word
};

// A row for each position of a passage, or null where the decoder does not need it.
using Logits = const float* const*;

class Decoder {
 public:
  Decoder(const Vocabulary&, const WordStore&, SearchWeights, SearchLimits, bool convert_all);

  // A letter with one label has nothing to decide. A word's first still tells if the word is
  // foreign.
  bool needs_logits(const Scan& scan, Index position) const {
    const auto is_letter = [&](Index p) {
      return p >= 0 && scan.positions[p].role == Position::letter;
    };
    const bool continues =
        is_letter(position) && is_letter(position - 1) &&
        scan.positions[position - 1].source + scan.positions[position - 1].length ==
            scan.positions[position].source;
    return scan.positions[position].role != Position::fixed &&
           vocabulary_.allowed[scan.ids[position]].size() > size_t{continues};
  }

  void decode(const Scan&, const Passage&, Logits logits);

  // Of the passage's w-th word.
  std::span<Reading> readings(Index w) {
    return {&readings_[starts_[w]], size_t(starts_[w + 1] - starts_[w])};
  }
  const uint16_t* labels(const Reading& reading) const { return &labels_[reading.labels]; }

  // The best label of a position outside words.
  uint16_t best_label(int32_t id, const float* logits) const;

 private:
  struct Scored {
    float score;
    uint32_t key;
    int rank;  // in the lattice; -1 keeps the word
  };

  float gather_arcs(const Scan&, const Word&, Logits logits, bool must_write);
  void search(float rival_score);
  void rescore(float rival_score);
  float native_bonus(const uint8_t* listed) const;
  float letters_bonus(int rank);
  float keep_score(const Scan&, const Word&, float odds) const;
  void read_word(const Scan&, const Word&, Logits logits);
  bool is_kept(Index w);
  void weigh_neighbours(const Scan&, const Passage&);

  const Vocabulary& vocabulary_;
  const WordStore& store_;
  const SearchWeights weights_;
  const SearchLimits limits_;
  const bool convert_all_;
  float listed_offset_ = 0, unlisted_offset_ = 0;  // for the length of the word being read
  Lattice lattice_;
  std::vector<Lattice::Arc> arcs_;
  std::vector<Scored> scored_;
  std::vector<Reading> readings_;
  std::vector<Index> arc_starts_, starts_;
  std::vector<uint16_t> labels_, path_;
  std::vector<uint64_t> runs_;
  std::vector<float> kept_scores_, links_, from_left_, from_right_;
};

}  // namespace glassrnn
