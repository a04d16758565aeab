// Package roster is the nodes of a session, and each one's life: off, booting, on, failed.
// Everything in it belongs to the session's loop.
package roster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/nearest"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/backends"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/nodefs"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/server/tally"
)

// Config is what a session lends its roster.
type Config struct {
	// Fixture is resolved, and its nodes' firmware pinned.
	Fixture   *pb.Fixture
	Epoch     time.Time
	Protocol  nodes.Protocol
	Firmware  *backends.Chooser
	Geography *fixtures.Geography
	Storage   *nodefs.Storage
	Loop      *clock.Loop
	Events    *event.Stream
	Tally     *tally.Tally
	// Journal stores what has happened that a replay could not work out, such as a node that hangs.
	Journal func(in *pb.Input)
}

// Roster is the nodes of one session, and the world that they are in.
type Roster struct {
	Config
	World *engine.World

	mesh    nodes.Mesh
	nodes   []*Node // by number
	present []*Node
	first   *pb.Node // the first to join, even once it is removed
	byName  map[string]*Node
	dialing map[string]bool // the names of remote nodes that have yet to join
	kinds   []*kind
	failed  []string // nodes that have crashed or hung

	headroom headroom
	// layout is the order in which the fixture's nodes are made and booted, so that neighbours in the air are
	// neighbours in memory. It has no bearing on a run.
	layout    []int
	receivers []int32 // of the transmission that is ending

	onMessage []func(*Node, nodes.Message)
	onRemove  []func(*Node)
}

// kind is a backend that nodes have run on, and the labels of their builds.
type kind struct {
	*nodes.Backend
	labels []string
}

// New makes the fixture's nodes, all off. Provision boots them.
func New(c Config) (*Roster, error) {
	r := &Roster{
		Config: c, mesh: c.Protocol.NewMesh(c.Fixture.GetSeed()), byName: map[string]*Node{}, dialing: map[string]bool{},
		headroom: headroom{byNode: map[int32]map[string]int{}},
	}
	capture := rf.DB(c.Fixture.GetAir().GetCaptureDb())
	specs := c.Fixture.GetNodes()
	r.layout = nearest.Order(len(specs), func(i int) (lat, lon float64) { return specs[i].GetLat(), specs[i].GetLon() })
	r.World = engine.New(engine.Config{Events: air{r}, Medium: c.Geography, Capture: capture, Layout: r.layout})
	made := make([]*Node, len(specs))
	for _, i := range r.layout {
		var err error
		if made[i], err = r.newNode(specs[i], nil); err != nil {
			return nil, err
		}
	}
	for _, n := range made {
		r.admit(n)
	}
	return r, nil
}

// OnMessage has f called with each message that reaches a node for the first time, as that node has it.
func (r *Roster) OnMessage(f func(*Node, nodes.Message)) { r.onMessage = append(r.onMessage, f) }

// OnRemove has f called with each node that is about to be taken out.
func (r *Roster) OnRemove(f func(*Node)) { r.onRemove = append(r.onRemove, f) }

// Named returns the node with that name, or nil.
func (r *Roster) Named(name string) *Node { return r.byName[name] }

// Numbered returns the node with that number. One that has been removed has no name any more.
func (r *Roster) Numbered(id int32) *Node { return r.nodes[id] }

// All returns the nodes that are still in the session, in the order in which they joined.
func (r *Roster) All() []*Node { return slices.Clone(r.present) }

// Len returns how many nodes are in the session.
func (r *Roster) Len() int { return len(r.present) }

// Find returns the node with that name, or an error for the user.
func (r *Roster) Find(name string) (*Node, error) {
	if n := r.byName[name]; n != nil {
		return n, nil
	}
	if name == "" {
		return nil, apierr.Invalid.Errorf("name a node; `meshctl nodes` lists them")
	}
	hint := cmp.Or(apierr.Suggest(name, maps.Keys(r.byName)), "; `meshctl nodes` lists them")
	return nil, apierr.NotFound.Errorf("%s has no node %q%s", r.Fixture.GetName(), name, hint)
}

// FindOrAll returns the node with that name, or all of them for no name.
func (r *Roster) FindOrAll(name string) ([]*Node, error) {
	if name == "" {
		return r.All(), nil
	}
	n, err := r.Find(name)
	return []*Node{n}, err
}

// FindReady returns the node with that name if it can take a command.
func (r *Roster) FindReady(name string) (*Node, error) {
	n, err := r.Find(name)
	if err != nil {
		return nil, err
	}
	return n, n.Ready()
}

// Failed returns the names of the nodes that have crashed or hung.
func (r *Roster) Failed() []string { return slices.Clone(r.failed) }

// Replayable reports whether every node that the session has had does the same again.
func (r *Roster) Replayable() bool {
	return !slices.ContainsFunc(r.kinds, func(k *kind) bool { return !k.Replayable })
}

// Runs says in a few words what the nodes run, or ran until they were removed.
func (r *Roster) Runs() string {
	var words []string
	for _, k := range r.kinds {
		word := strings.TrimSpace(k.Name + " " + strings.Join(k.labels, ", "))
		if k.Remark != "" {
			word = fmt.Sprintf("%s (%s)", word, k.Remark)
		}
		words = append(words, word)
	}
	return cmp.Or(strings.Join(words, " + "), "none")
}

func (r *Roster) noteKind(n *Node) {
	i := slices.IndexFunc(r.kinds, func(k *kind) bool { return k.Name == n.backend.Name })
	if i < 0 {
		i = len(r.kinds)
		r.kinds = append(r.kinds, &kind{Backend: n.backend})
	}
	if k, label := r.kinds[i], n.spec.Label; label != "" && !slices.Contains(k.labels, label) {
		k.labels = append(k.labels, label)
	}
}

// ShutDown halts every node, as the session ends. It gives each step to try, which may recover from a panic in it.
func (r *Roster) ShutDown(try func(step func())) {
	try(r.Geography.CallOff)
	for _, n := range r.present {
		try(n.shutDown)
	}
}
