package meshbench

import pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"

// Ready asserts that an app has finished its start-up at the node, on that many connections.
func Ready(node string, times uint32) *pb.Assertion {
	return &pb.Assertion{Check: &pb.Assertion_Ready{Ready: &pb.ReadyAssertion{Node: node, Times: times}}}
}
