package main

// int triple(int n) { return 3 * n; }
import "C"

func init() { sink = uint64(C.triple(1)) }
