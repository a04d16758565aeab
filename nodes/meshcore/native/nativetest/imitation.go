package nativetest

import (
	"strconv"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// imitation gives a built-in node the ways of a native build.
type imitation struct {
	engine.Node
	StandIn
	uart
	flash   nodes.Flash
	port    engine.Port
	booted  bool
	retuned bool // since the boot
	last    *engine.Packet
}

// uart stands between the model's UART and the board's.
type uart interface {
	typed(now time.Duration, data []byte)
	printed(data []byte)
	// restoreClock sets the model's clock, and keeps the reply to itself.
	restoreClock(date uint32)
}

// clockFile stands for a clock with a battery. It holds the last date that the node was given.
const clockFile = "stand-in-clock"

func (m *imitation) Boot(port engine.Port) error {
	m.port = port
	if err := m.Node.Boot(imitationPort{port, m}); err != nil {
		return err
	}
	m.booted = true
	kept, _ := m.flash.Read(clockFile)
	if date, err := strconv.ParseUint(string(kept), 10, 32); err == nil {
		m.restoreClock(uint32(date))
	}
	return nil
}

func (m *imitation) keepClock(date uint32) {
	if m.ForgetsClock {
		return
	}
	if err := m.flash.Write(clockFile, strconv.AppendUint(nil, uint64(date), 10)); err != nil {
		panic(err)
	}
}

func (m *imitation) Write(now time.Duration, data []byte) { m.typed(now, data) }

func (m *imitation) Detect(now time.Duration) {
	if m.Quirks.PhantomPackets && m.last != nil && m.port.Active() {
		m.Receive(now, m.last, engine.Signal{})
	}
	if !m.Quirks.NeverBusy {
		m.Node.Detect(now)
	}
}

func (m *imitation) Receive(now time.Duration, p *engine.Packet, s engine.Signal) {
	m.last = p
	m.Node.Receive(now, p, s)
}

type imitationPort struct {
	engine.Port
	*imitation
}

func (p imitationPort) Active() bool      { return !p.Quirks.NeverBusy && p.Port.Active() }
func (p imitationPort) Print(data []byte) { p.printed(data) }

func (p imitationPort) Tune(r rf.Radio) {
	if !p.booted && p.Quirks.ForgetsRadio && p.Role == pb.Role_ROLE_COMPANION {
		r = wire.DefaultRadio
	}
	p.retuned = p.booted
	p.Port.Tune(r)
}

func (p imitationPort) SetPower(dbm rf.DBm) {
	if p.HidesPower {
		dbm = min(dbm+6, 22)
	}
	p.Port.SetPower(dbm)
}
