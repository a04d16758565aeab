//go:build unix && !linux

package pty

import (
	"time"

	"golang.org/x/term"
)

// watch has no state here: nothing announces that a terminal was opened, so await asks.
type watch struct{}

func (*terminal) startWatch() error { return nil }
func (*terminal) stopWatch()        {}

// await waits for a client to open the terminal, or returns false once stop is closed.
func (t *terminal) await(stop <-chan struct{}) bool {
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	for !t.hasClient() {
		select {
		case <-tick.C:
		case <-stop:
			return false
		}
	}
	// These systems reset a terminal's settings when it is opened anew.
	if raw, err := t.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = term.MakeRaw(int(fd)) })
	}
	return true
}
