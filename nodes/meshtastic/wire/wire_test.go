package wire

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pion/dtls/v3/pkg/crypto/ccm"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/internal/testenv"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

func unhex(text string) []byte {
	data, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return data
}

func wantHex(t *testing.T, what string, got []byte, want string) {
	t.Helper()
	if !bytes.Equal(got, unhex(want)) {
		t.Errorf("%s: got %x, want %s", what, got, want)
	}
}

func TestTheCiphersGiveTheirRFCsVectors(t *testing.T) {
	alice := NewIdentity(unhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"))
	wantHex(t, "X25519, RFC 7748 section 6.1", alice.Public(), "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a")

	block, _ := aes.NewCipher(unhex("c0c1c2c3c4c5c6c7c8c9cacbcccdcecf"))
	aead, _ := ccm.NewCCM(block, tagSize, nonceSize)
	sealed := aead.Seal(nil, unhex("00000003020100a0a1a2a3a4a5"), unhex("08090a0b0c0d0e0f101112131415161718191a1b1c1d1e"), unhex("0001020304050607"))
	wantHex(t, "CCM, RFC 3610 vector 1", sealed, "588c979a61c663d2f066d0c2c0f989806d5f6b61dac38417e8d12cfdf926e0")

	text := []byte("Single block msg")
	channel := NewChannel("", unhex("776beff2851db06f4c8a0542c8696f6c6a81af1eec96b4d37fc1d689e6c1c104"))
	cipher.NewCTR(channel.block, unhex("00000060db5672c97aa8f0b200000001")).XORKeyStream(text, text)
	wantHex(t, "CTR, RFC 3686 vector 7", text, "145ad01dbf824ec7560863dc71e3e0c0")
}

// The keys and the packet are the vector that Meshtastic publishes for its PKI encryption.
func TestThePublishedPKIPacketOpensAndIsSealedAgainByteForByte(t *testing.T) {
	const packet = "8c646d7a2909000062d6b2136b00000040df24abfcc30a17a3d9046726099e796a1c036a792b"
	me := NewIdentity(unhex("a00330633e63522f8a4d81ec6d9d1e6617f6c8ffd3a4c698229537d44e522277"))
	peer := unhex("db18fc50eea47f00251cb784819a3cf5fc361882597f589f0d7ff820e8064457")
	p := Parse(unhex(packet))
	if want := (Header{To: 0x7a6d648c, From: 0x0929, ID: 0x13b2d662, HopLimit: 3, HopStart: 3, WantAck: true}); p.Header != want {
		t.Errorf("header: got %+v, want %+v", p.Header, want)
	}
	data := me.Open(peer, p)
	if data.GetPortnum() != mt.Port_PORT_TEXT || string(data.GetPayload()) != "test" {
		t.Fatalf("got %v", data)
	}
	wantHex(t, "sealed", p.Encode(me.Seal(peer, p.From, p.ID, 0x2b796a03, data)), packet)
	p.Body[0] ^= 1
	if me.Open(peer, p) != nil {
		t.Error("a changed packet opened")
	}
	if me.Seal(make([]byte, KeySize), 1, 2, 3, data) != nil {
		t.Error("a key of low order was used")
	}
}

func TestChannelsAgreeWithTheOfficialClientsHashAndAnotherAES(t *testing.T) {
	const script = `
import sys
from Crypto.Cipher import AES
from meshtastic.util import generate_channel_hash
name, psk, key, body = sys.argv[1], *map(bytes.fromhex, sys.argv[2:])
nonce = (0x11223344).to_bytes(8, "little") + (0xA1B2C3D4).to_bytes(4, "little")
print(generate_channel_hash(name, psk), AES.new(key, AES.MODE_CTR, nonce=nonce).decrypt(body).hex())`
	data := &mt.Data{Portnum: mt.Port_PORT_TEXT, Payload: []byte("a text that is longer than one block")}
	for name, psk := range map[string][]byte{"LongFast": {1}, "Privé": bytes.Repeat([]byte{7, 9}, 16)} {
		c := NewChannel(name, psk)
		body := c.Seal(0xA1B2C3D4, 0x11223344, data)
		out, err := testenv.Python(t, "-c", script, name, hex.EncodeToString(psk), hex.EncodeToString(c.Key), hex.EncodeToString(body)).CombinedOutput()
		if want := fmt.Sprintf("%d %x", c.Hash, Marshal(data)); strings.TrimSpace(string(out)) != want {
			t.Errorf("%s: got %s (%v), want %s", name, out, err, want)
		}
	}
}

func TestPresetsLandOnTheirWellKnownFrequencies(t *testing.T) {
	for _, test := range []struct {
		region mt.Region
		preset mt.Preset
		mhz    float64
	}{
		{mt.Region_REGION_US, mt.Preset_PRESET_LONG_FAST, 906.875},
		{mt.Region_REGION_US, mt.Preset_PRESET_MEDIUM_FAST, 913.125},
		{mt.Region_REGION_US, mt.Preset_PRESET_MEDIUM_SLOW, 914.875},
		{mt.Region_REGION_EU_868, mt.Preset_PRESET_LONG_FAST, 869.525},
		{mt.Region_REGION_EU_433, mt.Preset_PRESET_LONG_FAST, 433.875},
		{mt.Region_REGION_ANZ, mt.Preset_PRESET_LONG_FAST, 919.875},
	} {
		if got := Radio(&mt.LoRaConfig{UsePreset: true, Region: test.region, ModemPreset: test.preset}, ""); got.Freq != rf.MHz(test.mhz) {
			t.Errorf("%v %v: got %v, want %g MHz", test.region, test.preset, got, test.mhz)
		}
	}
}

func TestABlurredPositionIsTheMiddleOfItsCell(t *testing.T) {
	got := Blur(&mt.Position{LatitudeI: new(int32(0x12345678)), LongitudeI: new(int32(-1))}, 16)
	if got.GetLatitudeI() != 0x12348000 || got.GetLongitudeI() != -0x8000 {
		t.Errorf("got %v", got)
	}
}

func TestAHeaderSurvivesTheAir(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := rapid.Make[Header]().Draw(t, "header")
		h.HopLimit, h.HopStart = h.HopLimit%8, h.HopStart%8
		if got := Parse(h.Encode([]byte("body"))); got.Header != h || string(got.Body) != "body" {
			t.Fatalf("got %+v", got)
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add([]byte("boot\r\n\x94\x94\xc3\x00\x02hi\x94\xc3\x02\x01\x94\xc3\x00\x00\x94\xc3\x00\x05cut"), 9)
	f.Fuzz(func(t *testing.T, data []byte, cut int) {
		var tokens [][]byte
		var whole, pieces []string
		collect := func(frames *[]string, token []byte) {
			if payload, ok := Unwrap(token); ok {
				*frames = append(*frames, string(payload))
			}
		}
		scanner := bufio.NewScanner(bytes.NewReader(data))
		for scanner.Split(Split); scanner.Scan(); {
			tokens = append(tokens, slices.Clone(scanner.Bytes()))
			collect(&whole, scanner.Bytes())
		}
		var s Stream
		cut = min(max(cut, 0), len(data))
		for _, piece := range [][]byte{data[:cut], data[cut:]} {
			s.Feed(piece, func(token []byte) { collect(&pieces, token) })
		}
		if !bytes.Equal(slices.Concat(tokens...), data) || !slices.Equal(whole, pieces) {
			t.Errorf("tokens %q; frames %q, and in pieces %q", tokens, whole, pieces)
		}
	})
}
