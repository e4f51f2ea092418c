// Writes every kind of profile that Go has into the current folder.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"time"
)

var (
	kept    [][]byte
	garbage string
	lock    sync.Mutex
)

//go:noinline
func keep() { kept = append(kept, make([]byte, 4096)) }

//go:noinline
func churn() { garbage = strings.Repeat("x", 1000) }

func contend(done *sync.WaitGroup) {
	defer done.Done()
	for i := 0; i < 20; i++ {
		lock.Lock()
		time.Sleep(200 * time.Microsecond)
		lock.Unlock()
	}
}

func create(name string) *os.File {
	file, err := os.Create(name + ".pb.gz")
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 8192
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	if err := pprof.StartCPUProfile(create("cpu")); err != nil {
		panic(err)
	}
	for i := 0; i < 500000; i++ {
		churn()
		if i%1000 == 0 {
			keep()
		}
	}
	pprof.StopCPUProfile()

	var done sync.WaitGroup
	for i := 0; i < 4; i++ {
		done.Add(1)
		go contend(&done)
		go time.Sleep(time.Hour)
	}
	done.Wait()
	runtime.GC()
	for _, profile := range pprof.Profiles() {
		if err := profile.WriteTo(create(profile.Name()), 0); err != nil {
			panic(err)
		}
	}
}
