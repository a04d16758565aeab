package preload

import "time"

// op is a call of the program's.
type op int32

const (
	opHello op = iota
	opWait
	opRandom
	opOpen
	opTransfer
	opSetLine
	opSocket
	opAccept
	opConnect
	opHangUp
	opExec
	opThread
)

// Lines is how many GPIO lines a program has.
const Lines = 8

const dataSize = 4096

// What the answer to opOpen makes of a path.
const (
	realFile int32 = iota
	device
)

// page is the memory that the daemon shares with the library, as src/link.h describes it. Only the side whose
// turn it is touches it. The program may have damaged it, so sizes are checked before they are used.
type page struct {
	now                            time.Duration
	horizon, writeUntil, readUntil time.Duration
	epoch, pollCost, yieldCost     time.Duration
	lines                          [Lines]struct {
		high    int64
		flipsAt time.Duration
	}

	op                              op
	arg                             [2]int32
	result, size                    int32
	dialing, inStart, inEnd, outEnd int32
	data, in                        [dataSize]byte
	out                             [4 * dataSize]byte
}

func (p *page) sound() bool {
	within := func(n int32, size int) bool { return n >= 0 && int(n) <= size }
	return within(p.size, len(p.data)) && within(p.outEnd, len(p.out)) &&
		within(p.inEnd, len(p.in)) && within(p.inStart, int(p.inEnd))
}
