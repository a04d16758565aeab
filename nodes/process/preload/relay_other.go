//go:build !linux || !(amd64 || arm64)

package preload

import (
	"errors"
	"net"
	"os/exec"
)

// Relay is never made here.
type Relay struct{}

// OfferRelay fails, and leaves the command as it is.
func OfferRelay(*exec.Cmd, int) (*Relay, error) { return nil, errors.ErrUnsupported }

func (*Relay) Adopt(net.Conn) bool             { return false }
func (*Relay) Write([]byte)                    {}
func (*Relay) Read(buf []byte) ([]byte, error) { return buf, errors.ErrUnsupported }
func (*Relay) Close()                          {}
