package nativetest

import (
	"bytes"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// imitation gives a built-in node the ways of a native build.
type imitation struct {
	engine.Node
	StandIn
	port engine.Port
	last *engine.Packet
	// muted drops the reply to a command of the imitation's own.
	muted bool
}

func (m *imitation) Boot(port engine.Port) error {
	m.port = port
	err := m.Node.Boot(imitationPort{port, m})
	if err == nil && m.Quirks.ForgetsRadio && m.Role == pb.Role_ROLE_COMPANION {
		m.muted = true
		reset := meshcore.CmdSetRadioParams.Frame(meshcore.ParamsOf(meshcore.DefaultRadio).Append(nil))
		m.Node.Write(0, meshcore.AppendFrame(nil, reset, true))
	}
	return err
}

func (m *imitation) Write(now time.Duration, data []byte) {
	switch line := string(data); {
	case line == "reboot\r":
		m.port.Print([]byte(line + "\n"))
	case line == "ver\r" && m.Version != "" && m.Role != pb.Role_ROLE_COMPANION:
		m.port.Print([]byte(line + "\n  -> " + m.Version + "\r\n"))
	case m.BrokenMin && strings.HasPrefix(line, "neighbor.remove "):
		m.Node.Write(now, []byte("neighbor.remove x\r"))
	case m.BrokenMin && len(data) > meshcore.FrameHeader && meshcore.Command(data[meshcore.FrameHeader]) == meshcore.CmdSetAutoAddConfig:
		m.Node.Write(now, meshcore.AppendFrame(nil, meshcore.CmdSetAutoAddConfig.Frame([]byte{0, 0}), true))
	default:
		m.Node.Write(now, data)
	}
}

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

func (p imitationPort) Active() bool { return !p.Quirks.NeverBusy && p.Port.Active() }

func (p imitationPort) Print(data []byte) {
	payload, _ := meshcore.Unframe(data, false)
	switch {
	case p.muted && len(payload) > 0:
		p.muted = false
	case p.Quirks.NoContacts && bytes.HasPrefix(payload, meshcore.RespContact.Frame()):
	default:
		p.Port.Print(data)
	}
}
