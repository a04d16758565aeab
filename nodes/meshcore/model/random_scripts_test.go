package model_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/engine"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	recordedSeeds = 2
	randomSteps   = 300
)

// Random scripts damage what they send. They keep clear only of input for which the firmware reads memory that it has never written.
func randomScripts(seeds int) (all []script) {
	for seed := range uint64(seeds) {
		for _, role := range []pb.Role{companion, repeater, room, sensor} {
			s := script{name: fmt.Sprint("random-", seed), role: role}
			s.run = func(b *bench) {
				m := &monkey{bench: b, Rand: engine.Stream(seed, "random script", role.String()), tag: u32(1)}
				for range randomSteps {
					m.act()
				}
			}
			if role == companion {
				s.needs = []ability{listsContacts, limitsNumbers}
			}
			all = append(all, s)
		}
	}
	return all
}

type monkey struct {
	*bench
	*rand.Rand
	// tag is what a companion last said that it awaits.
	tag []byte
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func oneOf[T any](m *monkey, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *monkey) chance(percent int) bool { return m.IntN(100) < percent }

func (m *monkey) peer() *mc.Identity { return oneOf(m, alice, alice, bob, carol, twin) }

// bytes are mostly small numbers, which is where the cases are.
func (m *monkey) bytes(n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(m.IntN(oneOf(m, 3, 3, 8, 256)))
	}
	return b
}

func (m *monkey) size(most int) int { return m.IntN(1 + oneOf(m, min(most, 12), most)) }

func (m *monkey) path() mc.Path {
	mode := m.IntN(3)
	return mc.Path{Mode: byte(mode), Hashes: m.bytes(m.IntN(oneOf(m, 3, 3, 21)) * (mode + 1))}
}

// damage leaves the first few bytes as they are.
func (m *monkey) damage(data []byte, keep int) []byte {
	if len(data) <= keep {
		return data
	}
	switch at := keep + m.IntN(len(data)-keep); m.IntN(12) {
	case 0:
		return data[:at]
	case 1:
		data[at] ^= 1 << m.IntN(8)
	case 2:
		return append(data, filler(m.size(30))...)
	}
	return data
}

func (m *monkey) act() {
	m.acknowledge(plainAck)
	switch {
	case m.chance(45):
		m.packet()
	case m.role == companion:
		m.command()
	default:
		m.lines(m.line())
	}
}

func (m *monkey) packet() {
	p := m.payload()
	switch m.IntN(8) {
	case 0, 1:
		p = along(flood(p), m.path())
	case 2:
		p = along(scoped(p, oneOf(m, knownRegions...)), m.path())
	case 3:
		p = along(p, m.through(0, m.bytes(m.IntN(3))...))
	}
	data := m.damage(p.Encode(), 0)
	got, err := mc.ParsePacket(data)
	if len(data) == 0 || len(data) > mc.MaxPacket || err == nil && len(got.Payload) < 9 && got.Type != p.Type {
		return
	}
	if least := map[mc.Type]int{mc.TypeTrace: 9, mc.TypeControl: 1}[got.Type]; err == nil && len(got.Payload) < least {
		return
	}
	for range oneOf(m, 1, 1, 1, 2) {
		m.hearBytes(data)
		if got.Type == mc.TypeMultipart || got.Type == mc.TypeResponse || strings.Contains(m.cause.line, "advert") {
			m.wait(24 * beat)
		}
	}
}

func (m *monkey) payload() mc.Packet {
	peer := m.peer()
	switch m.IntN(12) {
	case 0:
		return m.advert(peer, mc.NodeType(m.IntN(5)), string(filler(m.size(31))))
	case 1:
		return m.groupText(oneOf(m, mc.PublicChannelKey, mc.ChannelKey{1}), string(filler(m.size(160))))
	case 2, 3:
		return m.login(peer, oneOf(m, "password", "password", "", "guest", "\x01", "\x02\x01", "\x03"))
	case 4, 5:
		return m.request(peer, mc.RequestType(oneOf(m, 0, 1, 2, 3, 4, 5, 7)), m.bytes(m.IntN(11))...)
	case 6, 7:
		text := m.line()
		if (len(text)+5)%16 == 0 {
			text += "." // a companion would read past the plaintext
		}
		return m.text(peer, mc.TextType(oneOf(m, 0, 1, 1, 2, 3)), text)
	case 8:
		return m.returnPath(peer, m.path(), oneOf(m, mc.TypeAck, mc.TypeResponse, mc.NoExtra), slices.Concat(m.tag, m.bytes(9+m.size(60)))...)
	case 9:
		return m.from(peer, mc.TypeResponse, m.tag, m.bytes(m.size(160)))
	case 10:
		return oneOf(m, direct(mc.TypeAck, m.tag), discovery(0x80|byte(m.IntN(2)), byte(m.Uint32())),
			direct(mc.TypeTrace, mc.Trace{Tag: m.stamp(), Flags: byte(m.IntN(4)), Hashes: m.self.Public[:8*m.IntN(2)]}.Encode()))
	}
	return direct(mc.Type(m.IntN(16)), m.bytes(9+m.size(175)))
}

func (m *monkey) line() string {
	name := func() string { return oneOf(m, "sco", "#sco", "fife", "eng", "*", "s", "$x", "a b", "") }
	number := fmt.Sprint(oneOf[any](m, m.IntN(5), m.IntN(300)-20, m.Float32()*3, m.NormFloat64()*90, "x"))
	switch m.IntN(8) {
	case 0, 1:
		return "get " + oneOf(m, sortedKeys(settingValues)...)
	case 2:
		return "set " + oneOf(m, "lat", "lon", "name", "tx", "dutycycle", "flood.max", "flood.max.advert", "flood.max.unscoped", "path.hash.mode",
			"advert.interval", "flood.advert.interval", "owner.info", "freq") + " " + number
	case 3:
		return "set " + oneOf(m, "repeat on", "repeat on", "repeat off", "guest.password guest", "allow.read.only on", "multi.acks 1", "multi.acks 0")
	case 4, 5:
		verb := oneOf(m, "put", "put", "allowf", "denyf", "get", "home", "remove", "def", "list", "save")
		return oneOf(m, "region "+verb+" "+name(), "region "+verb+" "+name()+" "+name(), "region", "region default "+oneOf(m, "sco", "eng", "<null>"))
	case 6:
		return fmt.Sprintf("setperm %s %d", m.peer().Public.String()[:oneOf(m, 64, 64, 6, 5)], oneOf(m, 0, 1, 2, 3, 0xC3))
	}
	return oneOf(m, "", "  ", "A1|") + oneOf(m, "clock", "clock sync", "ver", "stats-core", "stats-packets", "stats-radio", "clear stats",
		"get acl", "room.post news", "nonsense", string(filler(m.size(100))))
}

func (m *monkey) command() {
	frame := m.commandFrame()
	if c := mc.Command(frame[0]); c != mc.CmdAddUpdateContact && c != mc.CmdSetDeviceTime {
		frame = m.damage(frame, map[bool]int{true: 7, false: 1}[c == mc.CmdSendChannelTxtMsg])
		m.do(200, slices.Repeat([]byte{2}, 175)) // what a short frame is completed with
	}
	if reply := m.frame(frame); len(reply) > 0 && mc.Code(reply[0]) == mc.RespSent {
		m.tag = awaitedTag(reply)
	}
}

func (m *monkey) commandFrame() []byte {
	peer := m.peer()
	key := peer.Public[:]
	switch m.IntN(10) {
	case 0, 1:
		c, path := contactOf(peer, mc.NodeType(oneOf(m, 0, 1, 1, 2, 3, 4))), m.path()
		if c.Flags = m.bytes(1)[0]; m.chance(50) {
			c.PathLen = path.LengthByte()
			copy(c.Path[:], path.Hashes)
		}
		return c.Encode(byte(mc.CmdAddUpdateContact))[:oneOf(m, 144, 148)]
	case 2:
		text := mc.Text{Timestamp: m.stamp(), Type: mc.TextType(m.IntN(3)), Attempt: m.bytes(1)[0], Text: string(filler(m.size(163)))}
		return (&mc.Outgoing{OnChannel: m.chance(30), Slot: m.bytes(1)[0], To: peer.Public.Prefix(), Text: text}).Encode()
	case 3, 4:
		return oneOf(m, mc.CmdSendLogin, mc.CmdSendStatusReq, mc.CmdSendBinaryReq, mc.CmdSendAnonReq, mc.CmdResetPath, mc.CmdGetContactByKey,
			mc.CmdHasConnection, mc.CmdLogout).Frame(key, m.bytes(m.size(20)))
	case 5:
		return oneOf(m, mc.CmdSendTelemetryReq.Frame(m.bytes(3), key), mc.CmdSendPathDiscoveryReq.Frame([]byte{0}, key),
			mc.CmdGetAdvertPath.Frame([]byte{0}, key), mc.CmdSetDeviceTime.Frame(u32(m.stamp()+m.Uint32N(3000))),
			mc.Channel{Slot: m.bytes(1)[0], Name: "one", Key: mc.ChannelKey{1}}.Encode(byte(mc.CmdSetChannel)),
			mc.CmdImportContact.Frame(flood(m.advert(peer, mc.NodeRoom, "Card")).Encode()))
	case 6:
		return oneOf(m, mc.CmdSyncNextMessage, mc.CmdSyncNextMessage, mc.CmdGetContacts).Frame()
	}
	return oneOf(m, mc.CmdAppStart, mc.CmdDeviceQuery, mc.CmdGetStats, mc.CmdSendSelfAdvert, mc.CmdSetAdvertName, mc.CmdSetAdvertLatLon,
		mc.CmdSetRadioTXPower, mc.CmdSendRawData, mc.CmdGetChannel, mc.CmdSignStart, mc.CmdSignData, mc.CmdSignFinish, mc.CmdSendTracePath,
		mc.CmdSetDevicePIN, mc.CmdSetOtherParams, mc.CmdSendControlData, mc.CmdSetAutoAddConfig, mc.CmdGetAutoAddConfig, mc.CmdSetPathHashMode,
		mc.CmdSendChannelData, mc.CmdSendRawPacket, mc.CmdSetCustomVar, mc.CmdGetDeviceTime, mc.Command(44+m.IntN(6))).Frame(m.bytes(m.size(40)))
}
