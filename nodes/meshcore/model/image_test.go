package model_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board"
	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/internal/transcript"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// imageRole is the only one of which an image of 1.17.1 has been tried.
const imageRole = repeater

const (
	// boardTolerance is in ms. A board takes about 40 to work out the secret that it shares with a new peer.
	boardTolerance = 50
	// bootTolerance is for a timer that runs from the end of the boot, which takes a board over a second.
	bootTolerance = 1500
	// settleTime is long enough for a board to boot, and to send the advert that follows.
	settleTime = 25 * time.Second
	// settledDate is just ahead of a built-in node's clock by then, since no clock can be set back.
	settledDate = 1754700026
)

var (
	// boardSignal is weak, so that what goes by the signal shows.
	boardSignal = signalOf(-110, -2.25)
	// boardReadings are clear of the places where a board's converter or its arithmetic rounds.
	boardReadings = &pb.Readings{BatteryMv: new(uint32(3955)), TemperatureC: new(20.0)}
)

func TestBuiltInNodesDoWhatAnImageDoes(t *testing.T) {
	content, err := os.ReadFile(testenv.Image(t, "*1.17.1*repeater*"))
	must(t, err)
	img, err := image.Parse(content)
	must(t, err)
	for _, s := range imageScripts(*seeds) {
		t.Run(s.id(), func(t *testing.T) {
			t.Parallel()
			node := board.New(board.Config{Image: img, Board: board.Of(img), Seed: 1, Flash: memory(), InstantFlash: true})
			node.SetReadings(boardReadings)
			want := transcript.Of(s.likeBoard(t, node, node.Files()))
			if *record {
				transcript.Write(t, s.imageID(), want)
			}
			transcript.Compare(t, want, s.onBuiltinLikeBoard(t, memory()))
		})
	}
}

func TestBuiltInNodesDoWhatAnImageWasRecordedToDo(t *testing.T) {
	for _, s := range imageScripts(recordedSeeds) {
		t.Run(s.id(), func(t *testing.T) {
			transcript.Compare(t, transcript.Read(t, s.imageID()), s.onBuiltinLikeBoard(t, nodes.Disk(t.TempDir())))
		})
	}
}

func imageScripts(seeds int) []script {
	shared := slices.DeleteFunc(scripts(seeds), func(s script) bool { return s.role != imageRole })
	// A native build takes ten times as long to measure the noise, and so waits twice as long in this one.
	return append(shared, script{name: "crowded-channel", role: repeater, run: crowdedChannel})
}

func (s script) imageID() string { return "image-" + s.id() }

func (s script) onBuiltinLikeBoard(t *testing.T, flash nodes.Flash) []transcript.Step {
	spec := specOf(s.role, flash)
	spec.Readings = boardReadings
	return s.likeBoard(t, newBuiltin(t, spec), flash)
}

// likeBoard runs the script in the way that a board needs. A node that is compared with one is treated the same.
func (s script) likeBoard(t *testing.T, node engine.Node, flash nodes.Flash) []transcript.Step {
	b := &bench{t: t, role: s.role, signal: boardSignal, tolerance: boardTolerance, likeBoard: true}
	b.boot(node, flash)
	b.defaultName = strings.TrimPrefix(b.ask("get name"), "> ")
	b.lines("set name subject")
	b.prepare()
	b.steps = nil
	s.run(b)
	return noted(b.steps)
}

// settle lets a node boot unobserved, and then gives it the counts and the date that the other kind has.
func (b *bench) settle() {
	must(b.t, b.rig.Run(settleTime))
	b.rig.Write(fmt.Appendf(nil, "time %d\r", settledDate))
	must(b.t, b.rig.Run(beat/2))
	b.rig.Write([]byte("clear stats\r"))
	must(b.t, b.rig.Run(beat/2))
	b.rig.Output, b.rig.Transmitted = nil, nil
}

var setsClock = regexp.MustCompile(`time \d|clock sync`)

// alignClock waits for a whole second of uptime if the next input may set the clock, since a board then starts its
// second anew and a built-in node does not. It returns what the step must add to end half a beat off the second.
func (b *bench) alignClock() time.Duration {
	if !b.likeBoard || !setsClock.MatchString(b.cause.line) {
		return 0
	}
	must(b.t, b.rig.Run(time.Second-b.rig.Now()%time.Second))
	return beat / 2
}

// namesTheBoard reports whether the node has answered a line with a name that its build chose.
func (b *bench) namesTheBoard(line string) bool {
	return line == "board" || line == "get name" && strings.HasSuffix(b.printed, "> "+b.defaultName+"\r\n")
}

// describeBoardAdvert notes the node's own advert by its parts, since its date and name may differ, and so its signature.
func (b *bench) describeBoardAdvert(payload []byte) string {
	advert, _ := mc.ParseAdvert(payload)
	data, unnamed := strings.CutSuffix(string(advert.Data), b.defaultName)
	date := near(int64(advert.Timestamp), (b.tolerance+500)/1000)
	return fmt.Sprintf("%v of %s, signed: %t, %x, unnamed: %t", advert.Key, date, advert.Verify(), data, unnamed)
}
