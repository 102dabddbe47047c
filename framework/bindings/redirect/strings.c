/* What compilers and std::string_view call of the C library, which the redirect does without. */
#include <stddef.h>

size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') {
    ++length;
  }
  return length;
}

void* memchr(const void* bytes, int wanted, size_t count) {
  for (const unsigned char* byte = bytes; count > 0; --count, ++byte) {
    if (*byte == (unsigned char)wanted) {
      return (void*)byte;
    }
  }
  return NULL;
}

int memcmp(const void* one, const void* other, size_t count) {
  for (const unsigned char *left = one, *right = other; count > 0; --count, ++left, ++right) {
    if (*left != *right) {
      return *left - *right;
    }
  }
  return 0;
}

void* memcpy(void* to, const void* from, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    ((char*)to)[index] = ((const char*)from)[index];
  }
  return to;
}

void* memset(void* to, int value, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    ((char*)to)[index] = (char)value;
  }
  return to;
}
