package cot

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/dict"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var (
	noon = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)
	unit = Event{
		Type: Unit, UID: "PHONE-0123456789abcdef", Callsign: `<Rook & "Co">`, Team: "Dark Blue", Role: "Medic", Lat: 56.3398, Lon: -0.0000012,
		AltitudeM: -22, SpeedMPS: 3, CourseDeg: 271, Battery: 88, Stale: defaultStale,
	}
	message = Event{Type: Chat, UID: "PHONE.1", MessageID: "00000007", Callsign: "Rook", Text: "</event> über\nout", To: AllRooms, Stale: defaultStale}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// samples returns packed events such as unit.
func samples() (samples [][]byte) {
	for i := range 100 {
		e := unit
		e.Lat, e.Callsign = float64(i)/3, fmt.Sprint(e.Callsign, i)
		samples = append(samples, wire.Marshal(second(&e)))
	}
	return samples
}

func trained() []byte {
	return must(dict.BuildZstdDict(samples(), dict.Options{MaxDictSize: 2048, HashBytes: 4, ZstdDictID: 77}))
}

func arriving(data *mt.Data) *mt.MeshPacket { return wire.Decoded(5, wire.Broadcast, 7, data) }

func TestEventsCrossTheMeshUnchangedInEveryFormat(t *testing.T) {
	for name, codec := range map[string]*Codec{
		"v1":         must(NewCodec(pb.TakFormat_TAK_FORMAT_V1, nil)),
		"v2":         must(NewCodec(pb.TakFormat_TAK_FORMAT_V2, nil)),
		"compressed": must(NewCodec(pb.TakFormat_TAK_FORMAT_UNSPECIFIED, trained())),
	} {
		for _, sent := range []Event{unit, message} {
			data := must(codec.Pack(must(Parse(sent.XML(noon)))))
			if diff := cmp.Diff(&sent, must(Parse(must(codec.Unpack(arriving(data))).XML(noon)))); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}

func TestCompressedPacketsPassToAndFromTheZstdProgram(t *testing.T) {
	path, training := filepath.Join(t.TempDir(), "dictionary"), filepath.Join(t.TempDir(), "samples")
	if err := os.WriteFile(training, slices.Concat(samples()...), 0o600); err != nil {
		t.Fatal(err)
	}
	must(exec.Command(testenv.Tool(t, "zstd"), "--train", "-B100", "--maxdict=1024", "-o", path, training).Output())
	content := must(os.ReadFile(path))
	zstd := func(input []byte, args ...string) []byte {
		cmd := exec.Command(testenv.Tool(t, "zstd"), append(args, "-D", path)...)
		cmd.Stdin = bytes.NewReader(input)
		return must(cmd.Output())
	}
	codec, plain := must(NewCodec(pb.TakFormat_TAK_FORMAT_V2, content)), wire.Marshal(second(&unit))
	ours := must(codec.Pack(&unit)).Payload
	if ours[0] != 0 || len(ours) >= len(plain) || !bytes.Equal(zstd(slices.Concat(frameMagic, ours[1:]), "-d"), plain) {
		t.Errorf("zstd does not read %x", ours)
	}
	for name, body := range map[string][]byte{
		"as today's apps send it":   zstd(plain, "-19", "--no-dictID", "--no-check", "--no-content-size")[len(frameMagic):],
		"as the first apps sent it": zstd(plain, "-19"),
	} {
		e, err := codec.Unpack(arriving(&mt.Data{Portnum: mt.Port_PORT_ATAK_V2, Payload: append([]byte{0}, body...)}))
		if err != nil || e.Callsign != unit.Callsign {
			t.Errorf("%s: got %v, %v", name, e, err)
		}
	}
	bomb := append([]byte{0}, zstd(make([]byte, maxPlain+1))...)
	if _, err := codec.Unpack(arriving(&mt.Data{Portnum: mt.Port_PORT_ATAK_V2, Payload: bomb})); !strings.Contains(fmt.Sprint(err), "size exceeds") {
		t.Errorf("a packet that grows too large: %v", err)
	}
}

func TestTheNumbersOfTypesTeamsAndRolesAreTheOfficialClients(t *testing.T) {
	const script = `
from meshtastic.protobuf import atak_pb2 as atak
for enum in atak.CotType, atak.Team, atak.MemberRole:
    for name, number in enum.items():
        print(number, name[8:].replace("_", "-") if enum is atak.CotType else name.replace("_", ""))`
	official := strings.Split(string(must(testenv.Python(t, "-c", script).Output())), "\n")
	for _, names := range []iter.Seq2[uint32, string]{maps.All(types), numbered(Teams), numbered(Roles)} {
		for number, name := range names {
			if !slices.Contains(official, fmt.Sprint(number, " ", strings.ReplaceAll(name, " ", ""))) {
				t.Errorf("%s is not number %d", name, number)
			}
		}
	}
}

func numbered(names []string) iter.Seq2[uint32, string] {
	byNumber := map[uint32]string{}
	for _, name := range names {
		byNumber[numberOf(names, name)] = name
	}
	return maps.All(byNumber)
}

func TestWhatCannotBeCarriedIsRefusedWithTheCause(t *testing.T) {
	first := new(Codec)
	failure := func(_ any, err error) string { return fmt.Sprint(err) }
	for cause, got := range map[string]string{
		"not a CoT event":  failure(Parse([]byte("<html/>"))),
		"a uid and a type": failure(Parse([]byte("<event/>"))),
		"not a latitude":   failure(Parse([]byte(`<event uid="a" type="a-f-G"><point lat="NaN"/></event>`))),
		"only one point":   failure(first.Pack(&Event{Type: "u-d-f"})),
		"use v2":           failure(first.Pack(&Event{Type: "a-h-G"})),
		"a packet holds":   failure(first.Pack(&Event{Type: Chat, Text: strings.Repeat("x", 220)})),
		"app's dictionary": failure(first.Unpack(arriving(&mt.Data{Portnum: mt.Port_PORT_ATAK_V2, Payload: []byte{0, 1, 2}}))),
		"zstd --train":     failure(NewCodec(pb.TakFormat_TAK_FORMAT_V2, []byte("not a dictionary"))),
	} {
		if !strings.Contains(got, cause) {
			t.Errorf("got %s, want %q in it", got, cause)
		}
	}
}

// FuzzEvent takes any bytes as XML and as each kind of packet. What comes of them must be XML that parses.
func FuzzEvent(f *testing.F) {
	codec := must(NewCodec(pb.TakFormat_TAK_FORMAT_V2, trained()))
	for _, e := range []*Event{&unit, &message} {
		f.Add(e.XML(noon))
		f.Add(must(codec.Pack(e)).Payload)
		f.Add(wire.Marshal(first(e)))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		payloads := []*mt.Data{{Portnum: mt.Port_PORT_ATAK, Payload: input}, {Portnum: mt.Port_PORT_ATAK_V2, Payload: input}}
		if e, err := Parse(input); err == nil {
			data, _ := codec.Pack(e)
			payloads = append(payloads, data)
		}
		for _, data := range payloads {
			if e, _ := codec.Unpack(arriving(data)); e != nil {
				if _, err := Parse(e.XML(noon)); err != nil {
					t.Errorf("%s: %v", e.XML(noon), err)
				}
			}
		}
	})
}
