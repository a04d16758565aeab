package model

import (
	"time"
)

// clock is the node's date, which no restart keeps.
type clock struct {
	// bootDate is the date at uptime zero, in seconds.
	bootDate int64
	source   timeSource
}

// timeSource is where a date came from. A later one is trusted more.
type timeSource int

const (
	noSource timeSource = iota
	meshSource
	appSource
)

// date returns the time in seconds since 1970, or 0 if the node does not know it.
func (n *node) date() uint32 {
	if n.source == noSource {
		return 0
	}
	return n.seconds()
}

// seconds returns the date, or else the uptime.
func (n *node) seconds() uint32 { return uint32(n.bootDate + int64(n.uptime())) }

func (n *node) uptime() uint32 { return uint32(n.now / time.Second) }

// setDate sets the clock. The first date after a start makes the node announce itself.
func (n *node) setDate(seconds uint32, source timeSource) {
	if seconds == 0 {
		return
	}
	if n.source == noSource {
		n.after(announce, 0)
	}
	n.clock = clock{int64(seconds) - int64(n.uptime()), source}
}
