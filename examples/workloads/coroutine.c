// Truth: hot() runs only under coroutine(), on a stack that makecontext() began.
#include <ucontext.h>

#include "burn.h"

NOINLINE void hot(void) { BURN(0.2); }

static void coroutine(void) {
  hot();
  KEEP_FRAME();
}

int main(void) {
  static char stack[1 << 15];
  static ucontext_t outer;
  static ucontext_t inner;
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  inner.uc_link = &outer;
  makecontext(&inner, coroutine, 0);
  return swapcontext(&outer, &inner);
}
