package probe

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// onNode makes a probe of an experiment on one node.
func onNode(experiment func(s *subject) string) func(context.Context, target) (string, error) {
	return func(_ context.Context, t target) (seen string, err error) {
		err = t.with(0, func(s *subject) { seen = experiment(s) })
		return seen, err
	}
}

func when(faulty bool, format string, args ...any) string {
	if !faulty {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func wrongAirtime(ctx context.Context, t target) (string, error) {
	for _, size := range []int{10, 50, 128, 255} {
		got, err := native.Airtime(ctx, t.path, size)
		if err != nil {
			return "", fmt.Errorf("%w: %w", errUnanswered, err)
		}
		if want := bridge.UnsetRadio.Airtime(size); (got - want).Abs() > time.Millisecond {
			return fmt.Sprintf(
				"its chip takes %v for %d bytes at %v, where the bench takes %v",
				got,
				size,
				bridge.UnsetRadio,
				want,
			), nil
		}
	}
	return "", nil
}

func unrepeatable(_ context.Context, t target) (string, error) {
	same, err := sameDraws(t, 1, 1)
	return when(!same, "two nodes with one seed draw different random numbers"), err
}

func sharedRandom(_ context.Context, t target) (string, error) {
	same, err := sameDraws(t, 1, 2)
	return when(same, "every node draws the same random numbers, so relays of a flood collide"), err
}

func sameDraws(t target, seedA, seedB uint64) (bool, error) {
	var a, b string
	if err := t.with(seedA, func(s *subject) { a = draws(s) }); err != nil {
		return false, err
	}
	err := t.with(seedB, func(s *subject) { b = draws(s) })
	return a == b, err
}

// draws returns something that only the node's random numbers decide: a companion's request, which is
// padded with them, or the times of some relays.
func draws(s *subject) string {
	if s.companion() {
		peer := s.addContact(0)
		s.command(wire.CmdSendStatusReq.Frame(peer[:]), wire.RespSent)
		return string(s.mustSend("a request").Data)
	}
	const floods = 8
	batch := floods
	if s.needsAirtime() {
		batch = 1 // a relay would have it miss the next flood
	}
	s.ask("set repeat on")
	var relays strings.Builder
	for first := 0; first < floods; first += batch {
		for n := range batch {
			s.hear(uint32(first + n))
			s.run(step)
		}
		for range batch {
			fmt.Fprint(&relays, s.mustSend("a relay"))
		}
	}
	return relays.String()
}

func phantomPackets(s *subject) string {
	const busy = 200 * time.Millisecond
	s.hear(1)
	s.run(2 * step)
	s.detect()
	s.run(busy)
	heard := len(s.frames(wire.PushLogRXData))
	if !s.companion() {
		heard = int(s.figure("stats-packets", "recv"))
	}
	return when(heard > 1, "in %v of a busy channel it read its last packet %d more times", busy, heard-1)
}

// holdsBack has an advert come due while a packet arrives, and reports whether the node keeps it back.
func holdsBack(s *subject) bool {
	// Long enough for the radio to see a header, and too short for the firmware to distrust it.
	const margin = 200 * time.Millisecond
	asked := s.rig.Now()
	s.advert()
	delay := s.mustSend("an advert").At - asked
	s.idle(margin)
	if delay > margin {
		s.advert()
		s.idle(delay - margin)
		s.detect()
		s.run(margin)
	} else {
		s.detect()
		s.run(margin)
		s.advert()
	}
	_, sent := s.sends(2 * margin)
	return !sent
}

func neverBusy(s *subject) string {
	if !holdsBack(s) {
		return "it sends over a packet that it is receiving"
	}
	s.lose()
	s.mustSend("once the channel is free")
	return ""
}

func staysBusy(s *subject) string {
	// Twice the firmware's longest back-off. It distrusts the chip's flags only after 2 s.
	const prompt = 800 * time.Millisecond
	if !holdsBack(s) {
		return ""
	}
	s.lose()
	lost := s.rig.Now()
	late := s.mustSend("once the channel is free").At - lost
	return when(late > prompt, "it takes the channel for busy for %v after a lost packet", late.Round(10*step))
}

func hidesKey(s *subject) string {
	s.write(wire.AppendFrame(nil, wire.CmdExportPrivateKey.Frame(), true))
	exported := s.runUntil(replyTime, func() bool { return len(s.frames(wire.RespPrivateKey)) > 0 })
	return when(!exported, "a companion cannot export its private key")
}

func noContacts(s *subject) string {
	const contacts = 12
	for n := range byte(contacts) {
		s.addContact(n)
	}
	s.command(wire.CmdGetContacts.Frame(), wire.RespEndOfContacts)
	listed := len(s.frames(wire.RespContact))
	return when(listed < contacts, "a companion leaves %d of %d contacts out of its list", contacts-listed, contacts)
}

// brokenMin uses a command that passes its argument through the platform's min().
func brokenMin(s *subject) string {
	var seen string
	if s.companion() {
		const hops = 3
		s.command(wire.CmdSetAutoAddConfig.Frame([]byte{0, hops}), wire.RespOK)
		config := s.command(wire.CmdGetAutoAddConfig.Frame(), wire.RespAutoAddConfig)
		seen = when(!bytes.HasSuffix(config, []byte{0, hops}), "it does not keep the hop limit for adding contacts")
	} else {
		seen = when(s.ask("neighbor.remove 0102") != "OK", "`neighbor.remove` refuses a good key")
	}
	if s.ended() {
		return "it crashes when it limits a number"
	}
	return seen
}

var otherRadio = wire.Radio(rf.MHz(869.525), rf.KHz(250), 11, 5)

func forgetsRadio(s *subject) string {
	want := wire.ParamsOf(otherRadio)
	s.command(wire.CmdSetRadioParams.Frame(want.Append(nil)), wire.RespOK)
	s.restart()
	info, _ := wire.ParseSelfInfo(s.command(wire.CmdAppStart.Frame(make([]byte, 7)), wire.RespSelfInfo))
	if info.Radio.BandwidthHz != want.BandwidthHz || !s.rig.Radio().Hears(otherRadio) {
		return "a companion loses its radio settings at each boot"
	}
	return rounded(rf.KHz(float64(info.Radio.FreqKHz)))
}

func roundsFrequency(s *subject) string {
	s.ask(
		fmt.Sprintf("set radio %g,%g,%d,%d", otherRadio.Freq.MHz(), otherRadio.Bandwidth.KHz(), otherRadio.SF, otherRadio.CR),
	)
	s.restart()
	return rounded(s.rig.Radio().Freq)
}

// rounded takes the frequency of a node that was tuned to otherRadio and restarted.
func rounded(got rf.Hz) string {
	want := otherRadio.Freq
	return when(max(got-want, want-got) > 500, "%.3f MHz becomes %.3f after a restart", want.MHz(), got.MHz())
}

func forgetsClock(s *subject) string {
	const seen = "its clock goes back at a restart, as on a board with no battery for it"
	date := time.Date(2090, time.June, 1, 0, 0, 0, 0, time.UTC)
	if s.companion() {
		s.command(wire.CmdSetDeviceTime.Frame(binary.LittleEndian.AppendUint32(nil, uint32(date.Unix()))), wire.RespOK)
		s.restart()
		r := wire.NewReader(s.command(wire.CmdGetDeviceTime.Frame(), wire.RespCurrTime))
		r.U8()
		return when(int64(r.U32()) < date.Unix(), seen)
	}
	s.ask(fmt.Sprint("time ", date.Unix()))
	s.restart()
	return when(!strings.Contains(s.ask("clock"), strconv.Itoa(date.Year())), seen)
}

func ignoresReboot(s *subject) string {
	s.idle(time.Second + step)
	s.write([]byte("reboot\r"))
	if s.runUntil(4*replyTime, func() bool { return s.rig.Reboots > 0 }) {
		return ""
	}
	if s.ended() {
		s.giveUp("`reboot` ends it with a status other than 0, which the bench takes for a crash")
	}
	return when(s.figure("stats-core", "uptime_secs") > 0, "`reboot` does nothing")
}

func hidesPower(s *subject) string {
	const dbm = 14
	s.ask(fmt.Sprint("set tx ", dbm))
	got := native.Chip(s.rig.Node()).PA
	return when(got != dbm, "its chip reports %d for a power of %d dBm", got, dbm)
}

func fixedSignal(s *subject) string {
	s.hear(1)
	s.run(2 * step)
	rssi, snr := s.lastSignal()
	return when(rssi != heardAt, "it sees every packet at %g dBm and %g dB", rssi, snr)
}
