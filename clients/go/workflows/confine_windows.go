package workflows

import "os/exec"

// Confine leaves the command as it is: on Windows only the command itself is ended, and not what it starts.
func Confine(*exec.Cmd) (sweep func()) { return func() {} }
