// Package heap sets up the memory of a command that runs a mesh flat out and then ends.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// reserved is about what it takes to read, start and run a mesh of a thousand nodes.
	reserved = 96 << 20
	// firstGCPercent puts the first collection there, in a program that starts with 7 MB of globals and heap.
	firstGCPercent = 1200
)

// Reserve has the first megabytes that the program allocates come on huge pages, and puts off collecting garbage
// until they are used up. Page faults and the collections of a small heap are otherwise a fifth of a short run.
// It does nothing if GOGC or GOMEMLIMIT is set.
func Reserve() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	usual := debug.SetGCPercent(-1)
	adviseHugePages(make([]byte, reserved)) // nothing touches the block, so it takes no memory yet
	runtime.GC()                            // which frees it for what is allocated next
	debug.SetGCPercent(firstGCPercent)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
