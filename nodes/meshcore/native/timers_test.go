//go:build unix

package native_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// A room pushes a post some seconds after it came, and tries again while there is no ACK. No input foretells either.
func TestARoomsPushesRetriesAndAdvertsGoOutAndDoNotTimeOut(t *testing.T) {
	eachDirectory(t, func(t *testing.T, firmware string) {
		daemon := benchtest.DaemonIn(t, t.TempDir())
		for idle, radio := range map[time.Duration]*pb.Radio{
			time.Hour:   {FreqMhz: 869.5, BandwidthKhz: 62.5, SpreadingFactor: 8, CodingRate: 8},
			time.Minute: {FreqMhz: 869.5, BandwidthKhz: 250, SpreadingFactor: 7, CodingRate: 5},
		} {
			mesh := meshbench.NewMesh("club").Companion("Alice", "Bob").Room("Room").Chain(8, "Alice", "Room", "Bob")
			mesh.Radio = radio
			for _, n := range mesh.Nodes {
				if n.GetRole() == pb.Role_ROLE_ROOM {
					n.AdminPassword = "secret"
				}
			}
			useRoom(t, benchtest.Open(t, daemon, meshbench.Definition(mesh.Fixture), meshbench.Firmware(firmware), meshbench.Paused()), idle)
		}
	})
}

func useRoom(t *testing.T, wb *meshbench.Workbench, idle time.Duration) {
	ctx, bob := t.Context(), wb.Node("Bob")
	run := func(node, line string) string {
		reply, err := wb.Console.Type(ctx, &pb.TypeRequest{Node: node, Command: line})
		must(t, err)
		must(t, wb.Advance(ctx, 4321*time.Millisecond))
		return reply.GetReply()
	}
	counted := func() int {
		var stats struct{ Sent int }
		must(t, json.Unmarshal([]byte(run("Room", "stats-packets")), &stats))
		return stats.Sent
	}
	before := counted()
	run("Room", "set advert.interval 60")
	run("Alice", "login Room secret")
	run("Bob", "login Room secret")
	const posts = 5
	for i := range posts {
		text := fmt.Sprint("post ", i)
		must(t, wb.Node("Alice").Send(ctx, "Room", text))
		_, err := bob.Await(ctx, text, 20*time.Second)
		must(t, err)
		must(t, wb.Advance(ctx, 30*time.Second))
	}
	must(t, bob.PowerOff(ctx))
	run("Room", "room.post x")
	must(t, wb.Advance(ctx, idle))

	recorded, err := wb.Recorder.Packets(ctx, &pb.Query{Max: 1000})
	must(t, err)
	all, sent := 0, map[string]int{}
	for _, p := range recorded.GetPackets() {
		if p.GetNode() == "Room" {
			all++
			sent[p.GetType()]++
		}
	}
	const toAlice, triesAtBob = 1, 3
	equal(t, "the count of pushes", sent["text"], posts+toAlice+triesAtBob)
	equal(t, "the count of adverts", sent["advert"], int(idle/time.Hour))
	equal(t, "the firmware's count of packets sent", counted()-before, all)
}
