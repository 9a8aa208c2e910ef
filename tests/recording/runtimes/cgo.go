// Truth: c_hot runs only under c_outer under main.caller, and main.goHot only under a call back from C under main.back.
package main

/*
void goCallback(void);
static __attribute__((noinline)) void c_hot(void) { for (volatile int i = 0; i < 2000000; ++i) {} }
static __attribute__((noinline)) void c_outer(void) { c_hot(); __asm__ volatile(""); }
static __attribute__((noinline)) void c_back(void) { goCallback(); __asm__ volatile(""); }
*/
import "C"

var sink uint64

//go:noinline
func goHot() {
	for i := 0; i < 1_000_000; i++ {
		sink = sink*6364136223846793005 + sink>>29
	}
}

//export goCallback
func goCallback() { goHot() }

//go:noinline
func caller() { C.c_outer() }

//go:noinline
func back() { C.c_back() }

func main() {
	for round := 0; round < 150; round++ {
		caller()
		back()
	}
}
