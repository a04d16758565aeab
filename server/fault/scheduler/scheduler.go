// Package scheduler starts and lifts the faults of one session, on its loop. Package fault is what each does.
package scheduler

import (
	"errors"
	"fmt"
	"slices"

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
	*fault.World

	links    *applink.Links
	seed     uint64
	events   *event.Stream
	timeline *check.Timeline

	set    []*setFault    // oldest first
	counts map[string]int // of each kind so far, for ids
}

// New returns a Scheduler with no faults, which tells the timeline what becomes of those that are on it.
func New(r *roster.Roster, links *applink.Links, timeline *check.Timeline) *Scheduler {
	return &Scheduler{
		World: fault.NewWorld(r, links), links: links, seed: r.Fixture.GetSeed(), events: r.Events,
		timeline: timeline, counts: map[string]int{},
	}
}

type setFault struct {
	*pb.Fault
	node  int32
	timer *engine.Timer // to start it, then to lift it
	lift  func()        // once it is in force
	// overdue says that it is for the served node, and that its time came before any was served.
	overdue bool
	// written is nil unless it is on the timeline.
	written *check.Fault
	// remaining is nil unless it is in force and strikes a count of frames or packets.
	remaining *uint32
}

// List returns the faults that are waiting or in force.
func (s *Scheduler) List() *pb.FaultsResponse {
	reply := &pb.FaultsResponse{Remaining: map[string]uint32{}}
	for _, f := range s.set {
		reply.Faults = append(reply.Faults, proto.CloneOf(f.Fault))
		if f.remaining != nil {
			reply.Remaining[f.GetId()] = *f.remaining
		}
	}
	return reply
}

// Schedule sets those of the timeline's faults that do not wait for it to start, or else the others.
// Their times count from now, unless they have a milestone of their own.
func (s *Scheduler) Schedule(early bool) {
	for _, written := range s.timeline.Faults() {
		asked, standing := written.Fault, fault.Standing(written.Fault)
		if early != (standing || waits(asked)) {
			continue
		}
		set, err := s.listFault(asked)
		if err != nil {
			s.events.WarnOf(err)
			written.Failed(err)
			continue
		}
		set.written = written
		written.Named(set.GetId())
		if standing || !waits(asked) {
			s.startFromNow(set)
		}
	}
}

// waits reports whether a fault's time counts from a milestone. A fault that is set has none once that has come.
func waits(f *pb.Fault) bool { return f.GetSince() != pb.Milestone_MILESTONE_UNSPECIFIED }

// Set starts a fault now, or at the time that it gives.
func (s *Scheduler) Set(f *pb.Fault) (*pb.FaultResponse, error) {
	at := f.GetAt().AsDuration()
	if f.At != nil && at < s.Now() && !waits(f) {
		return nil, apierr.Invalid.Errorf(
			"at %v has passed: the clock is at %v; leave it out to start the fault now", at, s.Now())
	}
	set, err := s.listFault(f)
	if err != nil {
		return nil, err
	}
	switch {
	case waits(f) && !s.links.Reached(f.GetSince()):
	case waits(f) && at > 0:
		s.startFromNow(set)
	case at > s.Now():
		s.startLater(set)
	default:
		set.At, set.Since = durationpb.New(s.Now()), pb.Milestone_MILESTONE_UNSPECIFIED
		err = s.startFault(set)
	}
	if err != nil {
		return nil, err
	}
	return &pb.FaultResponse{Id: set.GetId()}, nil
}

// StartReached follows an app's attaching, and its becoming ready.
func (s *Scheduler) StartReached() {
	for _, f := range s.set {
		if waits(f.Fault) && s.links.Reached(f.GetSince()) {
			s.startFromNow(f)
		}
	}
}

// startFromNow counts a fault's time from now.
func (s *Scheduler) startFromNow(f *setFault) {
	f.At, f.Since = durationpb.New(s.Now()+f.GetAt().AsDuration()), pb.Milestone_MILESTONE_UNSPECIFIED
	if f.written != nil {
		f.written.Reached(s.Now())
	}
	s.startLater(f)
}

// startLater starts a fault at its time, or once a node is served if it is for that node.
func (s *Scheduler) startLater(f *setFault) {
	f.timer = s.After(f.GetAt().AsDuration()-s.Now(), func() {
		if _, err := s.NodeOf(f.Fault); errors.Is(err, apierr.State) {
			f.overdue = true
			return
		}
		s.faultFailed(f, s.startFault(f))
	})
}

// StartOverdue follows the serving of a node.
func (s *Scheduler) StartOverdue() {
	for _, f := range s.set {
		if f.overdue {
			f.overdue = false
			s.startLater(f)
		}
	}
}

// Warnings names the faults that have waited in vain so far.
func (s *Scheduler) Warnings() (warnings []string) {
	for _, f := range s.set {
		if f.overdue && len(warnings) < event.MaxWarnings {
			warnings = append(warnings,
				fmt.Sprintf("fault %s has not been caused: it names no node, and none is served", f.GetId()))
		}
	}
	return warnings
}

// listFault checks a fault, and lists it as waiting.
func (s *Scheduler) listFault(asked *pb.Fault) (*setFault, error) {
	switch err := s.Check(asked); {
	case err != nil:
		return nil, err
	case len(s.set) >= maxFaults:
		return nil, apierr.Limit.Errorf("%d faults are set already; lift some", maxFaults)
	case s.index(asked.GetId()) >= 0:
		return nil, apierr.InUse.Errorf("a fault with the id %q is set already", asked.GetId())
	}
	f := &setFault{Fault: proto.CloneOf(asked), node: event.NoNode}
	f.Session = ""
	if f.Id == "" {
		f.Id = s.newID(fault.KindOf(asked))
	}
	s.set = append(s.set, f)
	return f, nil
}

func (s *Scheduler) startFault(f *setFault) error {
	err := s.cause(f)
	if f.lift == nil || err != nil {
		s.forget(f)
	} else if lasts := f.GetDuration().AsDuration(); lasts > 0 {
		f.timer = s.After(lasts, func() { s.liftFault(f) })
	}
	return err
}

func (s *Scheduler) cause(f *setFault) error {
	node, err := s.NodeOf(f.Fault)
	if err != nil {
		return err
	}
	if node != nil {
		f.node = node.ID()
	}
	var target fault.Target
	f.lift, target, err = fault.Start(fault.Env{
		World: s.World, Fault: f.Fault, Node: node, Random: engine.Stream(s.seed, "fault", f.GetId()),
		Fired:     func(format string, args ...any) { s.faultFired(f, fmt.Sprintf(format, args...)) },
		Failed:    func(err error) { s.faultFailed(f, err) },
		Remaining: func(count uint32) { f.remaining = &count },
	})
	if err != nil {
		return err
	}
	about, _ := codec.MarshalBrief(f.Fault) // it has been through the codec or the wire already
	s.events.Note(f.node, event.Fault, "%s: %s", f.GetId(), about)
	if f.written != nil {
		f.written.Started(target)
	}
	return nil
}

func (s *Scheduler) faultFired(f *setFault, what string) {
	s.events.Note(f.node, event.Fault, "%s: %s", f.GetId(), what)
	if f.written != nil {
		f.written.Fired()
	}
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
		f.written.Lifted(s.Now())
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
			return nil, apierr.NotFound.Errorf(
				"no fault %q is waiting or in force; `meshctl fault list` shows those that are", req.GetId())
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
