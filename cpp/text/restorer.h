// Text to text: scan, tag, decode and spell, with no Python in between.
#pragma once
#include "layers/tagger.h"
#include "text/decoder.h"
#include "text/dictionary.h"

namespace glassrnn {

// The readings of a word, likeliest first; the first is the one that the restored text has.
struct Alternatives {
  Index end;
  std::vector<std::pair<std::u32string, float>> readings;
};

struct RestoreOptions {
  int threads;
  // If set, receives each word's alternatives by where it starts. Needs threads == 1.
  std::map<Index, Alternatives>* alternatives = nullptr;
  int readings = 0;  // how many are wanted for each word
};

// Immutable, so any number of threads can share one.
struct Restorer {
  std::shared_ptr<Tagger> tagger;
  std::shared_ptr<WordStore> store;
  Vocabulary vocabulary;
  Dictionary dictionary;
  SearchWeights weights;
  SearchLimits limits;
  bool convert_all;

  // Fills in the rest of a document that has only its text.
  void restore(Document&, const RestoreOptions&) const;
  void append_output(const Document&, Range range, std::u32string& output) const;
};

}  // namespace glassrnn
