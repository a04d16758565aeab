package wire

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine"
)

// Sent by real firmware in a session with seed 7, scoped to `sco`.
const (
	realGroupText = "14b8c5000000535a814660a9cdca8fe57786421c425e84844488cdbf6867f3ee13649102448271c7c7"
	realText      = "08a2ea0000000b0b878a161e1ebdb57850152c7dada6ddddb72b"
	realPath      = "20ef350000000b0b93bd314f9b259585c21a0708a930a84af2d0"
	realAdvert    = "107ae90000000bd9e2e520a12ef51587f23068a4bec261fa05628e5d80d1c7f8407cf5a12ccc9e15966a69c3b72e39b894d7b086f70a9b" +
		"3f26b735dfb174b9f436281840ba29b72a99b3cde5f4607fbc9b9954b21c11706f19590cc8423e64dcf08dddb3dbc42be6f30881416c696365"
	realEpoch = 1788220800
)

func unhex(text string) []byte {
	data, _ := hex.DecodeString(text)
	return data
}

func identity(name string) *Identity {
	id, _ := NodeIdentity(7, name, "")
	return &id
}

func TestPacketsAreBuiltByteForByteAsTheFirmwareBuildsThem(t *testing.T) {
	alice, bob := identity("Alice"), identity("Bob")
	ops, _ := ChannelKeyOf("#ops", "")
	for want, p := range map[string]Packet{
		realGroupText: {Type: TypeGroupText, Payload: SealGroup(ops, Text{Timestamp: realEpoch, Text: "Alice: on watch"}.Encode())},
		realText:      {Type: TypeText, Payload: SealPeer(bob.Public, alice.Public, alice.Shared(bob.Public), Text{Timestamp: realEpoch + 15, Text: "hello"}.Encode())},
		realAdvert:    {Type: TypeAdvert, Payload: SignAdvert(alice, realEpoch+30, AdvertData{Type: NodeCompanion, Name: "Alice"}.Encode())},
	} {
		for _, region := range []string{"sco", "#sco"} {
			if got := hex.EncodeToString(p.Flooded(RegionKeyOf(region), 0).Encode()); got != want {
				t.Errorf("a %v in %s is\n%s, want\n%s", p.Type, region, got, want)
			}
		}
	}
}

func TestTheFirmwaresReturnedPathCarriesTheAckThatTheSenderExpects(t *testing.T) {
	alice, p := identity("Alice"), Read(&engine.Packet{Data: unhex(realPath)})
	if _, ok := p.Open(alice.Shared(identity("Eve").Public)); ok || !p.InRegion(RegionKeyOf("sco")) || p.InRegion(RegionKeyOf("fif")) {
		t.Error("the wrong keys fit, or the right one does not")
	}
	plain, _ := p.Open(alice.Shared(identity("Bob").Public))
	returned, _ := ParseReturnedPath(plain)
	want := Path{}.With(identity("East Hill").Public).With(identity("West Hill").Public)
	if ack, _ := ParseAck(returned.Extra); ack != (Text{Timestamp: realEpoch + 15, Text: "hello"}).Ack(alice.Public) || !reflect.DeepEqual(returned.Path, want) {
		t.Errorf("got %+v", returned)
	}
}

func TestARelayedPacketKeepsItsHashAndItsVerdict(t *testing.T) {
	data := unhex(realAdvert)
	first := Read(&engine.Packet{Data: data})
	relayed := first.Relay(first.Path.With(PublicKey{9}))
	if _, ok := Read(relayed).Advert(); !ok || !reflect.DeepEqual(Read(relayed).Packet, Read(&engine.Packet{Data: relayed.Data}).Packet) || Read(relayed).ID != first.ID {
		t.Errorf("got %+v", Read(relayed))
	}
	data = slices.Clone(data)
	data[len(data)-1]++
	if _, ok := Read(&engine.Packet{Data: data}).Advert(); ok {
		t.Error("a changed advert passed")
	}
}

func TestIdentitiesAgreeWithTheStandardLibraryAndWithEachOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, message := rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "seed"), rapid.SliceOf(rapid.Byte()).Draw(t, "message")
		id, peer := IdentityFromSeed([32]byte(seed)), identity(string(message))
		if !bytes.Equal(id.Sign(message), ed25519.Sign(ed25519.NewKeyFromSeed(seed), message)) {
			t.Error("the signatures differ")
		}
		if id.Shared(peer.Public) != peer.Shared(id.Public) || id.Shared(peer.Public) == (Secret{}) {
			t.Error("the secrets differ")
		}
		if read, _ := ParseIdentityFile(id.File()); read != id {
			t.Error("the file changes the identity")
		}
	})
}

func TestNoDerivedIdentityStartsWithAReservedByte(t *testing.T) {
	for i := range 1500 {
		if id := identity(fmt.Sprint(i)); id.Check() != nil {
			t.Fatalf("node %d: %v", i, id.Check())
		}
	}
}

func TestAGivenKeyIsUsedOrRefusedWithTheReason(t *testing.T) {
	alice := identity("Alice")
	if id, err := NodeIdentity(1, "x", strings.ToUpper(hex.EncodeToString(alice.Private[:]))); err != nil || id != *alice {
		t.Errorf("got %v, %v", id.Public, err)
	}
	reserved := [32]byte{}
	for i := uint16(0); !IdentityFromSeed(reserved).Public.Reserved(); i++ {
		le.PutUint16(reserved[:], i)
	}
	for key, want := range map[string]string{"abc": "128 hex digits", hex.EncodeToString(reserved[:]): "reserves", strings.Repeat("03", 64): "not an expanded"} {
		if _, err := NodeIdentity(1, "x", key); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChannelKeysComeFromHexBase64OrTheName(t *testing.T) {
	for _, c := range [][2]string{{"x", "8B3387E9C5CDEA6AC9E5EDBAA115CD72"}, {"x", "izOH6cXN6mrJ5e26oRXNcg=="}, {"public", ""}} {
		if key, err := ChannelKeyOf(c[0], c[1]); key != PublicChannelKey || key.Hash() != 0x11 {
			t.Errorf("%q gave %x, %v", c, key, err)
		}
	}
}

func TestTelemetryReadsBackInItsUnits(t *testing.T) {
	data := AppendLPP(AppendLPP(AppendLPP(nil, 1, LPPVoltage, 3.75), 2, LPPTemperature, -4.5), 3, LPPPosition, 56.25, -3.5, 12)
	var got []string
	for _, r := range ParseLPP(append(data, 0, 0, 0)) {
		got = append(got, fmt.Sprint(r.Channel, " ", r.Name, " ", r.Value))
	}
	want := []string{"1 voltage_v 3.75", "2 temperature_c -4.5", "3 lat 56.25", "3 lon -3.5", "3 altitude_m 12"}
	if !slices.Equal(got, want) || !bytes.HasPrefix(data, unhex("017401770267ffd3")) || len(ParseLPP(data[:len(data)-1])) != 2 {
		t.Errorf("%x reads as %q", data, got)
	}
}

// rereads checks that what a parser accepts, once encoded, parses the same.
func rereads[T any](t *testing.T, data []byte, parse func([]byte) (T, bool), encode func(T) []byte) {
	t.Helper()
	if first, ok := parse(data); ok {
		if again, ok := parse(encode(first)); !ok || !bytes.Equal(encode(again), encode(first)) {
			t.Errorf("%x is %+v, and then %+v", data, first, again)
		}
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{realGroupText, realText, realPath, realAdvert, "0542aabbccdd", "0583", "10", "2601", "0774017700"} {
		f.Add(unhex(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if p := Read(&engine.Packet{Data: data}); p != nil {
			if !bytes.Equal(p.Encode(), data) || p.Size() != len(data) {
				t.Errorf("%x encodes as %x", data, p.Encode())
			}
			p.Advert()
			p.Open(Secret{})
		}
		if plain, ok := (Secret{1}).Open(Secret{1}.Seal(data)); len(data) > 0 && (!ok || !bytes.HasPrefix(plain, data)) {
			t.Errorf("%x comes back as %x", data, plain)
		}
		rereads(t, data, ParseText, Text.Encode)
		rereads(t, data, ParseAdvertData, AdvertData.Encode)
		rereads(t, data, ParseReturnedPath, ReturnedPath.Encode)
		rereads(t, data, ParseGroupData, GroupData.Encode)
		rereads(t, data, ParseTrace, Trace.Encode)
		rereads(t, data, ParseSent, Sent.Encode)
		rereads(t, data, func(b []byte) (Login, bool) { return ParseLogin(b, NodeRoom) }, func(l Login) []byte { return l.Encode(NodeRoom) })
		rereads(t, data, ParseContact, func(c Contact) []byte { return c.Encode(3) })
		rereads(t, data, ParseChannel, func(c Channel) []byte { return c.Encode(18) })
		rereads(t, data, ParseSelfInfo, func(s SelfInfo) []byte { return s.Encode() })
		rereads(t, data, ParseDeviceInfo, func(d DeviceInfo) []byte { return d.Encode() })
		rereads(t, data, ParseOutgoing, func(m Outgoing) []byte { return m.Encode() })
		rereads(t, data, ParseIncoming, func(m Incoming) []byte { return m.Encode(3) })
		rereads(t, data, func(b []byte) (Scope, bool) { return ParseScope(b), true }, func(s Scope) []byte { return s.Encode(28) })
		ParseLPP(data)
		ParseStatus(data)
		if name := AirName(string(data)); len(name) > MaxName || !utf8.ValidString(name) || strings.ContainsAny(name, "\r\n\x00:") {
			t.Errorf("%q is %q on the air", data, name)
		}
	})
}

func FuzzAStreamHasTheSameFramesHoweverItIsCut(f *testing.F) {
	f.Add([]byte("boot> ok\r\n>\x01\x00\x00>\x02\x00\x01\x02>\x00\x00"), byte(2), false)
	f.Add([]byte("x<\x00\x00<\x01\x00\x05<\xff\xff"), byte(0), true)
	f.Fuzz(func(t *testing.T, stream []byte, cut byte, toNode bool) {
		split := func(size int) (frames [][]byte) {
			s, joined := Splitter{ToNode: toNode}, []byte{}
			for piece := range slices.Chunk(stream, size) {
				s.Write(piece, func(token []byte) {
					joined = append(joined, token...)
					if frame, ok := Unframe(token, toNode); ok {
						frames = append(frames, append([]byte{}, frame...))
					}
				})
			}
			if !bytes.Equal(append(joined, s.pending...), stream) {
				t.Errorf("%q came out as %q", stream, joined)
			}
			return frames
		}
		if whole, pieces := split(len(stream)+1), split(int(cut)+1); !reflect.DeepEqual(whole, pieces) {
			t.Errorf("%q has the frames %q whole, and %q in pieces", stream, whole, pieces)
		}
	})
}
