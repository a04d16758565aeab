// Package heap sets up the memory of a command that runs a mesh flat out and then ends.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"unsafe"
)

const (
	// first is about what it takes to read, start and run a mesh of a thousand nodes.
	first = 96 << 20
	// firstGCPercent puts the first collection there, in a program that starts with 7 MB of globals and heap.
	firstGCPercent = 1200
)

// Reserve takes the most memory that the program expects to need, and has that much come on huge pages. A processor
// can hold the addresses of all of those, and of a few megabytes' worth of small ones. Another core has the kernel
// clear the first of them, and no garbage is collected until those are used up. Page faults and the collections of a
// small heap are otherwise a fifth of a short run. It does nothing if GOGC or GOMEMLIMIT is set.
func Reserve(expected int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	usual := debug.SetGCPercent(-1)
	size := uintptr(max(first, min(expected, mostToReserve())))
	start := uintptr(unsafe.Pointer(unsafe.SliceData(make([]byte, size)))) // untouched, it takes no memory yet
	adviseHugePages(start, size)
	runtime.GC() // which frees the block for what is allocated next
	debug.SetGCPercent(firstGCPercent)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	go populate(start, uintptr(min(expected, first)/2))
}
