package roster

import (
	"fmt"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/server/event"
)

// Life is where a node is in the life cycle that every kind shares. A node boots on an engine.Rig, where its
// driver starts it, and then moves to its station. It stops when it is switched off, or fails.
type Life uint8

// The stages.
const (
	Off Life = iota
	Booting
	On
	Failed
)

// boot starts the node on a rig. With wait, the rig keeps the wall clock's time.
// It touches the node's device, flash and driver, and nothing else of the session.
func (n *Node) boot(
	driver nodes.Driver,
	device engine.Node,
	how nodes.Boot,
	wait func(time.Duration) error,
) (*engine.Rig, error) {
	if how.Provision && n.slot != nil {
		how.Kept = n.slot.Kept
		if how.Kept == nil {
			if err := driver.Install(); err != nil {
				return nil, err
			}
		}
	}
	rig, err := engine.Boot(device)
	if err != nil {
		return nil, err
	}
	rig.RealTime = wait
	if driver == nil {
		rig.SetPower(rf.DBm(n.spec.GetTxPowerDbm()))
	} else if err := driver.Start(rig, how); err != nil {
		rig.Halt()
		return nil, err
	}
	return rig, nil
}

// started follows the station's PowerOn.
func (n *Node) started() {
	n.life, n.failure = On, ""
	n.powerChanged()
	n.watchStacks()
	if n.driver != nil {
		n.driver.Started()
		n.keep()
	}
}

// powerOn boots a simulated node that is off. The boot takes no simulated time, so the clock waits for it,
// while the loop goes on answering. If it does not start, it is reported as failed.
func (n *Node) powerOn(how nodes.Boot) error {
	if n.life == On || n.removed {
		return nil
	}
	n.life, how.Date = Booting, n.roster.date()
	var rig *engine.Rig
	var err error
	n.roster.Loop.Hold(func() { rig, err = n.boot(n.driver, n.device, how, nil) })
	if err != nil {
		n.fail(err)
		return n.wrap(err)
	}
	n.station.PowerOn(rig)
	n.started()
	return nil
}

func (n *Node) powerOff() {
	n.readStacks()
	n.nextReading.Stop()
	n.nextBoot.Stop()
	if n.cancelDial != nil {
		n.cancelDial()
	}
	running := n.Running()
	n.life, n.nextBoot, n.inbox = Off, nil, nil
	n.powerChanged()
	n.station.PowerOff()
	if running {
		n.driver.Stop()
		n.key = n.driver.PublicKey()
		n.keep()
	}
}

func (n *Node) powerChanged() {
	if n.App != nil {
		n.App.PowerChanged()
	}
}

// fail stops a node that has crashed, hung or gone away.
func (n *Node) fail(err error) {
	r := n.roster
	n.powerOff()
	n.life, n.failure = Failed, text.Valid(err.Error())
	if !slices.Contains(r.failed, n.Name()) {
		r.failed = append(r.failed, n.Name())
	}
	n.note(event.Failed, "%s", n.failure)
	r.Events.List(fmt.Sprintf("%s has stopped: %s", n.Name(), n.failure))
}

// shutDown halts the node as the session ends.
func (n *Node) shutDown() {
	n.flush()
	n.station.PowerOff()
}

// Switchable returns an error unless the bench can switch the node's power at an instant of its choice.
func (n *Node) Switchable() error {
	if !n.spec.SimulatedTime {
		return apierr.Unsupported.Errorf("%s is a real radio, whose power is switched only at its USB hub", n.Name())
	}
	return nil
}

// cutBy returns the id of the fault that keeps the node off, or "". One that only restarts it does not.
func (n *Node) cutBy() string {
	if n.life == Booting {
		return ""
	}
	return n.station.Cut()
}

// checkUncut returns an error if a fault keeps the node off.
func (n *Node) checkUncut() error {
	if fault := n.cutBy(); fault != "" {
		return apierr.State.Errorf("the fault %s keeps %s switched off; lift it first", fault, n.Name())
	}
	return nil
}

// SwitchOn starts a node that is off or has failed.
func (n *Node) SwitchOn() error {
	if err := n.Switchable(); err != nil {
		return err
	}
	if n.life != On && !n.removed {
		n.note(event.PowerOn, "")
	}
	return n.powerOn(nodes.Boot{})
}

// SwitchOff cuts the node's power, or lets go of a remote one.
func (n *Node) SwitchOff() {
	if n.life == On {
		n.note(event.PowerOff, "")
	}
	if n.life == Failed && n.spec.SimulatedTime {
		return // it has no power to lose, and its failure stands
	}
	n.powerOff()
	n.failure = ""
}

// Restart is one cycle of a node's power.
type Restart struct {
	// Why completes "it restarted: ".
	Why string
	// Erase loses the flash between.
	Erase bool
	nodes.Boot
}

// Restart cuts the power and brings it back in the same instant.
func (n *Node) Restart(how Restart) error {
	if err := n.Switchable(); err != nil {
		return err
	}
	n.powerOff()
	if how.Erase && n.slot != nil {
		if err := n.slot.Erase(); err != nil {
			n.note(event.PowerOff, "its flash could not be wiped")
			return n.wrap(err)
		}
	}
	n.note(event.Restarted, "%s", how.Why)
	return n.powerOn(how.Boot)
}

// Wipe gives the node blank flash and provisions it again. One that was off is on only for that, which takes no
// simulated time. It reports false for a node whose flash is not the bench's.
func (n *Node) Wipe() (bool, error) {
	if n.slot == nil {
		return false, nil
	}
	if err := n.slot.DropCheckpoint(); err != nil {
		return false, err
	}
	staysOff := n.life == Off || n.cutBy() != ""
	err := n.Restart(Restart{Why: "its flash was wiped", Erase: true, Boot: nodes.Boot{Provision: true}})
	if staysOff {
		n.SwitchOff()
	}
	return true, err
}

func (r *Roster) date() time.Time { return r.Epoch.Add(r.World.Now()) }
