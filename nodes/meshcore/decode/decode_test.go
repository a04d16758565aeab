package decode

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func identity(name string) *wire.Identity {
	id, _ := wire.NodeIdentity(7, name, "")
	return &id
}

func decoder() *Decoder {
	d := New(7)
	for _, n := range []*pb.Node{
		{Name: "Alice", Role: pb.Role_ROLE_COMPANION, Scope: "fif"},
		{Name: "Bob", Role: pb.Role_ROLE_COMPANION},
		{Name: "Hill", Role: pb.Role_ROLE_REPEATER, Regions: []string{"#sco"}, FloodMaxAdvert: new(uint32(1))},
		{Name: "Strict", Role: pb.Role_ROLE_REPEATER, Commands: []string{"region denyf *", "region put fif", "set flood.max 2"}},
		{Name: "Hall", Role: pb.Role_ROLE_ROOM},
		{Name: "Ear", Role: pb.Role_ROLE_OBSERVER},
	} {
		d.Add(n)
	}
	return d
}

func sealed(t wire.Type, from, to *wire.Identity, plain []byte) wire.Packet {
	return wire.Packet{Route: wire.RouteFlood, Type: t, Payload: wire.SealPeer(to.Public, from.Public, from.Shared(to.Public), plain)}
}

func text(from, to *wire.Identity) wire.Packet {
	return sealed(wire.TypeText, from, to, wire.Text{Text: "hello"}.Encode())
}

func via(p wire.Packet, names ...string) wire.Packet {
	for _, name := range names {
		p.Path = p.Path.With(identity(name).Public)
	}
	return p
}

func TestNoKeyIsWorkedOutBeforeItIsNeeded(t *testing.T) {
	d := decoder()
	p := wire.Packet{Route: wire.RouteFlood, Type: wire.TypeGroupText}
	p.Payload = wire.SealGroup(wire.PublicChannelKey, wire.Text{Text: "Alice: hi"}.Encode())
	if got := d.Packet("Alice", p.Encode()); got.Text != "hi" || slices.ContainsFunc(d.unkeyed, func(m *member) bool { return m.id != nil }) || len(d.unkeyed) != 5 {
		t.Errorf("got %+v, with %d nodes unkeyed", got, len(d.unkeyed))
	}
}

func TestHopsAndEndsAreNamedInAMeshWhereEveryHashIsShared(t *testing.T) {
	d := New(7)
	for i := range 2000 {
		d.Add(&pb.Node{Name: fmt.Sprint(i), Role: pb.Role_ROLE_COMPANION + pb.Role(i%2)})
	}
	for from := 0; from < 40; from += 2 {
		sender, to, hops := fmt.Sprint(from), fmt.Sprint(from+100), []string{"1", "3", "5"}
		p := text(identity(sender), identity(to))
		d.Packet(sender, p.Encode())
		for i, hop := range hops {
			if got := d.Packet(hop, via(p, hops[:i+1]...).Encode()); got.From != sender || got.To != to || !slices.Equal(got.Path, hops[:i+1]) {
				t.Fatalf("got %+v", got)
			}
		}
	}
}

func TestTwoNodesWithOneHashAreToldApartOrSaidNotToBe(t *testing.T) {
	alice, bob := identity("Alice"), identity("Bob")
	if alice.Public[0] != bob.Public[0] {
		t.Fatal("these two must share a hash")
	}
	d, doubt := decoder(), func(f nodes.Field) bool { return f.Name == "between" }
	if got := d.Packet("Hill", via(text(bob, alice), "Hill").Encode()); got.From != "" || !slices.ContainsFunc(got.Fields, doubt) {
		t.Errorf("got %+v", got)
	}
	if got := d.Packet("Bob", text(bob, alice).Encode()); got.From != "Bob" || got.To != "Alice" || slices.ContainsFunc(got.Fields, doubt) {
		t.Errorf("got %+v", got)
	}
}

func TestKeysThatAreLearntOpenPackets(t *testing.T) {
	d, key, imported := decoder(), wire.ChannelKey{7}, identity("imported")
	group := wire.Packet{Type: wire.TypeGroupText, Payload: wire.SealGroup(key, wire.Text{Text: "Bob: hello"}.Encode())}
	packets := [][]byte{group.Flooded(wire.RegionKey{8}, 2).Encode(), text(imported, identity("Alice")).Encode()}
	for _, want := range []string{"", "hello"} {
		for _, data := range packets {
			if got := d.Packet("Bob", data); got.Text != want || got.From != "Bob" || (got.Region == "new") != (want != "" && got.Type == "group_text") {
				t.Errorf("got %+v, want the text %q", got, want)
			}
		}
		d.Learn(nodes.Secret{Kind: wire.SecretChannel, Name: "private", Key: key[:]})
		d.Learn(nodes.Secret{Kind: wire.SecretRegion, Name: "new", Key: append([]byte{8}, make([]byte, 15)...)})
		d.Learn(nodes.Secret{Kind: wire.SecretIdentity, Name: "Bob", Key: imported.Private[:]})
	}
}

func whyNotRelayed(d nodes.Decoder, node string, data []byte) string {
	at := nodes.Receiver{Name: node}
	if why := d.WhyNotRelayed(at, data); why != 0 {
		return d.Explain(at, data, why)
	}
	return ""
}

func TestWhyNotRelayedGivesTheFirmwaresReason(t *testing.T) {
	alice := identity("Alice")
	flood, direct := text(alice, identity("Bob")), via(text(alice, identity("Bob")), "Hill")
	direct.Route = wire.RouteDirect
	advert := wire.Packet{Route: wire.RouteFlood, Type: wire.TypeAdvert, Payload: wire.SignAdvert(alice, 1, []byte{1})}
	forged := advert
	forged.Payload = append(slices.Clone(advert.Payload), 0)
	for _, c := range []struct {
		node   string
		packet wire.Packet
		want   string
	}{
		{"Hill", flood, ""},
		{"Hill", flood.Flooded(wire.RegionKeyOf("sco"), 0), ""},
		{"Hill", flood.Flooded(wire.RegionKeyOf("fif"), 0), "scoped to fif"},
		{"Strict", flood.Flooded(wire.RegionKeyOf("fif"), 0), ""},
		{"Strict", flood, "no region"},
		{"Strict", via(flood, "a", "b"), "flood.max is 2"},
		{"Hill", advert, ""},
		{"Hill", via(advert, "a"), "flood.max.advert is 1"},
		{"Hill", forged, "signature"},
		{"Hill", text(alice, identity("Hill")), "is for it"},
		{"Hill", direct, ""},
		{"Strict", direct, "next hop is Hill"},
		{"Hill", wire.Packet{Route: wire.RouteDirect}, "no hops left"},
		{"Hill", wire.Packet{Route: wire.RouteFlood, Type: wire.TypeRawCustom}, "never flooded"},
		{"Hall", flood, "repeat off"},
		{"Bob", flood, "is for it"},
		{"Bob", advert, "companion"},
		{"Ear", flood, "no firmware"},
	} {
		if got := whyNotRelayed(decoder(), c.node, c.packet.Encode()); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s, %v: got %q, want %q", c.node, c.packet.Type, got, c.want)
		}
	}
}

func TestFramesAreNamedByFieldAndSecretsLeftOut(t *testing.T) {
	hall, key := identity("Hall").Public, bytes.Repeat([]byte{0x5E}, 64)
	post := wire.Incoming{From: hall.Prefix(), SNR: -10, PathLen: 0x42, Text: wire.Text{Type: wire.TextSigned, Author: [4]byte(identity("Bob").Public[:]), Text: "hi"}}
	for _, c := range []struct {
		toNode bool
		frame  []byte
		want   string
	}{
		{false, post.Encode(3), "{contact_msg_recv_v3 hi [{snr_db -2.5} {from Hall} {hops 2} {text_type signed} {timestamp 1970-01-01T00:00:00Z} {author Bob}]}"},
		{false, []byte{1, 3}, "{err  [{error table_full}]}"},
		{false, []byte{9, 1}, "{curr_time  [{error the frame is cut short}]}"},
		{false, []byte{0x7E, 1}, "{unknown_126  [{extra 01}]}"},
		{false, wire.AppendLPP(wire.PushTelemetryResponse.Frame([]byte{0}, hall[:6]), 1, wire.LPPVoltage, 4), "{telemetry_response  [{from Hall} {battery_v 4}]}"},
		{true, wire.CmdSendLogin.Frame(hall[:], []byte("secret")), "{send_login  [{to Hall}]}"},
		{true, wire.CmdImportPrivateKey.Frame(key), "{import_private_key  []}"},
		{true, wire.Channel{Slot: 2, Name: "ops", Key: wire.ChannelKey(key)}.Encode(32), "{set_channel  [{channel 2} {name ops}]}"},
	} {
		if got := fmt.Sprint(decoder().Frame("Alice", wire.AppendFrame(nil, c.frame, c.toNode), c.toNode)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
	if got := decoder().Frame("Alice", []byte("boot\xff"), false); got.Name != "text" || got.Text != "boot\uFFFD" {
		t.Errorf("got %+v", got)
	}
}

func FuzzAnyBytesDecodeToValidText(f *testing.F) {
	for code := range 0x91 {
		f.Add(append([]byte{byte(code)}, bytes.Repeat([]byte{1, 0xC3}, 80)...))
	}
	trace, _ := hex.DecodeString("26010a010000000000000003aabbccddeeff0011")
	f.Add(trace)
	d, alice, hill := decoder(), identity("Alice"), identity("Hill")
	secret := alice.Shared(hill.Public)
	f.Fuzz(func(t *testing.T, data []byte) {
		packets := [][]byte{data, append([]byte{0x1D, 0}, wire.SealAnon(hill.Public, alice.Public, secret, data)...)}
		for _, header := range []byte{0x01, 0x05, 0x09, 0x21} {
			packets = append(packets, append([]byte{header, 0}, wire.SealPeer(hill.Public, alice.Public, secret, data)...))
		}
		for _, header := range []byte{0x15, 0x19} {
			packets = append(packets, append([]byte{header, 0}, wire.SealGroup(wire.PublicChannelKey, data)...))
		}
		for _, packet := range packets {
			if info := d.Packet("Hill", packet); info.Type == "" || !utf8.ValidString(fmt.Sprint(info, whyNotRelayed(d, "Hill", packet))) {
				t.Errorf("%x is %+v", packet, info)
			}
		}
		for _, toNode := range []bool{true, false} {
			if info := d.Frame("Alice", wire.AppendFrame(nil, data, toNode), toNode); info.Name == "" || !utf8.ValidString(fmt.Sprint(info)) {
				t.Errorf("%x is %+v", data, info)
			}
		}
	})
}
