package roster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
	"github.com/meshbenchd/meshbench/server/session/clock"
)

// redialEvery is the pause between tries to reach a remote node that is away.
const redialEvery = 500 * time.Millisecond

// Attach adds a node whose backend makes a nodes.Remote. It joins once it has answered, which takes seconds.
// After an error the session is as it was.
func (r *Roster) Attach(ctx context.Context, spec *pb.Node, backend *nodes.Backend, done func(*Node, error)) {
	err := r.hasRoom(spec.GetName())
	var n *Node
	if err == nil {
		n, err = r.newNode(spec, backend)
	}
	if err != nil {
		done(nil, err)
		return
	}
	r.dialing[n.Name()] = true
	n.makeDriver()
	n.dial(ctx, func(rig *engine.Rig, err error) {
		delete(r.dialing, n.Name())
		if err == nil {
			err = r.admitRemote(n)
		}
		if err != nil {
			halt(rig)
			r.mesh.Remove(n.Name())
			done(nil, err)
			return
		}
		n.connected(rig)
		done(n, nil)
	})
}

func (r *Roster) admitRemote(n *Node) error {
	// The geography wants a place for every node. Any will do for one that is never tuned.
	site := proto.CloneOf(n.spec.Node)
	if r.first != nil {
		site.Lat, site.Lon = r.first.Lat, r.first.Lon
	}
	if err := r.Geography.Add(site, nil); err != nil {
		return err
	}
	r.Journal(&pb.Input{Input: &pb.Input_Hardware{Hardware: n.Name()}})
	r.admit(n)
	n.announce()
	r.Loop.KeepRealTime()
	return nil
}

// dial reaches a remote node and boots it, while the loop and its clock go on. The driver runs on the loop
// meanwhile, and gives it up whenever it waits. Done gets a rig or an error.
func (n *Node) dial(parent context.Context, done func(*engine.Rig, error)) {
	loop, remote, driver := n.roster.Loop, n.device.(nodes.Remote), n.driver
	ctx, cancel := context.WithCancel(loop.Life())
	earlier, over := n.Idle(), make(chan struct{})
	n.life, n.cancelDial, n.dialed = Booting, cancel, over
	self := clock.Share(loop, n)
	loop.Go(func(block clock.Block) {
		defer close(over)
		defer cancel()
		defer context.AfterFunc(parent, cancel)()
		var err error
		block(func() {
			<-earlier
			err = remote.Dial(ctx, func() { self.Post((*Node).wake) })
		})
		if err != nil {
			done(nil, cmp.Or(ctx.Err(), err))
			return
		}
		began := time.Now()
		rig, err := n.boot(driver, remote, nodes.Boot{Date: began}, func(uptime time.Duration) error {
			block(func() { time.Sleep(time.Until(began.Add(uptime))) })
			return ctx.Err()
		})
		if err = cmp.Or(ctx.Err(), err); err != nil {
			halt(rig)
			done(nil, fmt.Errorf("%v: %w", remote, err))
			return
		}
		done(rig, nil)
	})
}

func halt(rig *engine.Rig) {
	if rig != nil {
		rig.Halt()
	}
}

func (n *Node) wake() {
	if n.life == On {
		n.station.Wake()
	}
}

// Idle returns a channel that is closed once no try to reach the node holds its port.
func (n *Node) Idle() <-chan struct{} {
	if n.dialed == nil {
		n.dialed = make(chan struct{})
		close(n.dialed)
	}
	return n.dialed
}

// connected puts a remote node that has answered in the world.
func (n *Node) connected(rig *engine.Rig) {
	r := n.roster
	n.version, n.nextBoot = text.Valid(n.driver.Version()), nil
	r.failed = slices.DeleteFunc(r.failed, func(name string) bool { return name == n.Name() })
	n.note(event.PowerOn, "reached %v", n.device)
	n.station.PowerOn(rig)
	n.started()
	n.wake()
}

// Away reports whether the node is a remote one that the bench is trying to reach.
func (n *Node) Away() bool { return !n.spec.SimulatedTime && n.nextBoot != nil }

// Reconnect has a remote node tried again and again, until it answers or is switched off.
func (n *Node) Reconnect() {
	if n.removed || n.life == On || n.life == Booting {
		return
	}
	n.nextBoot.Stop()
	n.nextBoot = n.roster.World.After(redialEvery, func() { n.dial(context.Background(), n.redialed) })
}

func (n *Node) redialed(rig *engine.Rig, err error) {
	switch {
	case errors.Is(err, context.Canceled):
	case err != nil:
		if n.failure == "" || !errors.Is(err, apierr.NotFound) { // of a port that is gone, the first reason says more
			n.failure = text.Valid(err.Error())
		}
		n.life = Failed
		n.Reconnect()
	case !bytes.Equal(n.key, n.driver.PublicKey()):
		// Boards of one make can share a path, and what is sent through the wrong one cannot be taken back.
		rig.Halt()
		n.fail(apierr.State.Errorf("%v has another key, so it was reset or is another one; "+
			"to use it, detach %s and attach it anew", n.device, n.Name()))
	default:
		n.connected(rig)
	}
}
