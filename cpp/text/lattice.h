// The k best label sequences of a word. The tagger scores positions independently, so keeping the
// k best prefixes at each position is exact.
#pragma once
#include <span>

#include "text/vocabulary.h"

namespace glassrnn {

class Lattice {
 public:
  struct Arc {
    float cost;  // nats below the position's best label
    uint16_t label;
  };
  struct Path {
    uint64_t hash;  // of the text so far
    float cost;
    uint16_t parent, label;
  };

  Lattice(const Vocabulary& vocabulary, int width)
      : hashes_(vocabulary.label_hashes), width_(width), spare_(size_t(width)) {}

  // Keeps at most `width` paths, none costlier than `beam`.
  void start(Index positions, float beam) {
    beam_ = beam;
    paths_.resize(std::max(paths_.size(), size_t((positions + 1) * width_)));
    paths_[0] = {kNativeSeed, 0, 0, 0};
    depth_ = 0;
    count_ = 1;
  }

  // The first arc must be the one that costs nothing.
  void extend(std::span<const Arc> arcs) {
    const Path* prefixes = &paths_[depth_ * width_];
    Path* longer = &paths_[++depth_ * width_];
    const int prefix_count = count_;
    const auto extended = [&](int prefix, Arc arc) {
      return Path{hashes_[arc.label].after(prefixes[prefix].hash), prefixes[prefix].cost + arc.cost,
                  uint16_t(prefix), arc.label};
    };
    for (int prefix = 0; prefix < prefix_count; ++prefix)
      longer[prefix] = extended(prefix, arcs[0]);

    // Each further arc gives another sorted list, which is merged in.
    for (const Arc arc : arcs.subspan(1)) {
      if (arc.cost > beam_) continue;
      int first = count_;
      while (first > 0 && longer[first - 1].cost > arc.cost) --first;
      const int moved = count_ - first;
      std::copy_n(longer + first, moved, spare_.data());
      count_ = first;
      for (int old = 0, prefix = 0; count_ < width_;) {
        const float cost = prefix < prefix_count ? prefixes[prefix].cost + arc.cost : beam_ + 1;
        if (old < moved && spare_[old].cost <= cost)
          longer[count_++] = spare_[old++];
        else if (cost <= beam_)
          longer[count_++] = extended(prefix++, arc);
        else
          break;
      }
    }
  }

  std::span<const Path> best() const { return {&paths_[depth_ * width_], size_t(count_)}; }

  void write_labels(int rank, uint16_t* labels) const {
    for (Index depth = depth_; depth > 0; --depth) {
      const Path& path = paths_[depth * width_ + rank];
      labels[depth - 1] = path.label;
      rank = path.parent;
    }
  }

 private:
  const std::vector<Suffix>& hashes_;
  const int width_;
  float beam_ = 0;
  std::vector<Path> paths_, spare_;  // paths_ is [depth, rank]
  Index depth_ = 0;
  int count_ = 0;
};

}  // namespace glassrnn
