// Package pty serves a node as a serial port: a stable link to a raw pseudo-terminal.
//
// Each client gets a terminal of its own. As soon as one is opened, the link moves on to a fresh one. So
// a client never finds the last one's bytes or settings, and can be hung up on as by an unplugged cable.
//
// A pseudo-terminal has no modem lines, and the kernel answers a request to set DTR or RTS with ENOTTY.
// See PythonPath for clients that cannot bear that.
package pty
