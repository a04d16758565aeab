package cache

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"unsafe"
)

// UseHugePages asks the kernel to keep the part of the heap that p is in on huge pages. A processor can hold the
// addresses of all of those, and of a few megabytes' worth of small ones. A kernel may well refuse.
func UseHugePages[T any](p *T) {
	const collapse = 25 // MADV_COLLAPSE, from Linux 6.1
	maps, _ := os.ReadFile("/proc/self/maps")
	at := uintptr(unsafe.Pointer(p))
	for line := range bytes.Lines(maps) {
		var from, to uintptr
		_, _ = fmt.Sscanf(string(line), "%x-%x", &from, &to) // a line that is not read has no range
		if from <= at && at < to {
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, from, to-from, collapse)
		}
	}
}
