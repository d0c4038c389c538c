// How common a word is, natively or as a foreign word, and how well two words go together.
// Only hashes are stored. Model files hold them, so none of these functions may change.
#pragma once
#include <string_view>

#include "runtime/hashed_store.h"

namespace glassrnn {

// A polynomial hash, so that appending a whole label is one multiply and one add.
struct Suffix {
  uint64_t factor = 1, term = 0;

  constexpr explicit Suffix(std::u32string_view text) {
    for (const char32_t c : text) {
      factor *= 0x9e3779b97f4a7c15ULL;
      term = term * 0x9e3779b97f4a7c15ULL + c;
    }
  }
  constexpr uint64_t after(uint64_t hash) const { return hash * factor + term; }
};

constexpr uint64_t kNativeSeed = 1, kForeignSeed = 3;

constexpr uint32_t word_key(uint64_t hash) { return uint32_t(mix_bits(hash) >> 32); }
constexpr uint32_t pair_key(uint32_t first, uint32_t second) {
  return word_key(uint64_t(first) << 32 | second);
}

// A word's value is kWordSteps * ln(occurrences per billion words). A pair's is kPairSteps * ln of
// how much likelier its second word is after its first than in general.
constexpr float kWordSteps = 8, kPairSteps = 16;
// Runs of five and of three letters say how plausible an unlisted word is. A run packs the low 12
// bits of each letter, the last lowest, with 1 for the word's edges. Its value is kPairSteps times
// the log probability of its last letter, plus 255.
constexpr int kLetterBits = 12, kLongestRun = 5;
constexpr char32_t kWordEdge = 1;
constexpr uint64_t kWordStart = 0x001001001001;
constexpr uint64_t last_letters(uint64_t run, int length) {
  return run & ((uint64_t{1} << kLetterBits * length) - 1);
}
constexpr uint64_t run_after(uint64_t run, char32_t letter) {
  return run << kLetterBits | last_letters(letter, 1);
}
constexpr uint64_t run_context(uint64_t run) { return run >> kLetterBits; }
constexpr uint32_t run_key(uint64_t run, int length) { return word_key(last_letters(run, length)); }

using WordStore = HashedStore<uint32_t, uint8_t>;

}  // namespace glassrnn
