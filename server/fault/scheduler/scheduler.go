// Package scheduler starts and lifts the faults of one session, on its loop. Package fault is what each does.
package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/check"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/fault"
	"github.com/meshbenchd/meshbench/server/session/applink"
	"github.com/meshbenchd/meshbench/server/session/roster"
)

// maxFaults bounds the faults that are waiting or in force.
const maxFaults = 10_000

// Scheduler is the faults that are waiting or in force.
type Scheduler struct {
	roster   *roster.Roster
	links    *applink.Links
	world    *engine.World
	events   *event.Stream
	timeline *check.Timeline

	set    []*setFault    // oldest first
	counts map[string]int // of each kind so far, for ids
	holds  map[*roster.Node]*holds
}

// New returns a Scheduler with no faults, which tells the timeline what becomes of those that are on it.
func New(r *roster.Roster, links *applink.Links, timeline *check.Timeline) *Scheduler {
	s := &Scheduler{
		roster: r, links: links, world: r.World, events: r.Events, timeline: timeline,
		counts: map[string]int{}, holds: map[*roster.Node]*holds{},
	}
	r.OnRemove(func(n *roster.Node) { delete(s.holds, n) })
	return s
}

type setFault struct {
	*pb.Fault
	node  int32
	timer *engine.Timer // to start it, then to lift it
	lift  func()        // once it is in force
	// overdue starts a fault of the timeline that is for the served node, and whose time came before any was served.
	overdue func()
	// written is nil unless it is on the timeline.
	written *check.Fault
}

// List returns the faults that are waiting or in force.
func (s *Scheduler) List() *pb.FaultsResponse {
	reply := &pb.FaultsResponse{}
	for _, f := range s.set {
		reply.Faults = append(reply.Faults, proto.CloneOf(f.Fault))
	}
	return reply
}

// Check returns what is wrong with a fault, as far as that can be told before it starts.
func (s *Scheduler) Check(f *pb.Fault) error {
	_, err := fault.Prepare(f, faultWorld{s})
	return err
}

// Schedule sets those of the timeline's faults that are standing, or the others, with their times counted from now.
func (s *Scheduler) Schedule(standing bool) {
	for _, written := range s.timeline.Faults() {
		if fault.Standing(written.Fault) != standing {
			continue
		}
		set, start, err := s.listFault(written.Fault, s.world.Now()+written.GetAt().AsDuration())
		if err != nil {
			s.events.WarnOf(err)
			written.Failed(err)
			continue
		}
		set.written = written
		written.Named(set.GetId())
		s.startLater(set, start)
	}
}

// CutsPower reports whether a fault in force has switched the node off.
func (s *Scheduler) CutsPower(n *roster.Node) bool { return s.holds[n] != nil && s.holds[n].cuts > 0 }

// Set starts a fault now, or at the time that it gives.
func (s *Scheduler) Set(f *pb.Fault) (*pb.FaultResponse, error) {
	if at := f.GetAt().AsDuration(); f.At != nil && at < s.world.Now() {
		return nil, apierr.Invalid.Errorf("at %v has passed: the clock is at %v; leave it out to start the fault now", at, s.world.Now())
	}
	set, start, err := s.listFault(f, max(f.GetAt().AsDuration(), s.world.Now()))
	if err != nil {
		return nil, err
	}
	if set.GetAt().AsDuration() > s.world.Now() {
		s.startLater(set, start)
	} else if err := s.startFault(set, start); err != nil {
		return nil, err
	}
	return &pb.FaultResponse{Id: set.GetId()}, nil
}

// startLater starts a fault at its time, or once a node is served if it is for that node.
func (s *Scheduler) startLater(f *setFault, start fault.Start) {
	f.timer = s.world.After(f.GetAt().AsDuration()-s.world.Now(), func() {
		if _, err := s.links.FindServed(""); errors.Is(err, apierr.State) && forTheServed(f.Fault) {
			f.overdue = func() { s.startLater(f, start) }
			return
		}
		s.faultFailed(f, s.startFault(f, start))
	})
}

// forTheServed reports whether a fault needs a node and names none.
func forTheServed(f *pb.Fault) bool {
	return f.GetNode() == "" && f.GetPartition() == nil && f.GetLosePackets() == nil
}

// StartOverdue follows the serving of a node.
func (s *Scheduler) StartOverdue() {
	for _, f := range s.set {
		if start := f.overdue; start != nil {
			f.overdue = nil
			start()
		}
	}
}

// Warnings names the faults that have waited in vain so far.
func (s *Scheduler) Warnings() (warnings []string) {
	for _, f := range s.set {
		if f.overdue != nil && len(warnings) < event.MaxWarnings {
			warnings = append(warnings, fmt.Sprintf("fault %s has not been caused: it names no node, and none is served", f.GetId()))
		}
	}
	return warnings
}

// listFault checks a fault that is to start at a time, and lists it as waiting.
func (s *Scheduler) listFault(asked *pb.Fault, at time.Duration) (*setFault, fault.Start, error) {
	start, err := fault.Prepare(asked, faultWorld{s})
	switch {
	case err != nil:
		return nil, nil, err
	case len(s.set) >= maxFaults:
		return nil, nil, apierr.Limit.Errorf("%d faults are set already; lift some", maxFaults)
	case s.index(asked.GetId()) >= 0:
		return nil, nil, apierr.InUse.Errorf("a fault with the id %q is set already", asked.GetId())
	}
	f := &setFault{Fault: proto.CloneOf(asked), node: event.NoNode}
	if f.Session, f.At = "", durationpb.New(at); f.Id == "" {
		f.Id = s.newID(fault.Kind(asked))
	}
	s.set = append(s.set, f)
	return f, start, nil
}

func (s *Scheduler) startFault(f *setFault, start fault.Start) (err error) {
	var node fault.Node
	var app fault.App
	if m, err := s.links.FindServed(f.GetNode()); err == nil && (f.GetNode() != "" || forTheServed(f.Fault)) {
		f.node, node, app = m.ID(), faultNode{m, s}, s.appAt(m)
	}
	f.lift, err = start(fault.Env{
		World: faultWorld{s}, Fault: f.Fault,
		Random: engine.Stream(s.roster.Fixture.GetSeed(), "fault", f.GetId()),
		Fired: func(format string, args ...any) {
			s.events.Note(f.node, event.Fault, "%s: %s", f.GetId(), fmt.Sprintf(format, args...))
			if f.written != nil {
				f.written.Fired()
			}
		},
		Failed: func(err error) { s.faultFailed(f, err) },
	})
	if err == nil {
		about, _ := codec.MarshalBrief(f.Fault) // it has been through the codec or the wire already
		s.events.Note(f.node, event.Fault, "%s: %s", f.GetId(), about)
	}
	if err == nil && f.written != nil {
		f.written.Started(fault.TargetOf(f.Fault, faultWorld{s}, node, app))
	}
	if f.lift == nil || err != nil {
		s.forget(f)
	} else if lasts := f.GetDuration().AsDuration(); lasts > 0 {
		f.timer = s.world.After(lasts, func() { s.liftFault(f) })
	}
	return err
}

func (s *Scheduler) appAt(n *roster.Node) fault.App {
	switch {
	case s.roster.Tally.Nodes[n.ID()].Attachments == 0:
		return fault.NoApp
	case s.links.Existing(n).Attached():
		return fault.AppAttached
	}
	return fault.AppGone
}

func (s *Scheduler) faultFailed(f *setFault, err error) {
	if err == nil {
		return
	}
	s.events.Warn(f.node, "fault %s could not be caused: %v", f.GetId(), err)
	if f.written != nil {
		f.written.Failed(err)
	} else {
		s.timeline.AddFailure(f.GetId(), err)
	}
}

func (s *Scheduler) liftFault(f *setFault) {
	f.timer.Stop()
	s.forget(f)
	s.events.Note(f.node, event.Lifted, "%s", f.GetId())
	if f.written != nil {
		f.written.Lifted(s.world.Now())
	}
	if f.lift != nil {
		f.lift()
	}
}

// Lift ends the fault with that id, or every one.
func (s *Scheduler) Lift(req *pb.LiftRequest) (*pb.LiftResponse, error) {
	chosen := slices.Clone(s.set)
	if req.GetId() != "" {
		i := s.index(req.GetId())
		if i < 0 {
			return nil, apierr.NotFound.Errorf("no fault %q is waiting or in force; `meshctl fault list` shows those that are", req.GetId())
		}
		chosen = chosen[i : i+1]
	}
	for _, f := range slices.Backward(chosen) {
		s.liftFault(f)
	}
	return &pb.LiftResponse{Lifted: uint32(len(chosen))}, nil
}

func (s *Scheduler) index(id string) int {
	return slices.IndexFunc(s.set, func(f *setFault) bool { return f.GetId() == id })
}

func (s *Scheduler) forget(f *setFault) {
	s.set = slices.DeleteFunc(s.set, func(other *setFault) bool { return other == f })
}

func (s *Scheduler) newID(kind string) string {
	for {
		s.counts[kind]++
		if id := fmt.Sprintf("%s-%d", kind, s.counts[kind]); s.index(id) < 0 {
			return id
		}
	}
}
