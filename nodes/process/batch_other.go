//go:build !linux

package process

// RunAsBatch does nothing on this system.
func (p *Process) RunAsBatch() {}
