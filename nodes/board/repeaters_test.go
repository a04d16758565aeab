package board

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board/image"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// sample is an image with its board.
type sample struct {
	name  string
	image *image.Image
	board *Board
}

// realImages returns the images for our boards that have a word in their names, from MESHBENCH_TEST_IMAGES and
// below. Without any it skips the test.
func realImages(t testing.TB, word string) (found []sample) {
	t.Helper()
	dir := testenv.Images(t)
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".uf2" || !strings.Contains(entry.Name(), word) {
			return err
		}
		content, err := os.ReadFile(path)
		img, refused := image.Parse(content)
		if refused == nil && Of(img) != nil {
			found = append(found, sample{entry.Name(), img, Of(img)})
		}
		return err
	}))
	if len(found) == 0 {
		t.Skipf("%s has no image with %q in its name", dir, word)
	}
	return found
}

// boot switches the board on, with blank flash.
func (s sample) boot(t testing.TB, everyCycle bool) *engine.Rig {
	t.Helper()
	config := Config{Image: s.image, Board: s.board, Seed: 1, Flash: nodes.Memory{}, EveryCycle: everyCycle}
	rig, err := engine.Boot(New(config))
	must(t, err)
	t.Cleanup(rig.Halt)
	return rig
}

// start boots a repeater, and runs it until its first advert has been sent.
func (s sample) start(t testing.TB) *engine.Rig {
	t.Helper()
	rig := s.boot(t, false)
	for seconds := 0; len(rig.Transmitted) == 0; seconds++ {
		if seconds == 60 {
			t.Fatal("it has sent no advert")
		}
		must(t, rig.Run(time.Second))
	}
	must(t, rig.Run(5*time.Second))
	return rig
}

func randomIdentity(random *rand.ChaCha8) wire.Identity {
	var seed [32]byte
	_, _ = random.Read(seed[:])
	return wire.IdentityFromSeed(seed)
}

// hear gives the board a flood, and returns what it sends in the next seconds.
func hear(t testing.TB, rig *engine.Rig, kind wire.Type, payload []byte) []engine.Transmitted {
	t.Helper()
	before := len(rig.Transmitted)
	packet := wire.Packet{Type: kind, Payload: payload}.Flooded(wire.RegionKey{}, 0)
	must(t, rig.Deliver(packet.Encode(), engine.Signal{RSSI: -90, SNR: 8}))
	must(t, rig.Run(5*time.Second))
	return rig.Transmitted[before:]
}

// From 1.17 on, this is the CC310's arithmetic.
func TestRealRepeatersRelayOnlyAdvertsThatAreWellSigned(t *testing.T) {
	for _, r := range realImages(t, "repeater") {
		t.Run(r.name, func(t *testing.T) {
			rig, random := r.start(t), rand.NewChaCha8([32]byte{})
			for n := range 12 {
				sender := randomIdentity(random)
				advert := wire.SignAdvert(&sender, uint32(n+1), []byte("\x81someone"))
				forged := n%2 == 1
				if forged {
					advert[rand.New(random).IntN(len(advert))] ^= 1
				}
				if sent := hear(t, rig, wire.TypeAdvert, advert); (len(sent) == 0) != forged {
					t.Errorf("advert %d (forged: %v) made it send %d packets", n, forged, len(sent))
				}
			}
		})
	}
}

// From 1.17 on, this is the CC310's AES and SHA-256.
func TestRealRepeatersAnswerALogin(t *testing.T) {
	for _, r := range realImages(t, "repeater") {
		t.Run(r.name, func(t *testing.T) {
			rig := r.start(t)
			advert, _ := wire.ParseAdvert(payloadOf(t, rig.Transmitted[0]))
			client := randomIdentity(rand.NewChaCha8([32]byte{}))
			secret := client.Shared(advert.Key)
			login := wire.Login{Timestamp: 1, Password: "password"}.Encode(wire.NodeRepeater)

			sent := hear(t, rig, wire.TypeAnonRequest, wire.SealAnon(advert.Key, client.Public, secret, login))
			if len(sent) != 1 {
				t.Fatalf("it sent %d packets", len(sent))
			}
			answer, _ := wire.ParseEnvelope(wire.TypePath, payloadOf(t, sent[0]))
			plain, ok := answer.Open(secret)
			if !ok || !bytes.HasPrefix(plain, []byte{0, byte(wire.TypeResponse)}) {
				t.Errorf("its answer %x opens to %x, and not to an empty path with a response", sent[0].Data, plain)
			}
		})
	}
}

func payloadOf(t *testing.T, sent engine.Transmitted) []byte {
	t.Helper()
	packet, err := wire.ParsePacket(sent.Data)
	must(t, err)
	return packet.Payload
}
