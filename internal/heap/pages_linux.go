package heap

import "golang.org/x/sys/unix"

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
