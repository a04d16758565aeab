package driver_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/cot"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func (r *radio) loader() nodes.Loader { return r.Driver.(nodes.Loader) }

func (r *radio) play(req *pb.PlayRequest) {
	r.Helper()
	if err := r.loader().Play(req, func(bool) {}); err != nil {
		r.Fatal(err)
	}
}

// fed returns the packets that the app has had from other nodes.
func (r *radio) fed() (packets []*mt.MeshPacket) {
	for _, m := range r.frames {
		if p := m.GetPacket(); p != nil && p.From != r.num {
			packets = append(packets, p)
		}
	}
	return packets
}

func alone(t testing.TB) *radio { return start(t, "", client("A")).named("A") }

func TestFiveThousandMadeUpNodesJoinTheHandshakeAndAnswerTheApp(t *testing.T) {
	_, alice, _ := pair(t)
	wantError(t, alice.loader().Populate(&pb.PopulateRequest{Nodes: 5001}), "limit is 5000")
	want(t, "error", alice.loader().Populate(&pb.PopulateRequest{Nodes: 5000}), nil)
	nums := map[uint32]bool{}
	var last *mt.NodeInfo
	for _, m := range alice.connect().frames {
		if m.GetNodeInfo() != nil {
			last, nums[m.GetNodeInfo().Num] = m.GetNodeInfo(), true
		}
	}
	want(t, "nodes listed and announced", [2]int{len(nums), int(alice.frames[0].GetMyInfo().NodedbCount)}, [2]int{5002, 5002})
	want(t, "frames of a handshake without nodes", len(alice.handshake(wire.OnlyConfig)), 42)

	id := alice.post(last.Num, text("hello"))
	ack := alice.packets(mt.Port_PORT_ROUTING)[0]
	want(t, "ACK", [2]uint32{ack.From, ack.GetDecoded().RequestId}, [2]uint32{last.Num, id})
	alice.post(last.Num, &mt.Data{Portnum: mt.Port_PORT_TRACEROUTE, WantResponse: true})
	route := wire.Payload[mt.RouteDiscovery](alice.packets(mt.Port_PORT_TRACEROUTE)[0].GetDecoded(), mt.Port_PORT_TRACEROUTE)
	want(t, "relays and SNRs", [2]int{len(route.Route), len(route.SnrBack) - 1}, [2]int{int(last.GetHopsAway()), int(last.GetHopsAway())})
	alice.run(time.Minute)
	want(t, "texts on air", alice.senders("text"), "")
}

func TestEachKindOfPacketIsInjectedUnderTheIdThatIsReturned(t *testing.T) {
	b, alice, _ := pair(t)
	alice.connect()
	for request, decoded := range map[string]string{
		`"kind":"text","text":"hi","from":"B","direct":true,"hops":2`:              "from=B to=A hop_limit=1 pki_encrypted=true hi",
		`"kind":"reaction","reply_to":7`:                                           "type=reaction reply_id=7 👍",
		`"kind":"node_info","from":"Zoë","short_name":"Z"`:                         "node_info.short_name=Z Zoë",
		`"kind":"position","from":"!00000abc","lat":-1.5,"lon":2`:                  "from=!00000abc position.latitude_i=-15000000",
		`"kind":"waypoint","lat":1,"lon":2,"name":"Camp","id":4,"expires_in":"1h"`: "waypoint.id=4 waypoint.expire=2103843600 Camp",
		`"kind":"telemetry","readings":{"battery_mv":4200}`:                        "telemetry.device_metrics.battery_level=100",
		`"kind":"traceroute","via":["!00000001","!00000002"],"reply_to":9`:         "request_id=9 traceroute.route_back=2 hop_limit=1",
		`"kind":"raw","port":256,"data":"c0ffee"`:                                  "portnum=256 payload=c0ffee",
		`"kind":"raw","data":"120a0d010000003505000000"`:                           "from=!00000001 id=5",
	} {
		req := &pb.InjectRequest{}
		want(t, request, codec.Unmarshal([]byte("{"+request+"}"), req), nil)
		reply, err := alice.loader().Inject(req)
		if err != nil {
			t.Fatalf("%s: %v", request, err)
		}
		last := alice.frames[len(alice.frames)-1]
		want(t, "ids", fmt.Sprint(reply.Ids), fmt.Sprint([]uint32{last.GetPacket().Id}))
		info := b.decoder.Frame("A", wire.Frame(last), false)
		words := []string{info.Text}
		for _, field := range info.Fields {
			words = append(words, strings.Fields(field.Name+"="+field.Value)...)
		}
		for word := range strings.FieldsSeq(decoded) {
			want(t, fmt.Sprint(word, " in ", words), slices.Contains(words, word), true)
		}
	}
	want(t, "packets on air, and messages counted", len(b.air)+len(alice.received), 0)
}

func TestAnInjectedPacketWaitsForTheAppUntilTheQueueIsFull(t *testing.T) {
	alice := alone(t)
	req := &pb.InjectRequest{Kind: &pb.InjectRequest_Position_{}}
	for range wire.DefaultBacklog {
		reply, _ := alice.loader().Inject(req)
		want(t, "queued", reply.GetQueued(), true)
	}
	_, err := alice.loader().Inject(req)
	wantError(t, err, "queue is full")
	want(t, "packets", len(alice.connect().fed()), wire.DefaultBacklog)
}

func TestAStreamHoldsAnyRateOrDurationInSimulatedTime(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		alice, rate := alone(t), rapid.Float64Range(0.5, 5000).Draw(rt, "rate")
		req := &pb.PlayRequest{Nodes: 3, Packets: 50, Loop: true, Rate: rate}
		if rapid.Bool().Draw(rt, "by duration") {
			req.Rate, req.Duration = 0, durationpb.New(time.Duration(50/rate*float64(time.Second)))
		}
		alice.play(req)
		early := len(alice.connect().fed()) // the wait for real firmware's handshake takes time
		alice.run(time.Duration(600 / rate * float64(time.Second)))
		got, state := len(alice.fed())-early, alice.loader().LoadState()
		if math.Abs(float64(got)/600-1) > 0.01 || math.Abs(state.AchievedRate/rate-1) > 0.01 {
			rt.Fatalf("%d of 600 packets; %v", got, state)
		}
	})
}

func TestALoopWaitsForTheAppAcrossReconnectsAndRestartsAndNeverRepeatsAnId(t *testing.T) {
	alice := alone(t)
	alice.play(&pb.PlayRequest{Nodes: 5, Packets: 300, Rate: 100, Loop: true})
	for _, leave := range []func(){alice.Detach, alice.restart, func() { alice.handshake(wire.OnlyNodes); alice.loader().StopLoad() }} {
		alice.run(time.Minute)
		alice.connect().run(2500 * time.Millisecond)
		leave()
	}
	alice.run(time.Minute)
	ids, answered := map[uint32]bool{}, 0
	for _, p := range alice.fed() {
		if ids[p.Id] = true; ids[p.GetDecoded().GetReplyId()] {
			answered++
		}
	}
	state := alice.loader().LoadState()
	want(t, "ids, sent, passes, rate, playing", fmt.Sprint(len(ids), state.PacketsSent, state.Passes, state.AchievedRate, state.Playing), "750 750 2 100 false")
	want(t, "reactions find their messages in every pass", answered >= 10, true)
}

func TestEachKindOfGeneratedTrafficCanBeTurnedOff(t *testing.T) {
	all := []string{"encrypted", "node_info", "position", "reaction", "telemetry", "text", "traceroute", "waypoint"}
	for _, off := range all {
		alice := alone(t).connect()
		kind, _ := codec.ParseWord[pb.TrafficKind](off)
		alice.play(&pb.PlayRequest{Nodes: 20, Packets: 800, Rate: 1000, Without: []pb.TrafficKind{kind}})
		alice.run(time.Second)
		var seen []string
		for _, p := range alice.fed() {
			seen = append(seen, alice.decoder.Frame("A", wire.Frame(wire.ToApp(p)), false).Fields[0].Value)
		}
		slices.Sort(seen)
		want(t, "kinds", fmt.Sprint(slices.Compact(seen)), fmt.Sprint(slices.DeleteFunc(slices.Clone(all), func(k string) bool { return k == off })))
	}
}

func TestRecordedFramesKeepTheirGapsAtAnySpeedAndAreReaddressed(t *testing.T) {
	const recorder, friend = 10, 20
	req := &pb.PlayRequest{Speed: 10}
	for i, m := range []*mt.FromRadio{
		{Frame: &mt.FromRadio_MyInfo{MyInfo: &mt.MyNodeInfo{MyNodeNum: recorder}}},
		{Frame: &mt.FromRadio_NodeInfo{NodeInfo: &mt.NodeInfo{Num: recorder}}},
		{Frame: &mt.FromRadio_NodeInfo{NodeInfo: &mt.NodeInfo{Num: friend}}},
		wire.ToApp(wire.Decoded(friend, recorder, 1, text("first"))),
		wire.ToApp(wire.Decoded(friend, recorder, 2, wire.Verdict(9, 0))),
		wire.ToApp(wire.Decoded(recorder, wire.Broadcast, 3, wire.BatteryData(0, nil))),
		wire.ToApp(wire.Decoded(friend, wire.Broadcast, 4, text("second"))),
		wire.ToApp(wire.Decoded(friend, wire.Broadcast, 5, text("third"))),
	} {
		req.Frames = append(req.Frames, &pb.PlayRequest_Frame{At: durationpb.New(time.Duration(i) * 10 * time.Second), Data: wire.Frame(m)})
	}
	alice := alone(t)
	alice.play(req)
	alice.connect().run(time.Minute)
	var got []string
	for _, p := range alice.fed() {
		got = append(got, fmt.Sprint(string(p.GetDecoded().Payload), " ", p.To == alice.num, int64(p.RxTime)-epoch.Unix()))
	}
	want(t, "packets", strings.Join(got, ", "), "first true 2, second false 5, third false 6")
	want(t, "nodes", alice.loader().LoadState().Nodes, 1)
}

func TestAStreamThatCannotBePlayedIsRefusedAndTheOldOneGoesOn(t *testing.T) {
	alice := alone(t)
	alice.play(&pb.PlayRequest{Nodes: 2})
	for request, part := range map[string]string{
		`{"preset":"party"}`:            "conference-stress, town",
		`{"rate":1,"speed":2}`:          "one of rate",
		`{"rate":-1}`:                   "more than 0",
		`{"rate":1e6}`:                  "limit is 100000",
		`{"rate":1e-12}`:                "more than a year",
		`{"packets":200001}`:            "at most 200000",
		`{"frames":[{"data":"00"}]}`:    "no Meshtastic packets",
		`{"frames":[{}],"packets":100}`: "not for a recording",
	} {
		req := &pb.PlayRequest{}
		want(t, request, codec.Unmarshal([]byte(request), req), nil)
		wantError(t, alice.loader().Play(req, func(bool) {}), part)
	}
	want(t, "packets in the old stream", alice.loader().LoadState().PacketsTotal, 24)
}

func TestASquadReachesTheAppAndABridgeAndAnEventCrossesTheAirToAnotherBridge(t *testing.T) {
	for format, port := range map[pb.TakFormat]mt.Port{pb.TakFormat_TAK_FORMAT_V1: mt.Port_PORT_ATAK, pb.TakFormat_TAK_FORMAT_V2: mt.Port_PORT_ATAK_V2} {
		b, alice, bob := line(t)
		events := map[*radio][]*cot.Event{}
		for _, r := range []*radio{alice, bob} {
			want(t, "error", r.loader().Bridge(&pb.BridgeRequest{Format: format}, func(_ string, xml []byte) {
				e, _ := cot.Parse(xml)
				events[r] = append(events[r], e)
			}), nil)
		}
		want(t, "error", alice.connect().loader().Squad(&pb.SquadRequest{Members: 2, Format: format, Team: "red"}), nil)
		chat := &cot.Event{Type: cot.Chat, UID: "ME", Callsign: "Me", Text: "over"}
		alice.loader().SendCot(chat.XML(epoch), func(_ *pb.InjectResponse, err error) { want(t, "error", err, nil) })
		b.run(50 * time.Second)

		want(t, "packets for the app, and events", [2]int{len(alice.packets(port)), len(events[alice])}, [2]int{5, 5})
		first, chatter, later := events[alice][0], events[alice][2], events[alice][3]
		want(t, "the squad", fmt.Sprintln(first.Callsign, first.Team, first.Role, later.UID == first.UID, later.Lat != first.Lat, chatter.Text), "ALPHA-1 Red Team Lead true true Radio check\n")
		want(t, "at the far bridge", fmt.Sprintln(len(events[bob]), events[bob][0].Callsign, events[bob][0].Text), "1 Me over\n")
	}
}
