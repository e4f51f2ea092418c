// The first line of work takes three times as long as the second.
package main

import "syscall"

var value uint64 = 3

func spin(x uint64, steps int) uint64 {
	for i := 0; i < steps; i++ {
		x = x * x * x
	}
	return x
}

//go:noinline
func work() { // work begins
	x := value
	x = spin(x, 300000) // heavy
	x = spin(x, 100000) // light
	value = x
} // work ends

func main() {
	for usage := (syscall.Rusage{}); usage.Utime.Nano() < 4e8; syscall.Getrusage(0, &usage) {
		work()
	}
}
