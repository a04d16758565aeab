package fault

import pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"

// Standing reports whether a fault is a state for the app to find as it connects. A timeline that waits for
// the app does not hold such a fault back.
func Standing(f *pb.Fault) bool {
	return f.GetAt() == nil && f.GetNode() != "" && (f.GetBacklog() != nil || f.GetFullContacts() != nil || f.GetClockOffset() != nil)
}
