package probe

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// errUnanswered is in the error of a probe that the firmware lived through, and did not play along with.
var errUnanswered = errors.New("could not be probed")

// subject is one node of a build, on a Rig with blank flash. After its first error it does nothing more.
type subject struct {
	rig  *engine.Rig
	role pb.Role
	err  error
	// onBoard says that it is an image on an emulated board, and no native build.
	onBoard bool
}

// target is the build under test.
type target struct {
	path string
	role pb.Role
}

const (
	step      = 10 * time.Millisecond
	replyTime = 50 * time.Millisecond
)

// with runs an experiment on a new node, which has the same identity whatever its seed.
func (t target) with(seed uint64, experiment func(s *subject)) error {
	dir, err := os.MkdirTemp("", "meshbench-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	id, flash := wire.IdentityFromSeed([32]byte{1}), nodes.Disk(dir)
	if err := flash.Write(wire.IdentityFile, id.File()); err != nil {
		return err
	}
	spec := &nodes.Spec{Node: &pb.Node{Name: "probe", Role: t.role}, Seed: seed, Flash: flash}
	rig, err := engine.Boot(native.New(native.Config{Path: t.path, Spec: spec, Lockstep: step}))
	if err != nil {
		return err
	}
	defer rig.Halt()
	rig.Instant = true
	s := &subject{rig: rig, role: t.role}
	experiment(s)
	return s.err
}

func (s *subject) companion() bool { return s.role == pb.Role_ROLE_COMPANION }

func (s *subject) giveUp(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%w: %s", errUnanswered, fmt.Sprintf(format, args...))
	}
}

// ended reports whether the process has ended or hung, and takes that for a finding and not an error.
func (s *subject) ended() bool {
	if s.err == nil || errors.Is(s.err, errUnanswered) {
		return false
	}
	s.err = nil
	return true
}

func (s *subject) runUntil(limit time.Duration, done func() bool) (ok bool) {
	if s.err == nil {
		ok, s.err = s.rig.RunUntil(limit, done)
	}
	return ok
}

func (s *subject) run(d time.Duration) { s.runUntil(d, func() bool { return false }) }

// idle is run in one tick, for a time in which the node has nothing to send.
func (s *subject) idle(d time.Duration) { s.unlessFailed(func() { s.err = s.rig.Idle(d) }) }

func (s *subject) restart() {
	if s.err == nil {
		s.err = s.rig.Cycle()
	}
}

func (s *subject) write(data []byte) {
	if s.err == nil {
		s.rig.Output = nil
		s.rig.Write(data)
	}
}

// try types a console line, and returns the reply if there is one.
func (s *subject) try(line string) (reply string, ok bool) {
	s.write([]byte(line + "\r"))
	ok = s.runUntil(replyTime, func() bool {
		_, after, found := bytes.Cut(s.rig.Output, []byte("  -> "))
		first, _, whole := bytes.Cut(after, []byte("\n"))
		reply = strings.TrimPrefix(strings.TrimSpace(string(first)), "> ")
		return found && whole
	})
	return reply, ok
}

// ask types a console line that must be answered.
func (s *subject) ask(line string) string {
	reply, ok := s.try(line)
	if !ok {
		s.giveUp("it does not answer `%s`", line)
	}
	return reply
}

// figure returns a number from the reply to one of the `stats-` commands.
func (s *subject) figure(line, name string) float64 {
	var figures map[string]any
	_ = json.Unmarshal([]byte(s.ask(line)), &figures)
	value, ok := figures[name].(float64)
	if !ok {
		s.giveUp("its reply to `%s` has no %s", line, name)
	}
	return value
}

// frames returns the payloads with a code that a companion has printed since the last input.
func (s *subject) frames(code wire.Code) (found [][]byte) {
	new(wire.Splitter).Write(s.rig.Output, func(token []byte) {
		if p, ok := wire.Unframe(token, false); ok && wire.Code(p[0]) == code {
			found = append(found, bytes.Clone(p))
		}
	})
	return found
}

// command sends a companion a frame, and returns the reply, which must have that code.
func (s *subject) command(payload []byte, reply wire.Code) []byte {
	s.write(wire.AppendFrame(nil, payload, true))
	if !s.runUntil(replyTime, func() bool { return len(s.frames(reply)) > 0 }) {
		s.giveUp("it does not answer %v with %v", wire.Command(payload[0]), reply)
		return nil
	}
	return s.frames(reply)[0]
}

// flood returns the n-th of a series of short floods.
func flood(n uint32) *engine.Packet {
	payload := binary.LittleEndian.AppendUint32(nil, n)
	return wire.Packet{Route: wire.RouteFlood, Type: wire.TypeAck, Payload: payload}.OnAir()
}

// needsAirtime reports whether the chip takes a packet only after listening for its airtime.
func (s *subject) needsAirtime() bool {
	return s.err == nil && !s.onBoard && native.Chip(s.rig.Node()).Features.Has(bridge.TakesDamaged)
}

// hear gives the node a flood.
func (s *subject) hear(n uint32) { s.receive(flood(n)) }

const heardAt = -70

// lastSignal returns the RSSI and SNR that the firmware gives for the packet that it has just heard.
func (s *subject) lastSignal() (rssi, snr float64) {
	if !s.companion() {
		return s.figure("stats-radio", "last_rssi"), s.figure("stats-radio", "last_snr")
	}
	logged := s.frames(wire.PushLogRXData)
	if len(logged) == 0 || len(logged[0]) < 3 {
		s.giveUp("it does not tell its app of a packet")
		return 0, 0
	}
	return float64(int8(logged[0][2])), float64(int8(logged[0][1])) / 4
}

func (s *subject) detect() { s.unlessFailed(func() { s.rig.Node().Detect(s.rig.Now()) }) }
func (s *subject) lose()   { s.unlessFailed(func() { s.rig.Node().Lose(s.rig.Now(), flood(0)) }) }

func (s *subject) unlessFailed(event func()) {
	if s.err == nil {
		event()
	}
}

func (s *subject) advert() {
	if s.companion() {
		s.command(wire.CmdSendSelfAdvert.Frame([]byte{1}), wire.RespOK)
	} else {
		s.ask("advert")
	}
}

// sends runs the node until it has sent a packet that no one has taken, and takes it.
func (s *subject) sends(within time.Duration) (sent engine.Transmitted, ok bool) {
	if ok = s.runUntil(within, func() bool { return len(s.rig.Transmitted) > 0 }); ok {
		sent, s.rig.Transmitted = s.rig.Transmitted[0], s.rig.Transmitted[1:]
	}
	return sent, ok
}

func (s *subject) mustSend(what string) engine.Transmitted {
	sent, ok := s.sends(10 * time.Second)
	if !ok {
		s.giveUp("it does not send %s", what)
	}
	return sent
}

// addContact gives a companion the n-th of a series of peers.
func (s *subject) addContact(n byte) wire.PublicKey {
	contact := wire.Contact{
		Key: wire.IdentityFromSeed([32]byte{2, n}).Public, Type: wire.NodeRepeater,
		PathLen: wire.NoPath, Name: "peer", LastAdvert: 1, Modified: 1,
	}
	s.command(contact.Encode(byte(wire.CmdAddUpdateContact)), wire.RespOK)
	return contact.Key
}
