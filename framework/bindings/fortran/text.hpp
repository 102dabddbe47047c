// Fortran's strings, which have a length and are padded with blanks, as C's.
#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "fortran/arguments.hpp"

namespace weft::fortran {

inline std::string without_padding(std::string_view text, bool leading_too) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  return std::string(leading_too && !text.empty() ? text.substr(text.find_first_not_of(' '))
                                                  : text);
}

class TextIn {
 public:
  TextIn(const char* letters, std::size_t length, bool stripped)
      : text_(without_padding({letters, length}, stripped)) {}
  operator const char*() const { return text_.c_str(); }

 private:
  std::string text_;
};

/// A call that gives no text leaves the program's string as it was.
class TextOut {
 public:
  TextOut(char* letters, std::size_t length)
      : letters_(letters), length_(length), room_(longest, ' ') {}
  TextOut(const TextOut&) = delete;
  ~TextOut() {
    if (const std::size_t end = room_.find('\0'); end != std::string::npos) {
      std::fill(letters_ + room_.copy(letters_, std::min(end, length_)), letters_ + length_, ' ');
    }
  }
  operator char*() { return room_.data(); }

 private:
  /// Weft gives none longer, whatever the limits of the family's header are.
  static constexpr std::size_t longest = 8192;

  char* letters_;
  std::size_t length_;
  std::string room_;
};

class Words {
 public:
  Words(const char* letters, std::size_t length, int count) {
    for (int index = 0; index < count; ++index) {
      add({letters + index * length, length});
    }
  }
  void add(std::string_view word) {
    pointers_.insert(pointers_.end() - 1, texts_.emplace_back(without_padding(word, true)).data());
  }
  operator char**() { return pointers_.data(); }

 private:
  std::deque<std::string> texts_;
  std::vector<char*> pointers_{nullptr};
};

/// The rows of an array with `count` of them. Each ends at its first blank word.
class WordLists {
 public:
  WordLists(const char* letters, std::size_t length, int count) {
    const bool absent = means_no_arguments(letters);
    for (int row = 0; row < count && !absent; ++row) {
      Words& words = lists_.emplace_back(nullptr, 0, 0);
      for (const char* word = letters + row * length;
           !without_padding({word, length}, false).empty(); word += count * length) {
        words.add({word, length});
      }
      pointers_.push_back(words);
    }
  }
  operator char***() { return pointers_.empty() ? nullptr : pointers_.data(); }
  char** first() { return pointers_.empty() ? nullptr : pointers_.front(); }

 private:
  std::deque<Words> lists_;
  std::vector<char**> pointers_;
};

}  // namespace weft::fortran
