// Package heap sets up the memory of a command that runs a mesh flat out and then ends.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"unsafe"
)

const (
	// reserved is about what it takes to read, start and run a mesh of a thousand nodes.
	reserved = 96 << 20
	// firstGCPercent puts the first collection there, in a program that starts with 7 MB of globals and heap.
	firstGCPercent = 1200
)

// Reserve has the first megabytes that the program allocates come on huge pages, and puts off collecting garbage
// until they are used up. Page faults and the collections of a small heap are otherwise a fifth of a short run.
// Another core has the kernel clear as many of them as the caller expects to need.
// It does nothing if GOGC or GOMEMLIMIT is set.
func Reserve(expected int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	usual := debug.SetGCPercent(-1)
	start := uintptr(unsafe.Pointer(unsafe.SliceData(make([]byte, reserved)))) // untouched, it takes no memory yet
	adviseHugePages(start, reserved)
	runtime.GC() // which frees the block for what is allocated next
	debug.SetGCPercent(firstGCPercent)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	go populate(start, uintptr(min(expected, reserved)))
}
