package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// trial is an arm that has been tried out on its nodes, without traffic, before any seed is run.
type trial struct {
	Arm
	label string
	// spec is what the arm runs: its fixture, with the settings among the nodes' commands.
	spec     *pb.SessionSpec
	duration time.Duration
	builds   []*pb.Build
	// before and after have the nodes without the settings and with them, in the fixture's order.
	before, after []*pb.NodeState
	// idle has the settings whose values the nodes had already.
	idle []string
}

// settleTime lets the lines that run at time zero take effect.
const settleTime = 10 * time.Second

// try refuses an arm that does not start, or that has a setting which reaches no node or which a node refuses.
func (a Arm) try(ctx context.Context, daemon *meshbench.Workbench, label string) (*trial, error) {
	t := &trial{Arm: a, label: label, spec: proto.CloneOf(a.Spec)}
	f := t.spec.GetDefinition()
	t.spec.KeepState, t.spec.WaitAttach, f.WaitAttach, f.WaitReady = false, false, false, false // no app comes
	settings, err := t.trySettings(ctx, daemon)
	if err != nil {
		return nil, err
	}
	t.after = t.before
	if len(settings) > 0 {
		t.addCommands(settings)
		wb, after, err := t.open(ctx, daemon)
		if err != nil {
			return nil, err
		}
		defer wb.Close()
		t.after = after
	}
	if slices.ContainsFunc(settings, func(s setting) bool { return s.wholeMesh }) {
		t.retuneObservers()
	}
	f.Name = fmt.Sprintf("%s (%s)", f.GetName(), label) // by which its sessions are listed
	return t, nil
}

// open starts the arm as it stands, with nothing on its timeline, and lists its nodes.
func (t *trial) open(ctx context.Context, daemon *meshbench.Workbench) (*meshbench.Workbench, []*pb.NodeState, error) {
	spec := proto.CloneOf(t.spec)
	f := spec.GetDefinition()
	f.Name, f.Traffic, f.Faults, f.Assertions = f.GetName()+" (trial)", nil, nil, nil
	wb, err := daemon.Open(ctx, meshbench.Spec(spec), meshbench.Paused())
	if err != nil {
		return nil, nil, err
	}
	var mesh []*pb.NodeState
	err = wb.Advance(ctx, settleTime)
	if err == nil {
		mesh, err = wb.Nodes(ctx)
	}
	if err != nil {
		return nil, nil, errors.Join(err, wb.Close())
	}
	return wb, mesh, nil
}

func (t *trial) trySettings(ctx context.Context, daemon *meshbench.Workbench) (settings []setting, err error) {
	wb, before, err := t.open(ctx, daemon)
	if err != nil {
		return nil, err
	}
	defer wb.Close()
	t.before, t.duration, t.builds = before, wb.Started().GetDuration().AsDuration(), wb.Started().GetBuilds()
	for _, given := range t.Settings {
		s, err := parseSetting(given, before)
		if err != nil {
			return nil, err
		}
		changed, err := t.trySetting(ctx, wb, s)
		if err != nil {
			return nil, err
		}
		if !changed {
			t.idle = append(t.idle, given)
		}
		settings = append(settings, s)
	}
	return settings, nil
}

// trySetting types a line at a node of each role, and at more until it changes one.
func (t *trial) trySetting(ctx context.Context, wb *meshbench.Workbench, s setting) (changed bool, err error) {
	roles, tried := map[string]pb.Role{}, map[pb.Role]bool{}
	for _, n := range t.before {
		roles[n.GetName()] = n.GetRole()
	}
	for _, node := range s.nodes {
		if changed && tried[roles[node]] {
			continue
		}
		tried[roles[node]] = true
		differs, err := changes(ctx, wb, node, s.line)
		if err != nil {
			return false, apierr.Invalid.Errorf("%s refuses the setting %q: %v", node, s.given, err)
		}
		changed = changed || differs
	}
	return changed, nil
}

// changes types a line, and reports false if the node reads back what it had before. An error is the
// bench's refusal of the line. The firmware's own comes when the arm is started with it.
func changes(ctx context.Context, wb *meshbench.Workbench, node, line string) (bool, error) {
	name, _ := nameAndValue(line)
	get := func() string {
		if !strings.HasPrefix(line, "set ") {
			return ""
		}
		got, _ := wb.Console.Type(ctx, &pb.TypeRequest{Node: node, Command: "get " + name}) // not all can be read
		return got.GetReply()
	}
	before := get()
	_, err := wb.Console.Type(ctx, &pb.TypeRequest{Node: node, Command: line})
	if errors.Is(err, meshbench.ErrInvalid) || errors.Is(err, meshbench.ErrNotFound) {
		return false, err
	}
	// MeshCore's consoles put a mark before a value, and answer anything else in words.
	readable := strings.HasPrefix(before, "> ") || before != "" && wb.Started().GetProtocol() == "meshtastic"
	return !readable || get() != before, nil
}

func (t *trial) addCommands(settings []setting) {
	byName := map[string]*pb.Node{}
	for _, n := range t.spec.GetDefinition().GetNodes() {
		byName[n.GetName()] = n
	}
	for _, s := range settings {
		for _, name := range s.nodes {
			byName[name].Commands = append(byName[name].Commands, s.line)
		}
	}
}

// retuneObservers has them follow the nodes that they listened to, since they have no console.
func (t *trial) retuneObservers() {
	for i, n := range t.spec.GetDefinition().GetNodes() {
		heard := slices.IndexFunc(t.before, func(other *pb.NodeState) bool {
			return hasFirmware(other) && hears(t.before[i].GetRadio(), other.GetRadio())
		})
		if n.GetRole() != pb.Role_ROLE_OBSERVER || heard < 0 || hears(t.after[i].GetRadio(), t.after[heard].GetRadio()) {
			continue
		}
		n.Radio, t.after[i].Radio = t.after[heard].GetRadio(), t.after[heard].GetRadio()
		if n.Meshtastic != nil {
			n.Meshtastic.Preset = "" // which would take the radio's place
		}
	}
}
