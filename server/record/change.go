package record

import (
	"google.golang.org/protobuf/proto"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

// change is an event that has changed a node's state. The writer folds these into each segment's header,
// and a reader goes on from there.
type change struct {
	node    int32
	note    event.Note
	failure string          // for event.Failed
	place   *pb.StoredPlace // for event.Moved
}

// effects is what each kind of change does.
var effects = map[event.Note]func(*pb.StoredNode, change){
	event.PowerOn:  func(n *pb.StoredNode, _ change) { n.Off, n.Failure = false, "" },
	event.PowerOff: func(n *pb.StoredNode, _ change) { n.Off = true },
	// A node that does not come back from a restart fails next.
	event.Restarted: func(n *pb.StoredNode, _ change) { n.Off, n.Failure, n.Restarts = false, "", n.Restarts+1 },
	event.Failed:    func(n *pb.StoredNode, c change) { n.Off, n.Failure = true, c.failure },
	event.Moved:     func(n *pb.StoredNode, c change) { n.Place = c.place },
	event.Removed:   func(n *pb.StoredNode, _ change) { n.Removed = true },
}

func (c change) valid() bool {
	return c.node >= 0 && effects[c.note] != nil && (c.note != event.Moved || c.place != nil)
}

func changeOfRow(r *row) change {
	c := change{node: r.node(), note: event.Note(r.bytes(fieldType)), failure: r.text(fieldData)}
	place := &pb.StoredPlace{}
	if r.spans[fieldPlace].end > 0 && proto.Unmarshal(r.bytes(fieldPlace), place) == nil {
		c.place = place
	}
	return c
}

// nodeStates is the nodes that have changed, by their numbers.
type nodeStates map[int32]*pb.StoredNode

// apply takes a change that is valid.
func (s nodeStates) apply(c change) {
	if s[c.node] == nil {
		s[c.node] = &pb.StoredNode{}
	}
	effects[c.note](s[c.node], c)
}
