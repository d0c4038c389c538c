#include "text/verbatim.h"

#include <algorithm>
#include <string>

#include "text/document.h"

namespace glassrnn {
namespace {

using Text = std::u32string_view;

// Bounds the look-ahead, so that scanning stays linear.
constexpr size_t kLongestName = 254;

// Endings that make a dotted name an address or a file. Those that are also everyday words in
// romanized text are not enough by themselves: people skip the space after a full stop.
constexpr Text kWordlikeEndings[] = {U"de", U"es", U"in", U"it", U"me", U"us"};
constexpr std::string_view kEndings =
    " com org net edu gov mil int info biz io ai app dev xyz site online shop tech blog news tv fm"
    " cc co eu uk fr ru ua by kz am ge gr cy tn eg dz ae lb ch nl pl cz cn jp br ca au gg ly"
    " txt pdf doc docx xls xlsx ppt pptx csv tsv rtf odt epub md json xml yml yaml toml ini cfg log"
    " jpg jpeg png gif svg webp bmp heic psd mp3 mp4 wav avi mkv mov ogg webm zip rar gz tar 7z iso"
    " exe dll apk dmg msi bat sh py js ts css html htm php cpp java rs rb sql ";

bool is_upper(char32_t c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char32_t c) { return c >= 'a' && c <= 'z'; }
bool is_letter(char32_t c) { return is_upper(c) || is_lower(c); }
bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
bool is_alphanumeric(char32_t c) { return is_letter(c) || is_digit(c); }
bool is_identifier(char32_t c) { return is_alphanumeric(c) || c == '_'; }
bool is_blank(char32_t c) {
  return c <= ' ' || c == 0x85 || c == 0xa0 || (c >= 0x2000 && c <= 0x200a) || c == 0x2028 ||
         c == 0x2029 || c == 0x202f || c == 0x3000 || c == kTextBreak;
}
bool among(char32_t c, Text choices) { return choices.find(c) != Text::npos; }
char32_t peek(Text text, size_t at) { return at < text.size() ? text[at] : U' '; }

template <class Test>
size_t skip(Text text, size_t at, Test test) {
  while (at < text.size() && test(text[at])) ++at;
  return at;
}

size_t up_to_blank(Text text) {
  size_t end = skip(text, 0, [](char32_t c) { return !is_blank(c); });
  while (end > 1 && among(text[end - 1], U".,!?:;")) --end;
  return end;
}

bool is_known_ending(Text ending) {
  if (ending.size() < 2 || ending.size() > 6) return false;
  std::string spaced = " ";
  for (const char32_t c : ending) spaced += char(is_upper(c) ? c + 32 : c);
  return kEndings.find(spaced + ' ') != std::string_view::npos;
}

// youtube.com, anna@example.de, my_file.txt, www.anything, site.es/path
size_t dotted_name(Text text) {
  const Text head = text.substr(0, kLongestName);
  size_t end = 0;
  bool has_mailbox = false;
  for (size_t at = skip(head, 0, is_identifier); among(peek(head, at), U".-+@");) {
    const size_t next = skip(head, at + 1, is_identifier);
    if (next == at + 1) break;
    const Text part = head.substr(at + 1, next - at - 1);
    has_mailbox |= head[at] == '@';
    if (head[at] == '.' && std::ranges::any_of(part, is_letter)) {
      const bool has_path = peek(head, next) == '/' && part.size() <= 4;
      if (has_mailbox || has_path || is_known_ending(part)) end = next;
    }
    at = next;
  }
  const bool goes_on =
      peek(text, end) == '/' || (peek(text, end) == ':' && is_digit(peek(text, end + 1)));
  return end && goes_on ? up_to_blank(text) : end;
}

size_t address(Text text) {
  const Text rest = text.substr(skip(text.substr(0, 16), 0, is_letter));
  const bool is_web =
      text.starts_with(U"www.") || text.starts_with(U"WWW.") || text.starts_with(U"Www.");
  if (is_web || rest.starts_with(U"://") || rest.starts_with(U":\\")) return up_to_blank(text);
  return dotted_name(text);
}

// An underscore at a word's edge is emphasis, not part of a name.
size_t snake_case(Text text) {
  const size_t end = skip(text, 0, is_identifier), underscore = skip(text, 0, is_alphanumeric);
  return skip(text, underscore, [](char32_t c) { return c == '_'; }) < end ? end : 0;
}

size_t tag(Text text, bool could_be_word) {
  const Text name = text.substr(1, skip(text, 1, is_identifier) - 1);
  if (name.empty()) return 0;
  const bool plain = std::ranges::all_of(name, is_lower) || std::ranges::all_of(name, is_upper);
  return could_be_word && plain ? 0 : name.size() + 1;
}

// &amp; and <b>
size_t markup(Text text, char32_t closer) {
  const size_t name = peek(text, 1) == '/' ? 2 : 1;
  const size_t end = skip(text.substr(0, 10), name, is_alphanumeric);
  return end > name && peek(text, end) == closer ? end + 1 : 0;
}

// `code`, as chats mark it
size_t code_span(Text text) {
  const size_t end = skip(text.substr(0, kLongestName), 1,
                          [](char32_t c) { return c >= ' ' && c < 0x7f && c != '`'; });
  return end > 1 && text[1] != ' ' && peek(text, end) == '`' ? end + 1 : 0;
}

// :), :D and ;-p anywhere; :o and :s, whose letters can be words, only after a blank; xD.
size_t emoticon(Text text, bool after_blank) {
  const bool squints = among(text[0], U"xX");
  const size_t mouth = !squints && peek(text, 1) == '-' ? 2 : 1;
  const char32_t shape = peek(text, mouth);
  if (!squints && among(shape, U"()[]|*")) return mouth + 1;
  if (!squints && after_blank && among(shape, U"/\\3'")) return mouth + 1;
  if (!among(shape, squints ? U"Dd" : after_blank ? U"DdPpOoSsXxVvbc" : U"DdPp")) return 0;
  const size_t end = skip(text, mouth, [&](char32_t c) { return c == shape; });
  return is_alphanumeric(peek(text, end)) || among(peek(text, end), U"@'") ? 0 : end;
}

}  // namespace

size_t verbatim_length(Text text, size_t at, bool at_is_letter) {
  const bool after_blank = at == 0 || is_blank(text[at - 1]);
  text.remove_prefix(at);
  switch (text[0]) {
    case ':':
    case ';':
    case '=': return emoticon(text, after_blank);
    case '#': return tag(text, false);
    case '@': return tag(text, at_is_letter);
    case '&': return markup(text, ';');
    case '`': return after_blank ? code_span(text) : 0;
    case '<': return markup(text, '>');
    case '/': return after_blank && is_letter(peek(text, 1)) ? up_to_blank(text) : 0;
    case 'x':
    case 'X':
      if (const size_t length = emoticon(text, after_blank)) return length;
  }
  // Most words end at a blank, and need no further look.
  const size_t run = skip(text, 0, is_alphanumeric);
  if (run == 0 || !among(peek(text, run), U".-+@:_")) return 0;
  const size_t length = address(text);
  return length ? length : snake_case(text);
}

bool is_wordlike_ending(Text word) {
  return std::ranges::find(kWordlikeEndings, word) != std::end(kWordlikeEndings);
}

bool is_roman_numeral(Text word) {
  const auto take = [&](char32_t c, int most) {
    for (; most && word.starts_with(c); --most) word.remove_prefix(1);
  };
  take('M', 3);
  for (const Text digit : {U"CDM", U"XLC", U"IVX"}) {
    if (word.size() >= 2 && word[0] == digit[0] && among(word[1], digit.substr(1))) {
      word.remove_prefix(2);
    } else {
      take(digit[1], 1);
      take(digit[0], 3);
    }
  }
  return word.empty();
}

}  // namespace glassrnn
