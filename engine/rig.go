package engine

import (
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// Rig holds one node on a workbench: powered, off the air, and on a clock of its own.
// Nodes are provisioned and probed on one, then moved to a World while they run.
// Rigs share nothing, so each may have its own goroutine.
type Rig struct {
	// Output is what the node has printed and the caller has not taken.
	Output []byte
	// Transmitted is what the node has sent and the caller has not taken.
	Transmitted []Transmitted
	// Reboots counts the restarts that the node has asked for. A Rig does not act on them.
	Reboots int
	// Instant ends each transmission at once, to empty a node's queue in little time.
	Instant bool
	// RealTime is set for a node that lives by the wall clock. The rig then advances it every millisecond, each
	// time after RealTime has waited for that uptime. An error from it ends the run.
	RealTime func(uptime time.Duration) error

	board  *board
	now    time.Duration
	wakeAt time.Duration
	sentAt time.Duration
}

// Transmitted is a packet that a node sent on a Rig.
type Transmitted struct {
	At   time.Duration
	Data []byte
}

// board is a powered node. It is the node's Port, and passes calls on to wherever the node now is.
type board struct {
	holder
	node  Node
	radio rf.Radio
	power rf.DBm
}

// holder is a Rig or a place in a World.
type holder interface {
	Reporter
	Wake(at time.Duration)
	Transmit(p *Packet)
	Active() bool
	Miss()
	Print(data []byte)
	Reboot()
	Origin() time.Duration
	retuned()
}

func (b *board) Tune(r rf.Radio) {
	if r != b.radio {
		b.radio = r
		b.retuned()
	}
}

func (b *board) SetPower(p rf.DBm) { b.power = p }

// Boot powers a node on a new Rig. The caller must Halt it or give it to Station.PowerOn.
func Boot(node Node) (*Rig, error) {
	r := &Rig{wakeAt: Never, sentAt: Never}
	r.board = &board{holder: rigHolder{r}, node: node}
	if err := node.Boot(r.board); err != nil {
		return nil, err
	}
	return r, nil
}

// Halt cuts the node's power.
func (r *Rig) Halt() { r.board.node.Halt() }

// Cycle halts the node and boots it again. After an error the node is halted, and Halt does nothing more.
func (r *Rig) Cycle() error {
	node := r.board.node
	node.Halt()
	*r = Rig{wakeAt: Never, sentAt: Never, Instant: r.Instant}
	r.board = &board{holder: rigHolder{r}, node: node}
	if err := node.Boot(r.board); err != nil {
		r.board.node = Listener{}
		return err
	}
	return nil
}

// Node returns the node, for calls that the Rig has no shorthand for. They take Now as the time.
func (r *Rig) Node() Node { return r.board.node }

// Now returns the node's uptime.
func (r *Rig) Now() time.Duration { return r.now }

// Radio returns the settings that the node's radio has.
func (r *Rig) Radio() rf.Radio { return r.board.radio }

// SetPower states the transmit power of a node that cannot report it.
func (r *Rig) SetPower(p rf.DBm) { r.board.power = p }

// Write gives the node's UART some bytes.
func (r *Rig) Write(data []byte) { r.board.node.Write(r.now, data) }

// Deliver has the node detect a packet, runs it for the packet's airtime, and hands the packet over.
func (r *Rig) Deliver(data []byte, s Signal) error {
	r.board.node.Detect(r.now)
	if err := r.Run(r.board.radio.Airtime(len(data))); err != nil {
		return err
	}
	r.board.node.Receive(r.now, &Packet{Data: data}, s)
	return nil
}

// Run runs the node for d.
func (r *Rig) Run(d time.Duration) error {
	_, err := r.RunUntil(d, func() bool { return false })
	return err
}

// Idle is Run for a node that has nothing to send or print. It wakes the node only at the end, which is quicker.
func (r *Rig) Idle(d time.Duration) error {
	r.wakeAt = max(r.wakeAt, min(r.now+d, r.sentAt))
	return r.Run(d)
}

// RunUntil runs the node until done reports true, for limit at most, and returns what done last said.
func (r *Rig) RunUntil(limit time.Duration, done func() bool) (bool, error) {
	end := r.now + limit
	for !done() {
		if r.RealTime != nil {
			r.wakeAt = r.now + time.Millisecond
			if err := r.RealTime(min(r.wakeAt, end)); err != nil {
				return false, err
			}
		}
		next := min(r.wakeAt, r.sentAt)
		if next > end {
			r.now = end
			return false, nil
		}
		r.now = next
		if next == r.sentAt {
			r.sentAt = Never
			r.board.node.Sent(next)
			continue
		}
		r.wakeAt = Never
		if p, ok := r.board.node.(Pipelined); ok {
			p.Prepare(next)
		}
		if err := r.board.node.Advance(next); err != nil {
			return false, err
		}
	}
	return true, nil
}

type rigHolder struct{ *Rig }

func (r rigHolder) Wake(at time.Duration) { r.wakeAt = max(at, r.now) }
func (r rigHolder) Active() bool          { return false }
func (r rigHolder) Miss()                 {}
func (r rigHolder) Print(data []byte)     { r.Output = append(r.Output, data...) }
func (r rigHolder) Reboot()               { r.Reboots++ }
func (r rigHolder) Origin() time.Duration { return 0 }
func (r rigHolder) retuned()              {}

func (r rigHolder) Report(Reason)              {}
func (r rigHolder) ReportLater(uint64, Reason) {}

func (r rigHolder) Transmit(p *Packet) {
	r.Transmitted = append(r.Transmitted, Transmitted{At: r.now, Data: p.Data})
	r.sentAt = r.now
	if !r.Instant && r.board.radio.Valid() {
		r.sentAt += r.board.radio.Airtime(len(p.Data))
	}
}
