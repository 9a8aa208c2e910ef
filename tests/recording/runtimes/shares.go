// Truth: hot runs only under first and second, three parts to one, each on a goroutine of its own. The clock is read
// under timing, on the thread's own stack, and fault runs the signal handler.
package main

import (
	"os"
	"time"
)

var sink uint64

//go:noinline
func hot(count int) {
	value := sink
	for i := 0; i < count; i++ {
		value = value*6364136223846793005 + value>>29
	}
	sink = value
}

//go:noinline
func first(done chan bool) { hot(3_000_000); done <- true }

//go:noinline
func second(done chan bool) { hot(1_000_000); done <- true }

//go:noinline
func timing() {
	for i := 0; i < 50_000; i++ {
		time.Now()
	}
}

//go:noinline
func fault(nowhere *int) {
	defer func() { _ = recover() }()
	*nowhere = 1
}

func main() {
	done := make(chan bool)
	for round := 0; round < 100; round++ {
		if os.Args[1] == "timing" {
			timing()
			continue
		}
		if os.Args[1] == "faults" {
			for i := 0; i < 1000; i++ {
				fault(nil)
			}
			continue
		}
		go first(done)
		<-done
		go second(done)
		<-done
	}
}
