// A user's own words and phrases, which override whatever the model made of them.
#pragma once
#include <unordered_map>

#include "text/document.h"

namespace glassrnn {

class Dictionary {
 public:
  // `spellings` indexes the entry's lower, title and upper forms; kVerbatim keeps it as typed.
  void add(std::u32string_view latin, int32_t spellings);
  // Replaces the longest entry at each word, and returns where it did.
  std::vector<Range> apply(const Vocabulary&, Document&) const;

 private:
  std::unordered_map<std::u32string, int32_t> entries_;  // also their prefixes, as kPrefix
};

}  // namespace glassrnn
