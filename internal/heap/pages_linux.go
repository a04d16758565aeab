package heap

import (
	"math"

	"golang.org/x/sys/unix"
)

// advise changes no memory's contents. A kernel may well refuse.
func advise(start, size uintptr, advice uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, size, advice)
}

// adviseHugePages asks for huge pages there, whatever comes to be there.
func adviseHugePages(start, size uintptr) { advise(start, size, unix.MADV_HUGEPAGE) }

// populate takes the page faults of first use. It goes in steps, since each one holds up changes to the mappings.
func populate(start, size uintptr) {
	const step = 2 << 20
	for at := start; at < start+size; at += step {
		advise(at, step, unix.MADV_POPULATE_WRITE)
	}
}

// mostToReserve is a share of the machine's memory, since the kernel refuses a mapping that it could never back.
func mostToReserve() int64 {
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine) // which leaves it at zero
	return min(int64(machine.Totalram)*int64(machine.Unit)/4, math.MaxInt/4)
}
