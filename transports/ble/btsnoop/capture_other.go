//go:build !linux

package btsnoop

import "os/exec"

func endWithParent(*exec.Cmd) {}
