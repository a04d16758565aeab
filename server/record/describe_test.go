package record

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func (s *scene) move(node int32, lat, lon float64) {
	place := &pb.StoredPlace{Lat: lat, Lon: lon, HeightM: 7}
	s.emit(event.Event{Kind: event.Noted, Node: node, Note: event.Moved, Place: place})
}

func linksAt(t *testing.T, r *Recording, at string) string {
	var links []string
	for _, l := range must(r.DescribeAt(t.Context(), &pb.RecorderDescribeRequest{At: at})).Links {
		links = append(links, l.From[:1]+">"+l.To[:1])
	}
	return strings.Join(links, " ")
}

func TestALinkLastsUntilAPacketOrAMoveEndsIt(t *testing.T) {
	s := newScene(t, nil, "")
	s.send(alice, "text||1", heard(east), heard(west), heard(bob), heard(carol))
	s.send(alice, "text||2", lost(east, engine.Collided, 9), lost(west, engine.TooWeak, 0), heard(carol))
	s.pass(time.Second)
	s.move(carol, 56, -3)
	s.send(alice, "text||3", heard(east), heard(carol))
	s.pass(time.Second)
	s.note(east, event.PowerOff, "")
	for at, want := range map[string]string{
		"0s": "", "1s": "A>E A>W A>B A>C", "2s": "A>E A>C", "3s": "A>E", "4s": "A>E A>C", "5s": "A>C",
	} {
		equal(t, at, linksAt(t, s.Recording, at), want)
	}
}

func TestANodesStateOutlastsTheTrimmingOfItsEvents(t *testing.T) {
	s := newScene(t, newStore(t, t.TempDir(), small), "", "Alice", "Bob", "Carol", "Dave")
	s.move(0, 56, -3)
	s.note(1, event.PowerOff, "")
	s.note(1, event.Restarted, "")
	s.note(2, event.Failed, "it crashed")
	s.note(3, event.Removed, "")
	s.chatter(5000)
	res := must(s.Describe(t.Context()))
	var got []string
	for _, n := range res.Nodes {
		got = append(got, fmt.Sprint(n.Name, " ", n.GetLat(), n.HeightM, n.Powered, n.Restarts, n.Failure))
	}
	equal(t, "trimmed", res.Window.Trimmed, true)
	equal(t, "nodes", strings.Join(got, ", "), "Alice 56 7 true 0, Bob 0 0 true 1, Carol 0 0 false 0it crashed")
	fails(t, errOf(s.DescribeAt(t.Context(), &pb.RecorderDescribeRequest{At: "9s"})), apierr.State, "were trimmed")
}
