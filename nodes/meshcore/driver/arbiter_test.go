package driver_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/driver"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestTheAppGetsEveryReplyOfItsOwnAndNoneOfTheBenchs(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, line()...)
		alice, bob := b.stations[0], b.stations[3].key()
		alice.Serve()
		commands := map[wire.Code][]byte{
			wire.RespCurrTime:          wire.CmdGetDeviceTime.Frame(),
			wire.RespBattAndStorage:    wire.CmdGetBattAndStorage.Frame(),
			wire.RespErr:               {200},
			wire.RespSelfInfo:          wire.CmdAppStart.Frame(make([]byte, 7)),
			wire.RespContactsStart:     wire.CmdGetContacts.Frame(),
			wire.RespContact:           wire.CmdGetContactByKey.Frame(bob[:]),
			wire.PushTelemetryResponse: wire.CmdSendTelemetryReq.Frame(make([]byte, 3)),
			wire.RespDisabled:          {}, // which has no reply
		}
		codes := []wire.Code{9, 12, 1, 5, 2, 3, 0x8B, 15}
		rapid.Check(t, func(t *rapid.T) {
			want, asked, answered := map[wire.Code]int{}, 0, 0
			var stream []byte
			for _, code := range rapid.SliceOfN(rapid.SampledFrom(codes), 1, 12).Draw(t, "commands") {
				stream = append(wire.AppendFrame(stream, commands[code], true), rapid.SampledFrom([]string{"", "noise"}).Draw(t, "between")...)
				want[code]++
			}
			for len(stream) > 0 {
				size := rapid.IntRange(1, len(stream)).Draw(t, "write")
				alice.FromApp(stream[:size])
				stream = stream[size:]
				if rapid.Bool().Draw(t, "bench") {
					asked++
					alice.Type("get name", time.Second, func(reply string, err error) {
						if reply == "> Alice" && err == nil {
							answered++
						}
					})
				}
				b.run(time.Duration(rapid.IntRange(0, 3).Draw(t, "ms")) * time.Millisecond)
			}
			b.run(2 * time.Second)
			got := map[wire.Code]int{}
			for _, frame := range alice.frames() {
				got[wire.Code(frame[0])]++
			}
			// The firmware refuses a second listing during the first.
			got[wire.RespErr] -= want[wire.RespContactsStart] - got[wire.RespContactsStart]
			for _, code := range []wire.Code{9, 12, 1, 5, 0x8B} {
				if got[code] != want[code] {
					t.Errorf("the app got %d of %v, want %d", got[code], code, want[code])
				}
			}
			if answered != asked || want[wire.RespSelfInfo] == 0 && got[wire.RespEndOfContacts] != got[wire.RespContactsStart] {
				t.Errorf("the bench got %d of %d answers, and the app %v", answered, asked, got)
			}
		})
	})
}

func TestTheProtocolVersionStaysAsItBootedOrAsTheAppAnnouncedIt(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, companion("Alice"), companion("Bob"))
		alice, bob := b.stations[0], b.stations[1]
		alice.Serve()
		for _, want := range []wire.Code{wire.RespChannelMsgRecv, wire.RespChannelMsgRecvV3} {
			alice.ask("ver")
			alice.ask("get radio")
			alice.receive(bob.send(nodes.Outgoing{Text: "hello"}))
			if got := wire.Code(alice.command(wire.CmdSyncNextMessage.Frame())[0]); got != want {
				t.Errorf("got %v, want %v", got, want)
			}
			alice.command(wire.CmdDeviceQuery.Frame([]byte{3}))
		}
	})
}

func TestHalfAFrameOfTheLastClientIsDropped(t *testing.T) {
	alice := newBench(t, false, companion("Alice")).stations[0]
	alice.FromApp([]byte{'<', 50, 0, 8, 'x'})
	alice.expect("get name", "> Alice")
	alice.Attach()
	if reply := alice.command(wire.CmdGetDeviceTime.Frame()); wire.Code(reply[0]) != wire.RespCurrTime {
		t.Errorf("got %x", reply)
	}
}

func TestARebootRestartsOnceAndKeepsWhatTheAppSet(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, companion("Alice"), companion("Bob"))
		alice, bob := b.stations[0], b.stations[1].key()
		alice.command(wire.ParamsOf(driver.Protocol.Radio(&pb.Node{Radio: otherRadio})).Append(wire.CmdSetRadioParams.Frame()))
		alice.command(wire.CmdSetRadioTXPower.Frame([]byte{3}))
		alice.expectPower(3)
		alice.command(wire.CmdRemoveContact.Frame(bob[:]))
		alice.write(wire.CmdReboot.Frame([]byte("reboot")))
		b.run(5 * time.Second)
		alice.expect("reboot", "")
		b.run(5 * time.Second)
		alice.expect("get radio", "> 869.525,250,9,7")
		alice.expectRadio(otherRadio)
		alice.expectPower(3)
		if alice.boots != 3 || len(alice.contacts()) > 0 {
			t.Errorf("it booted %d times, and knows %q", alice.boots, alice.contacts())
		}
	})
}

func TestAFactoryResetLeavesABlankNodeThatTheNextSessionProvisions(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		fixture := []*pb.Node{companion("Alice"), companion("Bob")}
		fixture[0].Radio = otherRadio
		b := newBench(t, native, fixture...)
		alice, key := b.stations[0], b.stations[0].key()
		alice.Serve()
		alice.write(wire.CmdFactoryReset.Frame([]byte("reset")))
		b.run(5 * time.Second)
		if replies := alice.replies(); slices.ContainsFunc(replies, func(f []byte) bool { return wire.Code(f[0]) != wire.RespOK }) {
			t.Errorf("the app got %x", replies)
		}
		alice.expectRadio(nil)
		if alice.boots != 2 || alice.ask("get name") == "> Alice" || len(alice.contacts()) > 0 {
			t.Errorf("it booted %d times, is called %s, and knows %q", alice.boots, alice.ask("get name"), alice.contacts())
		}
		alice = b.resumed(fixture...).stations[0]
		if alice.expect("get name", "> Alice"); alice.key() != key {
			t.Errorf("its key is %v, want %v", alice.key(), key)
		}
	})
}

func TestRequestsFailWhenTheNodeLosesPower(t *testing.T) {
	for _, s := range newBench(t, false, everyRole()...).stations {
		_, err := s.wait(func(done func(string, error)) {
			s.Type("get name", time.Second, done)
			s.powerOff()
		})
		if _, off := s.try("get name"); !errors.Is(err, apierr.State) || !errors.Is(off, apierr.State) {
			t.Errorf("got %v, and then %v", err, off)
		}
	}
}

func TestFaultsComeAboutThroughTheFirmware(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, companion("Alice"), repeater("Hill"))
		alice, breakable := b.stations[0], b.stations[0].Driver.(nodes.Breakable)
		do := func(request func(done func(error))) {
			t.Helper()
			_, err := b.wait(func(done func(string, error)) { request(func(err error) { done("", err) }) })
			b.must(err)
		}
		for _, s := range b.stations {
			do(func(done func(error)) { s.Driver.(nodes.Breakable).ShiftClock(48*time.Hour, done) })
			s.cycle()
			if clock := s.ask("clock"); !strings.Contains(clock, "2026-09-03") && !strings.Contains(clock, "3/9/2026") {
				t.Errorf("the clock of %s reads %s", s.spec.GetName(), clock)
			}
		}
		do(func(done func(error)) { breakable.FillContacts(10, done) })
		if list := alice.ask("contacts"); strings.Count(list, "\n") != 9 {
			t.Errorf("the contacts are %s", list)
		}
		do(func(done func(error)) { breakable.FillContacts(0, done) })
		alice.Serve()
		for n, packet := range [][]byte{breakable.Stranger(1), breakable.Backlog(1), breakable.Backlog(2)} {
			host{alice}.Deliver(packet)
			b.run(time.Second)
			if want := []wire.Code{wire.PushContactsFull, wire.PushMsgWaiting}[min(n, 1)]; !slices.ContainsFunc(alice.frames(), func(f []byte) bool { return wire.Code(f[0]) == want }) {
				t.Errorf("packet %d brought no %v", n, want)
			}
		}
		for n := range 2 {
			if m, _ := wire.ParseIncoming(alice.command(wire.CmdSyncNextMessage.Frame())); m.Text.Text != fmt.Sprint("Stranger: backlog ", n+1) {
				t.Errorf("the queue has %+v", m)
			}
		}
	})
}

func TestARealRadioIsOnlyRead(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, companion("Desk"), companion("A Friend"))
		radio, friend := b.stations[0], b.stations[1]
		radio.powerOff()
		var written []wire.Command
		radio.node = tap{radio.node, &wire.Splitter{ToNode: true}, &written}
		spec := &nodes.Spec{Node: companion("usb"), Traits: nodes.Traits{RestartsItself: true}}
		radio.Driver = driver.Protocol.NewMesh(1).Add(spec, host{radio})
		b.must(radio.Install())
		b.must(radio.powerOn(nodes.Boot{Provision: true}))
		for _, command := range written {
			if !slices.Contains([]wire.Command{wire.CmdDeviceQuery, wire.CmdAppStart, wire.CmdGetChannel, wire.CmdGetContacts}, command) {
				t.Errorf("the radio was sent %v", command)
			}
		}
		radio.expect("msg A Friend over the air", "OK")
		friend.receive(radio.sent[0].Key)
		b.run(5 * time.Second)
		if m := radio.receive(friend.send(nodes.Outgoing{To: "Desk", Text: "back"})); m.From != "A Friend" || m.To != "usb" {
			t.Errorf("got %+v", m)
		}
	})
}
