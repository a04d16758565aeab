//go:build !linux

package tcp

import "net"

// releasing changes nothing here: only Linux lets a listener be shut down.
func releasing(l net.Listener) net.Listener { return l }
