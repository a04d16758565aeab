// Package transporttest helps to test transports.
package transporttest

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

// Log is a transports.Handler that keeps what it is told.
type Log struct {
	// OnReceived, if set before the first client comes, is called with the app's bytes.
	OnReceived func(data []byte)

	mu       sync.Mutex
	comings  string
	data     []byte
	warnings []string
}

func (l *Log) locked(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

// Attached implements transports.Handler.
func (l *Log) Attached(string) { l.locked(func() { l.comings += "+" }) }

// Detached implements transports.Handler.
func (l *Log) Detached() { l.locked(func() { l.comings += "-" }) }

// Warn implements transports.Handler.
func (l *Log) Warn(text string) { l.locked(func() { l.warnings = append(l.warnings, text) }) }

// Received implements transports.Handler.
func (l *Log) Received(data []byte) {
	l.locked(func() { l.data = append(l.data, data...) })
	if l.OnReceived != nil {
		l.OnReceived(data)
	}
}

// Comings returns a + for each Attached so far, and a - for each Detached.
func (l *Log) Comings() (s string) {
	l.locked(func() { s = l.comings })
	return s
}

// Warnings returns those so far.
func (l *Log) Warnings() (all []string) {
	l.locked(func() { all = slices.Clone(l.warnings) })
	return all
}

// AwaitComings waits until Comings ends with the given signs.
func (l *Log) AwaitComings(t testing.TB, want string) {
	t.Helper()
	testenv.Eventually(t, "clients to go "+want, func() bool { return strings.HasSuffix(l.Comings(), want) })
}

// AwaitWarning waits for a warning that contains the text.
func (l *Log) AwaitWarning(t testing.TB, text string) {
	t.Helper()
	testenv.Eventually(
		t,
		"a warning with "+text,
		func() bool { return strings.Contains(strings.Join(l.Warnings(), "\n"), text) },
	)
}

// AwaitData waits for as many bytes as want has, takes them, and fails the test if they differ.
func (l *Log) AwaitData(t testing.TB, want []byte) {
	t.Helper()
	var got []byte
	testenv.Eventually(t, "the app's bytes", func() (enough bool) {
		l.locked(func() {
			enough = len(l.data) >= len(want)
			if enough {
				got, l.data = l.data[:len(want)], l.data[len(want):]
			}
		})
		return enough
	})
	if !bytes.Equal(got, want) {
		t.Fatalf("received %.200q, want %.200q", got, want)
	}
}
