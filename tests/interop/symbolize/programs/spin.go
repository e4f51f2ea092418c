package main

import (
	"fmt"
	"os"
	"time"
)

var sink uint64

func mix(x uint64) uint64 { return x*6364136223846793005 + x>>29 }

func twice(x uint64) uint64 { return mix(mix(x)) }

//go:noinline
func spin(n int) {
	x := sink
	for i := 0; i < n; i++ {
		x = twice(x + 1)
	}
	sink = x
}

func main() {
	duration, _ := time.ParseDuration(os.Args[1])
	for start := time.Now(); time.Since(start) < duration; {
		spin(1000000)
	}
	fmt.Println(sink)
}
