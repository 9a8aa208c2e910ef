// The tutorial's slow program: nearly all its time goes to the strlen() in the condition of a loop.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) static void capitalise(char* text) {
  for (size_t i = 0; i < strlen(text); ++i) text[i] = (char)toupper(text[i]);
}

__attribute__((noinline)) static unsigned checksum(const char* text) {
  unsigned sum = 0;
  for (; *text != 0; ++text) sum = sum * 31 + (unsigned char)*text;
  return sum;
}

int main(void) {
  static char text[2001];
  unsigned sum = 0;
  for (int round = 0; round < 40000; ++round) {
    memset(text, 'a' + round % 26, sizeof text - 1);
    capitalise(text);
    sum += checksum(text);
  }
  printf("%u\n", sum);
  return 0;
}
