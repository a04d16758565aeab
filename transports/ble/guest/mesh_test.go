//go:build bluez && linux

package guest

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	mtwire "github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// serveAlice runs a mesh of Alice and Bob, and serves Alice over BLE.
func serveAlice(t *testing.T, protocol, pairing string) (wb *meshbench.Workbench, name string) {
	mesh := meshbench.NewMesh("pair").Companion("Alice", "Bob").Chain(10, "Alice", "Bob")
	mesh.Protocol = protocol
	wb = benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Definition(mesh.Fixture), meshbench.Live(), meshbench.Speed(5))
	return wb, got(wb.Bench.Serve(t.Context(), &pb.ServeRequest{Kind: pb.EndpointKind_ENDPOINT_KIND_BLE, Pairing: pairing}))(t).Addr
}

// meshctl runs the command against the session's daemon, and checks what it prints.
func meshctl(t *testing.T, wb *meshbench.Workbench, want string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "meshctl", args...)
	cmd.Env = append(os.Environ(), "MESHBENCH_ADDR="+wb.Addr())
	if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(want).Match(out) {
		t.Fatalf("meshctl %s: %v, want %s in\n%s", strings.Join(args, " "), err, want, out)
	}
}

func TestACentralFindsPairsWithAndTalksToAMeshCoreNodeUntilItIsDropped(t *testing.T) {
	const toNode, fromNode = "6e400002", "6e400003"
	c, ctx := setUp(t), t.Context()
	wb, name := serveAlice(t, "meshcore", "just_works")
	capture := filepath.Join(t.TempDir(), "phone.btsnoop")
	meshctl(t, wb, "capturing", "ble", "capture", "start", capture)
	meshctl(t, wb, `00:AA:01:00:00:00 +MSIM-Alice`, "ble", "scan", "--for", "1m", "MSIM-Alice")
	meshctl(t, wb, "connected paired", "ble", "pair", name)

	id := got(wb.Host.BleSubscribe(ctx, &pb.BleSubscribeRequest{Device: name, Characteristic: fromNode}))(t).Subscription
	next := func(count int) [][]byte {
		return notifications(t, func(ctx context.Context, req *pb.BleNotificationsRequest) (*pb.BleNotificationsResponse, error) {
			return wb.Host.BleNotifications(ctx, req)
		}, id, count)
	}
	write := func(frame []byte) {
		got(wb.Host.BleWrite(ctx, &pb.BleWriteRequest{Device: name, Characteristic: toNode, Hex: hex.EncodeToString(frame)}))(t)
	}
	write(wire.CmdSendChannelTxtMsg.Frame([]byte{0, 0, 1, 2, 3, 4}, []byte("from the phone")))
	got(wb.Node("Bob").Await(ctx, "from the phone", 5*time.Minute))(t)
	must(t, wb.Node("Bob").Post(ctx, "", "to the phone"))
	got(wb.Node("Alice").Await(ctx, "to the phone", 5*time.Minute))(t)
	write(wire.CmdSyncNextMessage.Frame())
	for !bytes.HasSuffix(bytes.Join(next(1), nil), []byte("Bob: to the phone")) {
		t.Log("passed over a reply or a push")
	}

	frame := func(i int) []byte { return fmt.Appendf([]byte{0x7E}, "%0175d", i) }
	inject := func(count int) {
		var stream []byte
		for i := range count {
			stream = wire.AppendFrame(stream, frame(i), false)
		}
		got(wb.Bench.Fault(ctx, &pb.Fault{Kind: &pb.Fault_Inject{Inject: &pb.InjectFault{Data: stream}}}))(t)
	}
	inject(200)
	for i, value := range next(200) {
		if !bytes.Equal(value, frame(i)) {
			t.Fatalf("frame %d of the burst is %q", i, value)
		}
	}
	got(wb.Call(ctx, "bench.fault", map[string]any{"kind": "mtu"}))(t)
	inject(1)
	if value, endpoint := next(1)[0], got(wb.Node("Alice").State(ctx))(t).Endpoint; len(value) != 20 || endpoint.CutFrames != 1 || !endpoint.Attached {
		t.Errorf("at MTU 23, %d bytes came through %v", len(value), endpoint)
	}
	meshctl(t, wb, "is cut to 20 at MTU 23", "call", "recorder.events")

	got(wb.Bench.SetReadings(ctx, &pb.SetReadingsRequest{Node: "Alice", Readings: &pb.Readings{BatteryMv: new(uint32(3900))}}))(t)
	meshctl(t, wb, "^75%", "ble", "battery", name)
	meshctl(t, wb, "^4b\n", "ble", "read", name, "2a19")
	meshctl(t, wb, "6e400002-\\S+ +write", "ble", "services", name)
	meshctl(t, wb, "^$", "ble", "write", name, toNode, "05")
	if reply := next(1)[0]; wire.Code(reply[0]) != wire.RespCurrTime {
		t.Errorf("the reply is %x", reply)
	}
	// The level keeps changing, since nothing tells when the command has subscribed.
	draining, stop := context.WithCancel(ctx)
	go func() {
		for mv := uint32(3900); draining.Err() == nil; mv -= 12 {
			_, _ = wb.Bench.SetReadings(draining, &pb.SetReadingsRequest{Node: "Alice", Readings: &pb.Readings{BatteryMv: new(3000 + mv%900)}})
			<-time.After(300 * time.Millisecond)
		}
	}()
	meshctl(t, wb, `\n\{"hex":"[0-9a-f]{2}"\}\n$`, "ble", "subscribe", "--json", "--count", "1", "--for", "1m", name, "2a19")
	stop()
	meshctl(t, wb, "paired trusted", "ble", "trust", name)
	meshctl(t, wb, `hci1 .* phone +on`, "ble", "adapter", "--alias", "phone", phone)
	meshctl(t, wb, "PASS +bluetooth +hci0", "doctor")

	must(t, wb.Node("Alice").Drop(ctx))
	eventually(t, "the phone to lose the device", func() bool { return !connected(t, c) })
	if heard := got(c.BleScan(ctx, &pb.BleScanRequest{Adapter: phone, Duration: durationpb.New(time.Second)}))(t).Devices; len(heard) > 0 {
		t.Errorf("after the drop, the phone still hears %v", heard)
	}
	meshctl(t, wb, `hci0 +\S+ +BlueZ [\d.]+ +on\n`, "ble", "adapters")
	meshctl(t, wb, `(?s)00:AA:01:00:00:00.*at MTU 517.*att_write_request.*smp_pairing_request`, "ble", "capture", "stop")
	meshctl(t, wb, `\n1 +\S+ +hci1 +out `, "ble", "capture", "read", "--adapter", phone, "--max", "1", capture)
}

func TestPyPIMeshcoreOverBleakSendsAMessageAndGetsItsAck(t *testing.T) {
	setUp(t)
	wb, name := serveAlice(t, "meshcore", "off")
	if out, err := testenv.Python(t, "testdata/phone.py", phone, name).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	got(wb.Node("Bob").Await(t.Context(), "over bleak", time.Minute))(t)
}

func TestCheckPassesOnAMeshtasticNodeWithoutPairing(t *testing.T) {
	setUp(t)
	wb, name := serveAlice(t, "meshtastic", "off")
	if !regexp.MustCompile(`^MSIM-Alice_[0-9a-f]{4}$`).MatchString(name) {
		t.Errorf("the Android app would not list %q", name)
	}
	junit := filepath.Join(t.TempDir(), "ble.xml")
	meshctl(t, wb, `(?s)^(PASS[^\n]*\n){5}SKIP +link +pair[^\n]*\n(PASS[^\n]*\n){9}$`, "ble", "check", "--junit", junit)
	if report := string(got(os.ReadFile(junit))(t)); !strings.Contains(report, "gatt: write and notify") {
		t.Errorf("the report is\n%s", report)
	}
}

func TestAMeshtasticNodePairsByPasskeyAndItsHandshakeComesThroughTheMailbox(t *testing.T) {
	c, ctx := setUp(t), t.Context()
	wb, name := serveAlice(t, "meshtastic", "")
	meshctl(t, wb, "connected paired", "ble", "pair", name)
	shown := got(wb.Recorder.Events(ctx, &pb.Query{Node: "Alice", Contains: "type the passkey"}))(t)
	if len(shown.GetEvents()) == 0 {
		t.Error("it paired without a passkey")
	}

	ask := mtwire.Marshal(&mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: 7}})
	got(c.BleWrite(ctx, &pb.BleWriteRequest{Device: name, Characteristic: "f75c76d2", Hex: hex.EncodeToString(ask)}))(t)
	var m mt.FromRadio
	for end := time.Now().Add(time.Minute); m.GetConfigCompleteId() != 7; {
		value := got(c.BleRead(ctx, &pb.BleReadRequest{Device: name, Characteristic: "2c55e69e"}))(t)
		if must(t, proto.Unmarshal(got(hex.DecodeString(value.Hex))(t), &m)); time.Now().After(end) {
			t.Fatal("the handshake did not end")
		}
	}
	got(wb.Node("Alice").Serve(ctx))(t)
	eventually(t, "serving over TCP to end the BLE link", func() bool { return !connected(t, c) })
}
