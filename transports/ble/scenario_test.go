//go:build linux

package ble_test

import (
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/driver"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestTheScenarioSmallMTUCutsAMessageShortAtThePhone(t *testing.T) {
	f := newFake(t)
	seed := meshbench.Spec(&pb.SessionSpec{Seed: testenv.Seed(t)})
	wb := benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), seed, meshbench.Fixture("small-mtu"), meshbench.Speed(20))
	_, err := wb.Bench.Serve(t.Context(), &pb.ServeRequest{Kind: pb.EndpointKind_ENDPOINT_KIND_BLE})
	must(t, err)
	toNode := driver.Protocol.Framing(pb.Role_ROLE_COMPANION).(nodes.Bluetooth).GATT().ToNode
	ask := func(command []byte, answer wire.Code) []byte {
		f.write(toNode, command, from(phone, 517, 0))
		for giveUp := time.After(time.Minute); ; {
			select {
			case value := <-f.notified:
				if wire.Code(value[0]) == answer {
					return value
				}
			case <-giveUp:
				t.Fatalf("no %v came", answer)
			}
		}
	}
	ask(wire.CmdGetDeviceTime.Frame(), wire.PushMsgWaiting)
	frame := ask(wire.CmdSyncNextMessage.Frame(), wire.RespContactMsgRecv)
	if got, _ := wire.ParseIncoming(frame); len(frame) != 20 || got.Text.Text != "this me" {
		t.Errorf("the phone got %q", frame)
	}
	must(t, wb.Assert(t.Context()))
}
