// The ARPA text format, as KenLM and SRILM read and write it.
#pragma once
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "ngram/table.h"

namespace glassrnn::ngram {

struct Arpa {
  std::vector<std::string> spellings;
  std::vector<Table> tables;
};

// Throws std::invalid_argument, whose message starts with "line N: ".
Arpa read_arpa(std::string_view text);

// Hands the file to `write` in pieces.
void write_arpa(std::span<const TableView> tables, std::span<const std::string> spellings,
                const std::function<void(std::string_view)>& write);

}  // namespace glassrnn::ngram
