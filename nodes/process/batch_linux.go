package process

import "golang.org/x/sys/unix"

// RunAsBatch keeps the process from taking the processor from the daemon when it is woken. The daemon can then wake
// all the nodes that are due before it waits for one, with no switch between. Their share of time is the same.
func (p *Process) RunAsBatch() {
	pid := p.cmd.Process.Pid
	attr, err := unix.SchedGetAttr(pid, 0)
	if err != nil || attr.Policy != unix.SCHED_NORMAL {
		return
	}
	_ = unix.SchedSetAttr(pid, &unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: attr.Nice}, 0) // only speed is at stake
}
