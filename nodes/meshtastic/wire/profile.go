package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Profile is a fixture's node in Meshtastic's terms.
type Profile struct {
	Num  uint32
	Role mt.Role
	Key  []byte // private
	LoRa *mt.LoRaConfig
	// Channels are those after the primary.
	Channels []*Channel
}

// MaxDatabase is the largest node database that a fixture may ask for.
const MaxDatabase = 5000

// NewProfile returns an error if Meshtastic cannot honour the node. What it returns beside one is usable.
func NewProfile(seed uint64, n *pb.Node) (*Profile, error) {
	p := &Profile{Num: NodeNum(seed, n.GetName())}
	var errs [4]error
	p.Role, errs[0] = roleOf(n)
	p.Key, errs[1] = keyOf(seed, n)
	p.LoRa, errs[2] = LoRaOf(n)
	p.Channels, errs[3] = channelsOf(n, PresetName(p.LoRa))
	return p, cmp.Or(checkFields(n), cmp.Or(errs[:]...))
}

func checkFields(n *pb.Node) error {
	switch {
	case n.GetScope() != "" || len(n.GetRegions()) > 0 || n.GetAdminPassword()+n.GetGuestPassword() != "" || n.FloodMaxAdvert != nil:
		return errors.New(
			"scope, regions, passwords and flood_max_advert are MeshCore's; leave them out of a Meshtastic node",
		)
	case len(n.GetName()) > MaxLongName:
		return fmt.Errorf("a Meshtastic node's name has at most %d bytes, and this one has %d", MaxLongName, len(n.GetName()))
	case len(n.GetMeshtastic().GetShortName()) > MaxShortName:
		return fmt.Errorf("short_name %q has more than %d bytes", n.GetMeshtastic().GetShortName(), MaxShortName)
	case n.GetMaxContacts() == 1 || n.GetMaxContacts() > MaxDatabase:
		return fmt.Errorf("max_contacts counts the node itself, and is from 2 to %d", MaxDatabase)
	}
	return nil
}

func roleOf(n *pb.Node) (mt.Role, error) {
	switch word := n.GetMeshtastic().GetDeviceRole(); {
	case n.GetRole() == pb.Role_ROLE_ROOM:
		return 0, errors.New("only MeshCore has rooms; make the node a companion, a repeater or a sensor")
	case word != "":
		role, err := codec.ParseWord[mt.Role](word)
		return role, about("device_role", err)
	case n.GetRole() == pb.Role_ROLE_REPEATER:
		return mt.Role_ROLE_ROUTER, nil
	case n.GetRole() == pb.Role_ROLE_SENSOR:
		return mt.Role_ROLE_SENSOR, nil
	}
	return mt.Role_ROLE_CLIENT, nil
}

// about names the setting that an error concerns.
func about(setting string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", setting, err)
	}
	return nil
}

// ParseKey reads a key in hex or base64.
func ParseKey(text string, sizes ...int) ([]byte, bool) {
	for _, decode := range []func(string) ([]byte, error){hex.DecodeString, base64.StdEncoding.DecodeString} {
		if key, err := decode(strings.TrimSpace(text)); err == nil && slices.Contains(sizes, len(key)) {
			return key, true
		}
	}
	return nil, false
}

func keyOf(seed uint64, n *pb.Node) ([]byte, error) {
	derived := engine.Derive(seed, "meshtastic key", n.GetName())
	if n.GetPrivateKey() == "" {
		return Clamp(derived[:]), nil
	}
	if key, ok := ParseKey(n.GetPrivateKey(), KeySize); ok {
		return Clamp(key), nil
	}
	return derived[:], fmt.Errorf("a Meshtastic private_key has %d bytes, in hex or base64", KeySize)
}

// Clamp makes a private key what X25519 takes it for, and returns it. The firmware uses a key that it is given as it
// is, so an unclamped one does not match the public key that others work out.
func Clamp(key []byte) []byte {
	key[0] &= 0b1111_1000
	key[KeySize-1] = key[KeySize-1]&0b0111_1111 | 0b0100_0000
	return key
}

// PublicChannel is what MeshCore calls its first channel. It names the primary one here, so that a
// fixture's traffic can serve both protocols.
const PublicChannel = "Public"

func channelsOf(n *pb.Node, primary string) (channels []*Channel, err error) {
	for _, c := range n.GetChannels() {
		if c.GetKey() == "" && (strings.EqualFold(c.GetName(), primary) || strings.EqualFold(c.GetName(), PublicChannel)) {
			continue
		}
		psk, err := ChannelKey(c.GetName(), c.GetKey())
		if err != nil {
			return channels, err
		}
		if len(channels) == MaxChannels-1 {
			return channels, fmt.Errorf("a Meshtastic node has room for %d channels beside the primary one", len(channels))
		}
		channels = append(channels, NewChannel(c.GetName(), psk))
	}
	return channels, nil
}

// ChannelKey reads a channel's key, or derives it from a name that starts with #.
func ChannelKey(name, key string) ([]byte, error) {
	psk, ok := ParseKey(key, 1, 16, 32)
	switch {
	case name == "" || len(name) > MaxChannelName:
		return nil, fmt.Errorf("the name of channel %q must have 1 to %d bytes", name, MaxChannelName)
	case key == "" && strings.HasPrefix(name, "#"):
		sum := sha256.Sum256([]byte(name))
		return sum[:16], nil
	case !ok:
		return nil, fmt.Errorf(
			"channel %q needs a key of 16 or 32 bytes in hex or base64, or AQ== for the default key; a name that starts with # derives one",
			name,
		)
	}
	return psk, nil
}

// LoRaOf returns a node's radio settings. A preset takes the place of `radio`.
func LoRaOf(n *pb.Node) (*mt.LoRaConfig, error) {
	settings := n.GetMeshtastic()
	lora := &mt.LoRaConfig{UsePreset: true, HopLimit: DefaultHopLimit, TxPower: int32(math.Round(n.GetTxPowerDbm()))}
	if settings != nil && settings.HopLimit != nil {
		lora.HopLimit = settings.GetHopLimit()
	}
	var presetErr, regionErr, radioErr error
	lora.ModemPreset, presetErr = codec.ParseWord[mt.Preset](settings.GetPreset())
	lora.Region, regionErr = codec.ParseWord[mt.Region](settings.GetRegion())
	if settings.GetRegion() == "" {
		lora.Region = regionAt(rf.MHz(n.GetRadio().GetFreqMhz()))
	}
	if settings.GetPreset() == "" {
		radioErr = customize(lora, n.GetRadio())
	} else if ModemOf(lora) != Presets[lora.ModemPreset] {
		radioErr = fmt.Errorf("preset %s is wider than region %s", codec.Word(lora.ModemPreset), codec.Word(lora.Region))
	}
	// The firmware would store 5 in place of none, and then use that with any preset.
	lora.CodingRate = uint32(ModemOf(lora).CR)
	switch {
	case lora.HopLimit > MaxHops:
		return lora, fmt.Errorf("hop_limit is at most %d", MaxHops)
	case n.TxPowerDbm != nil && lora.TxPower == 0:
		return lora, errors.New("the firmware takes a tx_power_dbm of 0 for the most that the region allows; give 1 or -1")
	}
	return lora, cmp.Or(about("preset", presetErr), about("region", regionErr), radioErr)
}

// regionAt returns the first region whose band holds a frequency, or else the US.
func regionAt(freq rf.Hz) mt.Region {
	for _, region := range slices.Sorted(maps.Keys(Bands)) {
		if band := Bands[region]; band.Start <= freq && freq <= band.End {
			return region
		}
	}
	return mt.Region_REGION_US
}

// customize applies a fixture's `radio`, through a preset and a slot where they come to the same.
func customize(lora *mt.LoRaConfig, radio *pb.Radio) error {
	base := Presets[mt.Preset_PRESET_LONG_FAST]
	want := Modem{
		Bandwidth: cmp.Or(rf.KHz(radio.GetBandwidthKhz()), base.Bandwidth),
		SF:        cmp.Or(int(radio.GetSpreadingFactor()), base.SF), CR: cmp.Or(int(radio.GetCodingRate()), base.CR),
	}
	same := func(m Modem) bool { return m.Bandwidth == want.Bandwidth && m.SF == want.SF && m.CR == want.CR }
	lora.UsePreset = false
	for preset, modem := range Presets {
		if same(modem) {
			lora.UsePreset, lora.ModemPreset = true, preset
		}
	}
	if !lora.UsePreset {
		lora.Bandwidth, lora.SpreadFactor, lora.CodingRate = uint32(want.Bandwidth/1000), uint32(want.SF), uint32(want.CR)
	}
	if !same(ModemOf(lora)) {
		return fmt.Errorf(
			"the firmware cannot use a bandwidth of %g kHz in region %s; use 31.25, 62.5, 125, 250 or, in a band that wide, 500",
			want.Bandwidth.KHz(),
			codec.Word(lora.Region),
		)
	}
	if freq := rf.MHz(radio.GetFreqMhz()); freq != 0 && freq != Radio(lora, "").Freq {
		lora.OverrideFrequency = float32(radio.GetFreqMhz())
	}
	return nil
}

// PositionOf returns where a fixture puts a node, or nil.
func PositionOf(n *pb.Node) *mt.Position {
	if n.Lat == nil || n.Lon == nil {
		return nil
	}
	return Place(n.GetLat(), n.GetLon())
}

// DefaultChannels are those that a node has from the factory, one for each preset.
var DefaultChannels = func() (channels []*Channel) {
	for _, preset := range slices.Sorted(maps.Keys(Presets)) {
		channels = append(channels, NewChannel(Presets[preset].Name, []byte{1}))
	}
	return append(channels, NewChannel(Custom, []byte{1}))
}()

// MessageKey returns what both ends and a decoder know a message by.
func MessageKey(from, id uint32) string { return fmt.Sprintf("%08x:%08x", from, id) }

// The kinds of nodes.Secret.
const (
	SecretChannel  = "channel"
	SecretIdentity = "identity"
)
