package model_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/server"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func serverScripts() []script {
	all := []script{
		{"limits", repeater, floodLimits, nil},
		{"strangers", repeater, anonymousRequests, nil},
		{"duty-cycle", repeater, dutyCycle, nil},
		{"weak-floods", repeater, weakFloods, []ability{limitsNumbers}},
		{"duplicates", repeater, duplicates, nil},
		{"busy-channel", repeater, busyChannel, []ability{listensFirst}},
		{"neighbours", repeater, neighbours, []ability{hasNeighbours}},
		{"posts", room, posts, nil},
		{"history", sensor, history, nil},
	}
	for _, role := range []pb.Role{repeater, room, sensor} {
		all = append(all,
			script{"console", role, console, nil},
			script{"settings", role, consoleSettings, nil},
			script{"regions", role, regions, nil},
			script{"relaying", role, relaying, nil},
			script{"delays", role, delays, nil},
			script{"clients", role, clients, nil},
			script{"timers", role, timers, nil},
			script{"restart", role, serverRestart, []ability{keepsDecimals}},
			script{"log", role, packetLog, []ability{appendsToFiles}},
			script{"erase", role, erase, []ability{erases}},
		)
	}
	return all
}

// getAll asks for every setting that is modelled.
func (b *bench) getAll() {
	for _, line := range server.Commands(nodeType(b.role)) {
		boardsOwn := b.likeBoard && strings.HasPrefix(line, "get pwrmgt.") // built-in nodes have no power management
		if strings.HasPrefix(line, "get ") && line != "get bridge." && !boardsOwn {
			b.lines(line)
		}
	}
}

// stop types a command that does not return on a board, and cycles the power. A host build goes on, so what it says is not compared.
func (b *bench) stop(line string) {
	b.rig.Write([]byte(line + "\r"))
	if err := b.rig.Run(beat); !errors.Is(err, nodes.ErrSwitchedOff) {
		must(b.t, err)
	}
	b.steps = append(b.steps, step{input: fmt.Sprintf("the line %q", line), line: line})
	b.cycle()
}

func (b *bench) serverStats() { b.lines("stats-core", "stats-radio", "stats-packets") }

func console(b *bench) {
	b.getAll()
	b.lines("", " ", "help", "ver", "version", "board", "  clock", "7F|clock", "7F|x", "7F|get acl", "get", "get txx", "get nothing", "set nothing 1",
		"set name", "time 5", "time 1800000000x", "clock sync", "clock", "password new and far too long", "stats-cores", "stats-core x",
		"clear stats", "sensor get gps", "sensor set gps 1", "sensor list", "powersaving", "powersaving on", "powersaving", "powersaving off",
		"neighbors", "neighbor.remove 1", "discover.neighbors now", "discover.neighbors ", "room.post ", "room.post hello",
		"io", "io s1", "magic", "magical", "erased", "log stop", "tempradio 1,2,3", "tempradio 869.5,250,9,5,0", "advert", "advert.zerohop")
	b.wait(2 * time.Second)
	b.serverStats()
	b.write([]byte("get na"))
	b.write([]byte("me\r"))
	b.write([]byte("\nget role\r\n"))
	b.write([]byte("get role\rget name\r"))
	b.write([]byte("get role\x00 and more\r"))
	b.write([]byte("get \x00name"))
	b.write([]byte("role\r"))
	b.lines("set owner.info " + string(filler(130)))
	b.lines("get owner.info")
	for _, line := range []string{"reboot", "clkreboot", "poweroff", "shutdown"} {
		b.stop(line)
		b.lines("clock")
	}
}

var settingValues = map[string][]string{
	"name":                  {"A [b]", "Hill top", string(filler(40)), "", "Caf\xc3\xa9"},
	"lat":                   {"56.123456", "-0.5x", "1e-9", "abc", "3000000000"},
	"lon":                   {" -179.9999", "+.25", "1e2"},
	"owner.info":            {"Ann|ann@example.org", ""},
	"guest.password":        {"0123456789abcdefgh", "guest"},
	"allow.read.only":       {"online", "yes"},
	"prv.key":               {"00", strings.Repeat("0", 128), fmt.Sprintf("%x", alice.Private)},
	"radio.rxgain":          {"on"},
	"radio.fem.rxgain":      {"on"},
	"radio.fem.txgain":      {"on"},
	"adc.multiplier":        {"1.5"},
	"radio":                 {"869.525,250,11", "149,250,11,5", "910.525,62.5,7,5,9", "433,7.8,261,8", "869.618, 41.7,8,8"},
	"freq":                  {"915.0001", "0"},
	"tx":                    {"14", "-9", "30", "200"},
	"af":                    {"2.5", "0", "-0.5", "1"},
	"dutycycle":             {"0.5", "101", "10", "9.99", "33.3", "100"},
	"cad":                   {"on", "off"},
	"agc.reset.interval":    {"7", "1030", "-4", "0"},
	"int.thresh":            {"0", "256"},
	"repeat":                {"off", "of", "offline", "on"},
	"rxdelay":               {"20.5", "-1", "10.1", "0"},
	"txdelay":               {"2.1", "0.2", "nan"},
	"direct.txdelay":        {"-0.1", "0.3"},
	"flood.max":             {"65", "259", "-1", "0"},
	"flood.max.advert":      {"65", "64"},
	"flood.max.unscoped":    {"65", "3"},
	"path.hash.mode":        {"3", "2"},
	"multi.acks":            {"1", "300"},
	"loop.detect":           {"on", "minimal", "moderately", "strict", "off"},
	"advert.interval":       {"59", "241", "61", "-5"},
	"flood.advert.interval": {"2", "169", "168", "0"},
}

func consoleSettings(b *bench) {
	for _, name := range sortedKeys(settingValues) {
		for _, value := range settingValues[name] {
			b.lines("set "+name+" "+value, "get "+name)
		}
	}
	if !b.likeBoard {
		b.lines("set lat 2147") // beyond this, what an advert says depends on the processor
	}
	b.lines("advert")
	b.wait(2 * time.Second)
}

func regions(b *bench) {
	for line := range strings.SplitSeq("| put| put sco| put #fife sco| put fife| put fife sc| put a*b| put sco sco| put x nowhere| put $private|"+
		" get fi| get sco| get *| get zz| denyf fife| denyf *| allowf zz| list allowed| list denied| list all| list|| home| home fife| home zz|"+
		" home| default| default eng| default| default a*b| default $private| remove sco| remove fi| remove *| remove fife| home| save| what|s| |"+
		"  put| def| def a b|a c,* d| def |a| def a|| def a|zz| def a*b| default <null>| allowf *| list denied| put  sco| put "+string(filler(40))+"|", "|") {
		b.lines("region" + line)
	}
	b.lines("region def uk north|uk south,* eu", "region def |a", "region def a|", "region def a|zz", "region denyf uk", "region load")
	b.lines("*", " uk F", "  wales F", "  ni", "    deep F", " fife^ F", " *", "        far", "", "region", "region home", "region default")
	for i := range 34 {
		b.lines(fmt.Sprintf("region put region-%d", i))
	}
	b.lines("region", "region list allowed", "region default another")
}

func clients(b *bench) {
	ask := func(peer *mc.Identity) {
		for t := range mc.RequestType(9) {
			b.hear(b.request(peer, t))
		}
		b.hear(flood(b.request(peer, mc.RequestTelemetry, 0xFF), 1, 2), b.request(peer, mc.RequestAccessList, 1),
			b.text(peer, mc.TextCommand, "get name"), b.text(peer, mc.TextSigned, "get name"))
	}
	b.lines("set guest.password guest", "set owner.info Ann|Fife", "region put sco", "region default fife")
	first := b.login(alice, "password")
	b.hear(b.login(bob, "wrong"), b.login(bob, ""), flood(b.login(alice, "password"), 1), first, b.login(twin, "guest"), b.login(twin, ""),
		along(scoped(b.login(alice, ""), "sco"), mc.Path{Mode: 2, Hashes: filler(6)}), scoped(b.login(alice, ""), "eng"))
	ask(alice)
	ask(twin)
	b.hear(b.returnPath(alice, mc.Path{Mode: 1, Hashes: filler(4)}, mc.NoExtra), b.from(alice, mc.TypePath, []byte{0xC1}),
		b.from(alice, mc.TypeResponse, filler(9)), b.login(alice, ""))
	ask(alice)
	stamp := b.stamp()
	for attempt := range byte(2) {
		b.hear(b.from(alice, mc.TypeText, mc.Text{Timestamp: stamp, Type: mc.TextCommand, Attempt: attempt, Text: "clock"}.Encode()),
			b.from(alice, mc.TypeRequest, u32(stamp), []byte{3, 0, attempt}),
			b.from(alice, mc.TypeText, mc.Text{Timestamp: stamp - 9, Attempt: attempt, Text: "clock"}.Encode()))
	}
	b.stamps += 10000
	for _, line := range []string{"clock sync", "clock sync", "01|ver", "get prv.key", "set freq 900", "get acl", "stats-core", "log", "erase", "region"} {
		b.hear(b.text(alice, mc.TextCommand, line))
	}
	b.lines("set allow.read.only on", "setperm", "setperm 12", "setperm 123 1", "setperm 12 1", "setperm 12 0", fmt.Sprintf("setperm %v 65", bob.Public))
	b.hear(b.login(carol, "wrong"), b.login(bob, ""))
	ask(bob)
	b.lines("get acl", fmt.Sprintf("setperm %x 4", bob.Public[:3]))
	for i, peer := range crowd[4:24] {
		b.hear(b.login(peer, []string{"password", "guest"}[i%2]))
	}
	b.hear(b.request(alice, mc.RequestAccessList), b.text(alice, mc.TextPlain, "get role"), b.request(twin, mc.RequestTelemetry))
	b.lines("get acl")
	b.serverStats()
}

func discovery(first, types byte, since ...uint32) mc.Packet {
	return direct(mc.TypeControl, slices.Concat([]byte{first, types}, u32(77), u32(since...)))
}

func anonymousRequests(b *bench) {
	b.lines("set owner.info Ann", "region put sco", "region save")
	anon := func(body ...byte) mc.Packet { return b.from(alice, mc.TypeAnonRequest, u32(b.stamp()), body) }
	b.hear(anon(1, 0), anon(2, 0x41, 1, 2), flood(anon(3, 0)), anon(4, 0), anon(3, 0xC1), anon(3, 1, 9), anon(3, 0))
	b.hear(discovery(0x80, 4), discovery(0x81, 0xFF, 1754700000), discovery(0x80, 0xFB), discovery(0x80, 4, 1800000000), discovery(0x80, 4))
	b.skip(3 * time.Minute)
	b.lines("set repeat off")
	b.hear(anon(3, 0), discovery(0x80, 4))
}

func neighbours(b *bench) {
	shared := b.advert(dave, mc.NodeRepeater, "Shared")
	shared.Route = mc.RouteScopedDirect
	b.hear(b.login(alice, "password"), b.advert(bob, mc.NodeRoom, "Room"), flood(b.advert(carol, mc.NodeRepeater, "Far"), 1), shared)
	b.lines("neighbors", "discover.neighbors")
	answer := func(first byte, peer *mc.Identity, tag []byte) {
		b.hear(direct(mc.TypeControl, slices.Concat([]byte{first, 0}, tag, peer.Public[:])))
	}
	tag := b.sent[0].Payload[2:6]
	answer(0x92, bob, tag)
	answer(0x92, b.self, tag)
	answer(0x94, carol, tag)
	answer(0x92, carol, u32(1))
	b.skip(time.Minute)
	answer(0x92, dave, tag)
	peers := crowd[4:58]
	if b.likeBoard {
		peers = crowd[14:58] // its build chooses the size of its table, so that is not filled
	}
	for i, peer := range peers {
		b.hearFor(b.advert(peer, mc.NodeRepeater, "").Encode(), time.Second)
		if i == 9 || i == len(peers)-1 {
			b.lines("neighbors")
			for _, args := range [][]byte{{0, 255, 0, 0, 0, 4}, {0, 3, 2, 0, 1, 99}, {0, 9, 200, 0, 0, 0}, {0, 9, 0, 0, 9, 1}, {1}} {
				b.hear(b.request(alice, mc.RequestNeighbours, args...))
			}
		}
	}
	b.lines(fmt.Sprintf("neighbor.remove %x", crowd[57].Public[:2]), "neighbors", "neighbor.remove ", "neighbors")
}

// acknowledge answers the posts that the node sent in the last step.
func (b *bench) acknowledge(how func(to *mc.Identity, ack []byte) mc.Packet) {
	for _, tx := range b.sent {
		if text, _ := mc.ParseText(tx.plain); tx.Type == mc.TypeText && text.Type == mc.TextSigned {
			b.hearFor(how(tx.to, u32(text.Ack(tx.to.Public), b.stamp())).Encode(), beat)
		}
	}
}

func plainAck(_ *mc.Identity, ack []byte) mc.Packet { return direct(mc.TypeAck, ack) }

func posts(b *bench) {
	follow := func(beats int, how func(*mc.Identity, []byte) mc.Packet) {
		for range beats {
			b.wait(beat)
			b.acknowledge(how)
		}
	}
	keepAlive := func(peer *mc.Identity, since uint32) { b.hear(b.request(peer, mc.RequestKeepAlive, u32(since)...)) }
	b.lines("set guest.password hello", "set allow.read.only on", "region default sco", "set multi.acks 1")
	b.hear(b.login(alice, "hello"), b.login(bob, "reader"), b.text(bob, mc.TextPlain, "may not post"))
	post := mc.Text{Timestamp: b.stamp(), Text: string(filler(158))}
	for post.Attempt = range byte(2) {
		b.hear(b.from(alice, mc.TypeText, post.Encode()), b.returnPath(alice, hops(1), mc.NoExtra))
	}
	b.lines("room.post from the room")
	follow(40, func(to *mc.Identity, ack []byte) mc.Packet { return b.returnPath(to, hops(2), mc.TypeAck, ack...) })

	b.lines("room.post never acknowledged")
	b.wait(40 * time.Second)
	keepAlive(alice, 0)
	follow(12, plainAck)
	keepAlive(alice, 1)
	follow(16, plainAck)

	b.wait(30 * time.Second)
	b.skip(10 * time.Minute)
	for i := range 34 {
		b.lines(fmt.Sprint("room.post number ", i))
	}
	b.hear(b.login(carol, "password"), b.returnPath(carol, hops(), mc.NoExtra))
	keepAlive(carol, 0)
	follow(60, plainAck)
	b.hear(b.request(carol, mc.RequestStatus))
}

func history(b *bench) {
	b.hear(b.login(alice, "password"), discovery(0x80, 0x10), discovery(0x81, 0x10, 5), discovery(0x80, 4))
	for range 3 {
		for _, args := range [][]byte{u32(600, 0), u32(100000, 0), u32(1000, 400), u32(0, 0), u32(600, 0, 1)} {
			b.hear(b.request(alice, mc.RequestAverages, args...))
		}
		b.skip(11 * time.Minute)
	}
}

func timers(b *bench) {
	if b.likeBoard {
		b.lines("powersaving on") // a board that sleeps gets through the hours sooner
	}
	b.lines("set advert.interval 60", "set flood.advert.interval 3", "region default sco", "set path.hash.mode 1", "tempradio 910.525,250,8,6,1")
	for _, idle := range []time.Duration{0, 57 * time.Second, 58*time.Minute + 55*time.Second, time.Hour - 3*time.Second, time.Hour - 3*time.Second} {
		b.skip(idle)
		b.wait(3 * time.Second)
		b.note("%v", b.rig.Radio())
	}
}

func serverRestart(b *bench) {
	b.lines("set name Kept \"it\"", "set lat 56.1234567", "set lon -3.0000004", "set radio 869.5253,500,7,6", "set rxdelay 1.23456", "set tx 10",
		"set owner.info A|B", "password secret", "set repeat on", "set loop.detect strict", "set advert.interval 100", "set dutycycle 7",
		"region put sco", "region put fife sco", "region home fife", "region default sco", "region denyf *", "region save", "region put lost",
		fmt.Sprintf("setperm %v 2", bob.Public))
	b.hear(b.login(alice, "secret"), b.returnPath(alice, hops(1, 2), mc.NoExtra), b.login(carol, ""))
	b.wait(5 * time.Second)
	b.lines(fmt.Sprintf("setperm %v 3", dave.Public))
	b.cycle()
	b.note("%v", b.rig.Radio())
	b.getAll()
	b.lines("region", "region default", "advert")
	b.wait(2 * time.Second)
	b.hear(b.request(alice, mc.RequestTelemetry))
	b.lines(fmt.Sprintf("set prv.key %x", carol.Private))
	b.cycle()
	b.self = carol
	b.hear(b.request(alice, mc.RequestTelemetry))
}

func packetLog(b *bench) {
	b.lines("log", "log start", "set repeat on")
	b.hear(scoped(b.login(alice, "password"), "eng"), b.groupText(mc.PublicChannelKey, "logged"))
	b.lines("log stop")
	b.hear(b.groupText(mc.PublicChannelKey, "not logged"))
	b.cycle()
	b.lines("log", "log erase", "log")
}

// erase leaves a node that adverts every two minutes, until a setting is saved.
func erase(b *bench) {
	b.lines("set name Before", "region put sco", "region save", "erase", "get name", fmt.Sprintf("set prv.key %x", b.self.Private))
	b.cycle()
	b.lines("get name", "region", "get radio", "get advert.interval")
	if b.likeBoard {
		b.tolerance = bootTolerance
	}
	for range 3 {
		b.skip(118 * time.Second)
		b.wait(2 * time.Second)
		b.lines("set lat 1")
	}
}
