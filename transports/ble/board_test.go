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

func TestAPhoneReachesABoardsUSBCompanion(t *testing.T) {
	image := testenv.Image(t, "RAK_4631_companion_radio_usb-*")
	f := newFake(t)
	wb := benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Fixture("pair"), meshbench.Firmware(image))
	_, err := wb.Bench.Serve(t.Context(), &pb.ServeRequest{Node: "Alice", Kind: pb.EndpointKind_ENDPOINT_KIND_BLE})
	must(t, err)
	toNode := driver.Protocol.Framing(pb.Role_ROLE_COMPANION).(nodes.Bluetooth).GATT().ToNode
	f.write(toNode, wire.CmdAppStart.Frame(make([]byte, 7)), from(phone, 517, 0))
	select {
	case value := <-f.notified:
		if self, _ := wire.ParseSelfInfo(value); self.Name != "Alice" {
			t.Errorf("the phone got %q", value)
		}
	case <-time.After(time.Minute):
		t.Fatal("the phone got no answer")
	}
}
