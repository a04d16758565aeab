package model_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/internal/agreement"
	"github.com/meshbenchd/meshbench/internal/testenv"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// village is Alice - Near - Far - the rest. Alice and Far run one firmware and the others another,
// so that every hop and every exchange of Alice's is between the two.
func village(one, other string) *pb.Fixture {
	mesh := meshbench.NewMesh("village").Companion("Alice", "Bob").Repeater("Near", "Far").Room("Room").Sensor("Sensor").
		Chain(8, "Alice", "Near", "Far", "Bob").Chain(5, "Room", "Far", "Sensor")
	mesh.Radio = &pb.Radio{FreqMhz: 869.5, BandwidthKhz: 250, SpreadingFactor: 7, CodingRate: 5}
	for _, n := range mesh.Nodes {
		n.Firmware, n.Scope = other, "sco"
		switch n.Role {
		case companion:
			n.Contacts = slices.DeleteFunc([]string{"Alice", "Bob", "Near", "Far", "Room", "Sensor"}, func(name string) bool { return name == n.Name })
		case sensor:
			n.AdminPassword, n.Scope = "secret", ""
		default:
			n.AdminPassword, n.Regions = "secret", []string{"sco"}
		}
		if n.Name == "Alice" || n.Name == "Far" {
			n.Firmware = one
		}
	}
	return mesh.Fixture
}

// app is a client of a companion in a paused session, which it runs while it waits.
type app struct {
	t      *testing.T
	wb     *meshbench.Workbench
	conn   net.Conn
	frames chan []byte
	keys   map[string][]byte
}

func attach(t *testing.T, wb *meshbench.Workbench, node string) *app {
	addr, err := wb.Node(node).Serve(t.Context())
	must(t, err)
	a := &app{t: t, wb: wb, frames: make(chan []byte, 4096), keys: map[string][]byte{}}
	a.conn, err = net.Dial("tcp", addr)
	must(t, err)
	t.Cleanup(func() { a.conn.Close() })
	go func() {
		for header := make([]byte, mc.FrameHeader); ; {
			if _, err := io.ReadFull(a.conn, header); err != nil {
				return
			}
			frame := make([]byte, mc.NewReader(header[1:]).U16())
			if _, err := io.ReadFull(a.conn, frame); err == nil {
				a.frames <- frame
			}
		}
	}()
	all, err := wb.Nodes(t.Context())
	must(t, err)
	for _, n := range all {
		a.keys[n.Name] = fromHex(t, n.PublicKey)
	}
	return a
}

// await returns the next frame with that code, once the mesh has fallen quiet.
func (a *app) await(code mc.Code) (frame []byte) {
	a.t.Helper()
	testenv.Eventually(a.t, code.String(), func() bool {
		for len(a.frames) > 0 {
			if frame = <-a.frames; mc.Code(frame[0]) == code {
				return true
			}
		}
		must(a.t, a.wb.Advance(a.t.Context(), time.Second))
		return false
	})
	must(a.t, a.wb.Advance(a.t.Context(), 5*time.Second))
	return frame
}

func (a *app) call(frame []byte, answer mc.Code) []byte {
	a.t.Helper()
	_, err := a.conn.Write(mc.AppendFrame(nil, frame, true))
	must(a.t, err)
	return a.await(answer)
}

func (a *app) send(to string, t mc.TextType, text string, answer mc.Code) {
	a.t.Helper()
	now := mc.NewReader(a.call(mc.CmdGetDeviceTime.Frame(), mc.RespCurrTime)[1:]).U32()
	a.call((&mc.Outgoing{To: mc.Prefix(a.keys[to]), Text: mc.Text{Timestamp: now, Type: t, Text: text}}).Encode(), answer)
}

func (a *app) expectMessage(code mc.Code, end string) {
	a.t.Helper()
	if frame := a.call(mc.CmdSyncNextMessage.Frame(), code); !bytes.HasSuffix(frame, []byte(end)) {
		a.t.Errorf("the next message is %q, and should end with %q", frame, end)
	}
}

// exchangeEverything has Alice make every kind of exchange with the others.
func exchangeEverything(t *testing.T, wb *meshbench.Workbench) {
	a, b := attach(t, wb, "Alice"), attach(t, wb, "Bob")
	for _, client := range []*app{a, b} {
		client.call(mc.CmdDeviceQuery.Frame([]byte{3}), mc.RespDeviceInfo)
		client.call(mc.CmdSetOtherParams.Frame([]byte{0, 2, 0, 1}), mc.RespOK) // telemetry for all, and spare ACKs
	}
	a.call(mc.CmdSendSelfAdvert.Frame([]byte{1}), mc.RespOK)
	expect(t, "the advert's key", b.await(mc.PushAdvert)[1:], a.keys["Alice"])
	a.call(mc.CmdSendPathDiscoveryReq.Frame([]byte{0}, a.keys["Bob"]), mc.PushPathDiscoveryResponse)
	for _, text := range []string{"by flood", "by path"} {
		a.send("Bob", mc.TextPlain, text, mc.PushSendConfirmed)
		b.expectMessage(mc.RespContactMsgRecvV3, text)
	}
	a.call(mc.CmdSendChannelTxtMsg.Frame([]byte{0, 0}, u32(1), []byte("hello all")), mc.RespOK)
	b.expectMessage(mc.RespChannelMsgRecvV3, "Alice: hello all")
	a.call(mc.CmdSendChannelData.Frame([]byte{0, mc.NoPath, 1, 0}, []byte("data")), mc.RespOK)
	b.expectMessage(mc.RespChannelDataRecv, "data")
	near, far := a.keys["Near"][0], a.keys["Far"][0]
	a.call(mc.CmdSendRawData.Frame([]byte{2, near, far}, []byte("custom")), mc.RespOK)
	expect(t, "raw data", string(b.await(mc.PushRawData)[4:]), "custom")
	a.call(mc.CmdSendTracePath.Frame(u32(7, 0), []byte{0, near, far, near}), mc.PushTraceData)
	expect(t, "who is discovered", a.call(mc.CmdSendControlData.Frame([]byte{0x80, 4}, u32(9)), mc.PushControlData)[10:], a.keys["Near"])
	a.call(mc.CmdSendTelemetryReq.Frame(make([]byte, 3), a.keys["Bob"]), mc.PushTelemetryResponse)

	for _, name := range []string{"Near", "Room", "Sensor"} {
		a.call(mc.CmdSendLogin.Frame(a.keys[name], []byte("secret")), mc.PushLoginSuccess)
		telemetry := a.call(mc.CmdSendTelemetryReq.Frame(make([]byte, 3), a.keys[name]), mc.PushTelemetryResponse)
		expect(t, name+"'s battery", readingsOf(telemetry[8:])[0], "1 voltage_v 4.19")
		list := a.call(mc.CmdSendBinaryReq.Frame(a.keys[name], []byte{byte(mc.RequestAccessList), 0, 0}), mc.PushBinaryResponse)
		expect(t, name+"'s access list", list[6:12], a.keys["Alice"][:6])
		a.send(name, mc.TextCommand, "get name", mc.PushMsgWaiting)
		a.expectMessage(mc.RespContactMsgRecvV3, "> "+name)
	}
	for _, name := range []string{"Near", "Room"} {
		a.call(mc.CmdSendStatusReq.Frame(a.keys[name]), mc.PushStatusResponse)
	}
	if owner := a.call(mc.CmdSendAnonReq.Frame(a.keys["Near"], []byte{2, 0}), mc.PushBinaryResponse); !bytes.Contains(owner, []byte("Near\n")) {
		t.Errorf("the owner is %q", owner)
	}

	b.call(mc.CmdSendLogin.Frame(b.keys["Room"], []byte("secret")), mc.PushLoginSuccess)
	for _, pair := range [][2]*app{{a, b}, {b, a}} {
		for len(pair[1].frames) > 0 {
			<-pair[1].frames
		}
		pair[0].send("Room", mc.TextPlain, "a post", mc.PushSendConfirmed)
		pair[1].await(mc.PushMsgWaiting)
		pair[1].expectMessage(mc.RespContactMsgRecvV3, "a post")
	}
}

func TestEveryExchangeWorksBothWaysInAMixedMesh(t *testing.T) {
	daemon := benchtest.DaemonIn(t, t.TempDir())
	_, err := daemon.Firmware.Import(t.Context(), &pb.FirmwareImportRequest{Path: testenv.Firmware(t)})
	must(t, err)
	for _, kinds := range [][2]string{{"builtin", "native"}, {"native", "builtin"}} {
		t.Run(kinds[0]+" Alice", func(t *testing.T) {
			exchangeEverything(t, benchtest.Open(t, daemon, meshbench.Definition(village(kinds[0], kinds[1])), meshbench.Paused()))
		})
	}
}

func builtinVillage(t *testing.T, options ...meshbench.Option) *meshbench.Workbench {
	return benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), append(options, meshbench.Definition(village("builtin", "builtin")))...)
}

func TestAnIndependentDecoderReadsEveryTypeOfPacketAndVerifiesAdverts(t *testing.T) {
	wb := builtinVillage(t, meshbench.Paused())
	exchangeEverything(t, wb)
	for _, name := range []string{"Near", "Room", "Sensor"} {
		_, err := wb.Node(name).Console().Ask(t.Context(), "advert.zerohop", 0)
		must(t, err)
	}
	must(t, wb.Advance(t.Context(), 5*time.Second))
	recorded, err := wb.Recorder.Packets(t.Context(), &pb.Query{Max: 1000})
	must(t, err)
	var packets []string
	for _, p := range recorded.Packets {
		packets = append(packets, p.Hex)
	}
	out, err := testenv.Node(t, "testdata/decode.mjs", packets...).Output()
	must(t, err)
	var decoded []struct {
		Valid, Signed bool
		Type, Hops    int
		Name, Message string
	}
	must(t, json.Unmarshal(out, &decoded))
	expect(t, "packets decoded", len(decoded), len(packets))
	found := map[string]bool{}
	for i, d := range decoded {
		p, _ := mc.ParsePacket(fromHex(t, packets[i]))
		if !d.Valid || mc.Type(d.Type) != p.Type || d.Hops != p.Path.Hops() || d.Signed != (p.Type == mc.TypeAdvert) {
			t.Errorf("the %v %s is decoded as %+v", p.Type, packets[i], d)
		}
		found[strings.TrimSpace(fmt.Sprint(p.Type, " ", d.Name, d.Message))] = true
	}
	expect(t, "what was decoded", sortedKeys(found), []string{
		"ack", "advert Alice", "advert Near", "advert Room", "advert Sensor", "anon_request", "control", "group_data", "group_text hello all",
		"multipart", "path", "raw_custom", "request", "response", "text", "trace",
	})
}

func TestMeshcoreCLIWorksAgainstBuiltInNodes(t *testing.T) {
	cli := testenv.Tool(t, "meshcore-cli")
	wb := builtinVillage(t, meshbench.Live(), meshbench.Speed(10))
	addr, err := wb.Node("Alice").Serve(t.Context())
	must(t, err)
	host, port, _ := net.SplitHostPort(addr)
	steps := []struct{ command, want string }{
		{"ver", "v1.17.1-builtin"},
		{"contacts", `"adv_name": "Sensor"`},
		{"self_telemetry", `"type": "voltage"`},
		{"login Near secret sleep 1", `"login_success": true`}, // until the paths are settled
		{"req_status Near", `"last_snr": 8`},
		{"req_neighbours Near", `"neighbours_count"`},
		{"req_regions Near", "sco"},
		{"cmd Near board wmt8", "meshbench built-in model"},
		{"msg Bob hello wait_ack", `"trip_time"`},
	}
	args := []string{"-j", "-t", host, "-p", port}
	for _, step := range steps {
		args = append(args, strings.Fields(step.command)...)
	}
	cmd := exec.CommandContext(t.Context(), cli, args...)
	cmd.Env = append(cmd.Environ(), "HOME="+t.TempDir())
	out, err := cmd.CombinedOutput()
	for _, step := range steps {
		if err != nil || !strings.Contains(string(out), step.want) {
			t.Fatalf("%q should print %s; the run ended with %v after:\n%s", step.command, step.want, err, out)
		}
	}
	_, err = wb.Node("Bob").Await(t.Context(), "hello", 5*time.Second)
	must(t, err)
}

var (
	meshFixture = flag.String("mesh", "", "the fixture on which to compare built-in and native meshes")
	meshSeeds   = flag.String("mesh-seeds", "1..20", "the seeds for that")
	meshFor     = flag.Duration("mesh-for", 10*time.Minute, "the simulated time for that")
)

func TestABuiltInMeshIsWithinFivePercentOfANativeOne(t *testing.T) {
	if *meshFixture == "" {
		t.Skip("this takes minutes; ask for it with -mesh fife-strict")
	}
	if !listensFirst.present(t) {
		t.Skipf("these builds %s", listensFirst.lack)
	}
	spec := &pb.SessionSpec{Fixture: *meshFixture}
	if text, err := os.ReadFile(*meshFixture); err == nil {
		spec.Text = string(text)
	}
	agreement.WithinFivePercent(t, workflows.Plan{Spec: spec, For: *meshFor}, *meshSeeds, testenv.Firmware(t))
}

func fromHex(t *testing.T, text string) []byte {
	data, err := hex.DecodeString(text)
	must(t, err)
	return data
}

func TestASleepingSensorWarnsOfAReadingThatTheAPISets(t *testing.T) {
	ctx, wb := t.Context(), builtinVillage(t, meshbench.Paused())
	_, err := wb.Console.Type(ctx, &pb.TypeRequest{Node: "Alice", Command: "login Sensor secret"})
	must(t, err)
	must(t, wb.Advance(ctx, 10*time.Minute))
	_, err = wb.Bench.SetReadings(ctx, &pb.SetReadingsRequest{Node: "Sensor", Readings: &pb.Readings{BatteryMv: new(uint32(3500))}})
	must(t, err)
	_, err = wb.Node("Alice").Await(ctx, "Battery is low", 70*time.Second)
	must(t, err)
}
