package session

import (
	"context"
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
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/fault"
)

// maxFaults bounds the faults that are waiting or in force.
const maxFaults = 10_000

// faults is the faults that are waiting or in force, oldest first.
type faults struct {
	set    []*setFault
	counts map[string]int // of each kind so far, for ids
}

type setFault struct {
	*pb.Fault
	node  int32
	timer *engine.Timer // to start it, then to lift it
	lift  func()        // once it is in force
	// overdue starts a fault of the timeline that is for the served node, and whose time came before any was served.
	overdue func()
}

// Faults lists the faults that are waiting or in force.
func (s *Session) Faults(ctx context.Context, _ *pb.FaultsRequest) (*pb.FaultsResponse, error) {
	return query(ctx, s, func() (*pb.FaultsResponse, error) {
		reply := &pb.FaultsResponse{}
		for _, f := range s.faults.set {
			reply.Faults = append(reply.Faults, proto.CloneOf(f.Fault))
		}
		return reply, nil
	})
}

func (s *Session) setFault(f *pb.Fault) (*pb.FaultResponse, error) {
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

// startLater starts a fault at its time, or once a node is served if it is for that node. A failure is a warning.
func (s *Session) startLater(f *setFault, start fault.Start) {
	f.timer = s.world.After(f.GetAt().AsDuration()-s.world.Now(), func() {
		if _, err := s.theServed(); errors.Is(err, apierr.State) && forTheServed(f.Fault) {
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

// startOverdue follows the serving of a node.
func (fs *faults) startOverdue() {
	for _, f := range fs.set {
		if start := f.overdue; start != nil {
			f.overdue = nil
			start()
		}
	}
}

// warnings names the faults that have waited in vain so far.
func (fs *faults) warnings() (warnings []string) {
	for _, f := range fs.set {
		if f.overdue != nil && len(warnings) < maxWarnings {
			warnings = append(warnings, fmt.Sprintf("fault %s has not been caused: it names no node, and none is served", f.GetId()))
		}
	}
	return warnings
}

// listFault checks a fault that is to start at a time, and lists it as waiting.
func (s *Session) listFault(asked *pb.Fault, at time.Duration) (*setFault, fault.Start, error) {
	start, err := fault.Prepare(asked, faultWorld{s})
	switch {
	case err != nil:
		return nil, nil, err
	case len(s.faults.set) >= maxFaults:
		return nil, nil, apierr.Limit.Errorf("%d faults are set already; lift some", maxFaults)
	case s.faults.index(asked.GetId()) >= 0:
		return nil, nil, apierr.InUse.Errorf("a fault with the id %q is set already", asked.GetId())
	}
	f := &setFault{Fault: proto.CloneOf(asked), node: event.NoNode}
	if f.Session, f.At = "", durationpb.New(at); f.Id == "" {
		f.Id = s.faults.newID(fault.Kind(asked))
	}
	s.faults.set = append(s.faults.set, f)
	return f, start, nil
}

func (s *Session) startFault(f *setFault, start fault.Start) (err error) {
	if m, err := s.findServed(f.GetNode()); err == nil && (f.GetNode() != "" || forTheServed(f.Fault)) {
		f.node = m.id()
	}
	f.lift, err = start(fault.Env{
		World: faultWorld{s}, Fault: f.Fault,
		Random: engine.Stream(s.fixture.GetSeed(), "fault", f.GetId()),
		Fired: func(format string, args ...any) {
			s.note(f.node, event.Fault, "%s: %s", f.GetId(), fmt.Sprintf(format, args...))
		},
		Failed: func(err error) { s.faultFailed(f, err) },
	})
	if err == nil {
		about, _ := codec.MarshalBrief(f.Fault) // it has been through the codec or the wire already
		s.note(f.node, event.Fault, "%s: %s", f.GetId(), about)
	}
	if f.lift == nil || err != nil {
		s.faults.forget(f)
	} else if lasts := f.GetDuration().AsDuration(); lasts > 0 {
		f.timer = s.world.After(lasts, func() { s.liftFault(f) })
	}
	return err
}

func (s *Session) faultFailed(f *setFault, err error) {
	if err != nil {
		s.warn(f.node, "fault %s could not be caused: %v", f.GetId(), err)
	}
}

func (s *Session) liftFault(f *setFault) {
	f.timer.Stop()
	s.faults.forget(f)
	s.note(f.node, event.Lifted, "%s", f.GetId())
	if f.lift != nil {
		f.lift()
	}
}

func (s *Session) lift(req *pb.LiftRequest) (*pb.LiftResponse, error) {
	chosen := slices.Clone(s.faults.set)
	if req.GetId() != "" {
		i := s.faults.index(req.GetId())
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

func (fs *faults) index(id string) int {
	return slices.IndexFunc(fs.set, func(f *setFault) bool { return f.GetId() == id })
}

func (fs *faults) forget(f *setFault) {
	fs.set = slices.DeleteFunc(fs.set, func(other *setFault) bool { return other == f })
}

func (fs *faults) newID(kind string) string {
	if fs.counts == nil {
		fs.counts = map[string]int{}
	}
	for {
		fs.counts[kind]++
		if id := fmt.Sprintf("%s-%d", kind, fs.counts[kind]); fs.index(id) < 0 {
			return id
		}
	}
}
