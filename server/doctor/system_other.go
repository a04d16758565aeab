//go:build !linux

package doctor

import pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"

func (r *report) systemLimits() {
	r.add(pb.Verdict_VERDICT_SKIP, "system", "open files, processes and disk space are checked on Linux only", "")
}

func (*report) usurper(_, _, _ string) {}

func mayCapture(string) bool { return true }
