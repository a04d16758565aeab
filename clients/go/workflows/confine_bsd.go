//go:build unix && !linux

package workflows

import "syscall"

// dieWithParent does nothing: only Linux offers that.
func dieWithParent(*syscall.SysProcAttr) {}
