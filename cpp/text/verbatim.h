// Addresses, file names, handles, markup and emoticons: text that is never restored.
#pragma once
#include <string_view>

namespace glassrnn {

// The length of such a token at text[at], or 0. at_is_letter says that people type @ for a letter.
size_t verbatim_length(std::u32string_view text, size_t at, bool at_is_letter);

// Whether this ends addresses but is also a word, so that only the name before it can tell.
bool is_wordlike_ending(std::u32string_view word);

bool is_roman_numeral(std::u32string_view word);

}  // namespace glassrnn
