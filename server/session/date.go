package session

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// leastLeap is how far the date must have fallen behind for a leap to be worth a command to every node.
const leastLeap = 5 * time.Second

// justBeforeNow is the date for a mesh with an app. Firmware refuses to set its clock back, and apps set it as they
// connect.
func justBeforeNow() time.Time { return time.Now().UTC().Add(-2 * time.Second).Truncate(time.Second) }

// catchUp comes before a node is served. The first time, it brings a date that no one has stated up to now, since
// apps drop messages that look old.
func (st *State) catchUp(node string) {
	if _, err := st.Links.ToServe(node); err != nil || !st.dateOpen {
		return
	}
	st.dateOpen = false
	// The epoch stays a whole second, as it is for the nodes' clocks.
	epoch := justBeforeNow().Add(-st.Now()).Truncate(time.Second)
	if epoch.Sub(st.Roster.Epoch) >= leastLeap {
		date := timestamppb.New(epoch.Add(st.Now()))
		_ = st.InputNow(&pb.Input{Input: &pb.Input_Date{Date: date}}) // it has no error
	}
}
