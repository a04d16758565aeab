package apps

import (
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func (w town) fault(fields string) {
	w.t.Helper()
	f := &pb.Fault{}
	check(w.t, codec.Unmarshal([]byte("{"+fields+"}"), f))
	must(w.Bench.Fault(w.t.Context(), f))
}

func (w town) console(node, line string) string {
	return must(w.Console.Type(w.t.Context(), &pb.TypeRequest{Node: node, Command: line})).GetReply()
}

func TestFaultsOnANodeShowInItsAppsHandshake(t *testing.T) {
	t.Parallel()
	w := quietTown(t, meshbench.Paused())
	addr := w.serve("Alice", overTCP)
	for _, fields := range []string{
		`"kind":"clock_offset","offset":"240h"`, `"kind":"full_contacts"`, `"kind":"contact_flood","count":5`, `"kind":"backlog","count":7`,
	} {
		w.fault(fields)
		check(t, w.Advance(t.Context(), time.Minute))
	}
	a := dial(t, addr)
	frames := a.handshake(1)
	if ahead := time.Until(time.Unix(int64(frames[2].GetNodeInfo().GetLastHeard()), 0)); frames[0].GetMyInfo().GetNodedbCount() != 100 || ahead < 239*time.Hour {
		t.Errorf("got %v and a clock %v ahead", frames[0], ahead)
	}
	for range 7 {
		a.until(func(m *mt.FromRadio) bool { return m.GetPacket().GetDecoded().GetPortnum() == mt.Port_PORT_TEXT })
	}

	w.fault(`"kind":"wipe_flash"`)
	if name := dial(t, addr).handshake(1)[2].GetNodeInfo().GetUser().GetLongName(); !strings.HasPrefix(name, "Meshtastic ") {
		t.Errorf("a wiped node is called %q", name)
	}
}

func TestAnAppIsToldWhyItsDirectMessageFailed(t *testing.T) {
	t.Parallel()
	for want, cause := range map[mt.Reason]func(town){
		mt.Reason_REASON_PKI_SEND_FAIL_PUBLIC_KEY: func(w town) { w.console("Alice", "forget Carol") },
		mt.Reason_REASON_PKI_UNKNOWN_PUBKEY:       func(w town) { w.console("Carol", "forget Alice") },
		mt.Reason_REASON_NO_CHANNEL:               func(w town) { w.console("Carol", "newkey") },
		mt.Reason_REASON_MAX_RETRANSMIT:           func(w town) { w.fault(`"kind":"lose_packets","types":["ack"]`) },
	} {
		t.Run(codec.Word(want), func(t *testing.T) {
			w := quietTown(t, meshbench.Speed(500))
			a := dial(t, w.serve("Alice", overTCP))
			a.handshake(1)
			// The router's relay would count as an ACK, or could collide with the NAK, which is sent only once.
			w.fault(`"kind":"cut_link","node":"Alice","to":"Church Tower"`)
			cause(w)
			p := wire.Decoded(0, wire.NodeNum(w.Started().GetSeed(), "Carol"), 1, &mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: []byte("hello")})
			p.WantAck = true
			a.send(wire.ToNode(p))
			var got mt.Reason
			a.until(func(m *mt.FromRadio) bool {
				got = wire.Payload[mt.Routing](m.GetPacket().GetDecoded(), mt.Port_PORT_ROUTING).GetErrorReason()
				return got != mt.Reason_REASON_NONE
			})
			if got != want {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
