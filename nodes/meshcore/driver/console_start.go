package driver

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// consoleSetup is one Start of a repeater, room or sensor.
type consoleSetup struct {
	*console
	rig  *engine.Rig
	boot nodes.Boot
}

func (c *console) Start(rig *engine.Rig, boot nodes.Boot) error {
	defer leave(rig)
	if !c.spec.Provisioned {
		return c.readRadio(rig)
	}
	s := consoleSetup{c, rig, boot}
	rig.Instant = true
	if err := c.takeUp(rig, boot); err != nil {
		return err
	}
	if boot.Provision {
		return inOrder(s.provision, s.setClockLast)
	}
	return inOrder(func() error { return s.resume() }, s.setClockLast)
}

func (s consoleSetup) timeLine() string { return fmt.Sprint("time ", s.clock.resume(s.boot.Date)) }

// setClockLast is for a node whose clock would otherwise gain the seconds that its settings take to save.
func (s consoleSetup) setClockLast() error {
	if !s.spec.TakesTime {
		return nil
	}
	return s.apply(s.timeLine())
}

// resume gives a node that has just booted its workarounds and its clock, with some lines around the clock's.
func (s consoleSetup) resume(settings ...string) error {
	if err := inOrder(s.advanceRNG, s.stagger); err != nil {
		return err
	}
	afterName := 0
	if len(settings) > 0 && strings.HasPrefix(settings[0], "set name ") {
		afterName = 1
	}
	if !s.spec.TakesTime {
		settings = slices.Insert(settings, afterName, s.timeLine())
	}
	if err := s.apply(settings...); err != nil {
		return err
	}
	return s.identify()
}

// provision applies what has changed in the fixture. The radio comes first, since it may take a restart.
func (s consoleSetup) provision() error {
	if err := s.checkName(); err != nil {
		return err
	}
	wanted := consoleSettings(s.spec)
	changed, undo := s.kept.changes(wanted)
	if err := s.takeBack(undo); err != nil {
		return err
	}
	var lines []string
	var own []*setting
	for _, setting := range changed {
		if setting.own() {
			own = append(own, setting)
		}
		for _, line := range setting.commands {
			lines = append(lines, string(line))
		}
	}
	if len(lines) > 0 && strings.HasPrefix(lines[0], "set radio ") {
		if err := s.tune(lines[0]); err != nil {
			return err
		}
		lines = lines[1:]
	}
	if err := s.resume(lines...); err != nil {
		return err
	}
	for _, command := range own {
		if err := s.runCommand(command); err != nil {
			return err
		}
	}
	s.provisioned(wanted, openingLines(s.spec))
	if len(own)+len(undo) == 0 {
		return nil
	}
	return s.settle()
}

// factoryNames are what nodes call themselves on blank flash.
var factoryNames = map[wire.NodeType]string{
	wire.NodeRepeater: "repeater", wire.NodeRoom: "Test BBS", wire.NodeSensor: "sensor",
}

func (s consoleSetup) checkName() error {
	if s.boot.Kept == nil {
		return nil
	}
	replies, err := s.ask("get name")
	if err == nil {
		s.checkKept(strings.TrimPrefix(replies[0], "> "), factoryNames[s.kind])
	}
	return err
}

// takeBack types the lines that undo settings, and sees their effect on to the flash, since a restart may follow.
func (s consoleSetup) takeBack(undo [][]byte) error {
	lines := strings.FieldsFunc(string(bytes.Join(undo, []byte("\r"))), func(r rune) bool { return r == '\r' })
	if slices.ContainsFunc(lines, aboutRegions) && s.kind != wire.NodeSensor {
		lines = append(lines, saveRegions)
	}
	for _, line := range lines {
		if _, err := s.try(line); err != nil { // whatever the reply, since the app may have got there first
			return err
		}
	}
	if slices.ContainsFunc(lines, setsKey) {
		return s.rig.Cycle()
	}
	return nil
}

func setsKey(line string) bool { return subject(line) == "set prv.key" }

// tune sets the radio, restarts the node if its chip has other settings, and reads them back.
func (s consoleSetup) tune(line string) error {
	want := radioOf(s.spec.Node)
	if err := s.apply(line); err != nil {
		return err
	}
	if tunedTo(s.rig.Radio(), want) {
		return nil
	}
	if err := s.rig.Cycle(); err != nil {
		return err
	}
	if _, err := s.ask("get radio"); err != nil {
		return err
	}
	return readBack(s.rig.Radio(), want)
}

// tunedTo allows for a frequency that was kept in single precision.
func tunedTo(got, want rf.Radio) bool {
	return got.Hears(want) && got.CR == want.CR && max(got.Freq-want.Freq, want.Freq-got.Freq) < 500
}

func readBack(got, want rf.Radio) error {
	if !got.Hears(want) || got.CR != want.CR {
		return apierr.State.Errorf("its radio was set to %v, but is on %v; use settings that this build can keep", want, got)
	}
	return nil
}

// runCommand types one of the fixture's own lines, and notes what it replaces.
func (s consoleSetup) runCommand(setting *setting) error {
	line := string(setting.Value)
	if name, ok := strings.CutPrefix(subject(line), "set "); ok && setting.Undo == nil {
		before, err := s.try("get " + name)
		if err != nil {
			return err
		}
		if value, ok := strings.CutPrefix(before, "> "); ok {
			setting.Undo = []byte("set " + name + " " + strings.TrimSuffix(value, "%"))
		}
	}
	reply, err := s.try(line)
	if err == nil && refusal(reply) {
		return apierr.Invalid.Errorf("commands: it answered %q with %q", line, reply)
	}
	s.rekeyed = s.rekeyed || setsKey(line)
	return err
}

// settle restarts the node if the fixture's own lines have set something that takes a restart.
func (s consoleSetup) settle() error {
	replies, err := s.ask("get radio")
	if err != nil {
		return err
	}
	var mhz, khz float64
	var sf, cr int
	if _, err := fmt.Sscanf(replies[0], "> %f,%f,%d,%d", &mhz, &khz, &sf, &cr); err != nil {
		return unexpected("get radio", replies[0])
	}
	if !s.rekeyed && tunedTo(s.rig.Radio(), wire.Radio(rf.MHz(mhz), rf.KHz(khz), sf, cr)) {
		return s.identify()
	}
	if err := s.rig.Cycle(); err != nil {
		return err
	}
	return s.resume()
}

// identify reads the node's version, key and power.
func (s consoleSetup) identify() error {
	replies, err := s.ask("ver", "get public.key", "get tx")
	if err != nil {
		return err
	}
	s.version, _, _ = strings.Cut(replies[0], " (")
	key, err := hex.DecodeString(strings.TrimPrefix(replies[1], "> "))
	if err != nil || len(key) != len(wire.PublicKey{}) {
		return unexpected("get public.key", replies[1])
	}
	s.foundKey(wire.PublicKey(key), s.boot)
	power, ok := parsePower(replies[2])
	if !ok {
		return unexpected("get tx", replies[2])
	}
	s.rig.SetPower(power)
	return nil
}

func parsePower(reply string) (rf.DBm, bool) {
	power, err := strconv.Atoi(strings.TrimPrefix(reply, "> "))
	return rf.DBm(power), err == nil
}

func (s consoleSetup) stagger() error { return s.headStart(s.rig, s.boot) }

// advanceRNG uses up the node's share of random numbers, and leaves no trace of that in its queue or its counters.
func (s consoleSetup) advanceRNG() error {
	if s.draws == 0 {
		return nil
	}
	draw := s.drawByRelaying
	if s.kind == wire.NodeRepeater {
		draw = s.drawByCommand
	}
	if err := draw(); err != nil {
		return err
	}
	if err := drain(s.rig); err != nil {
		return err
	}
	return s.apply("clear stats")
}

// drawByCommand lets sending take its time, so that most of the commands find the pool empty and only draw.
func (s consoleSetup) drawByCommand() error {
	s.rig.Instant = false
	defer func() { s.rig.Instant = true }()
	for batch := range slices.Chunk(slices.Repeat([]string{"discover.neighbors"}, s.draws), 1024) {
		if err := s.apply(batch...); err != nil {
			return err
		}
	}
	return nil
}

func (s consoleSetup) drawByRelaying() error {
	replies, err := s.ask("get repeat", "set repeat on")
	if err != nil {
		return err
	}
	if err := relayFloods(s.rig, s.draws); err != nil {
		return err
	}
	return s.apply("set repeat " + strings.TrimPrefix(replies[0], "> "))
}

// apply types lines that set something, and checks each reply. A clock that is already later is no error.
func (s consoleSetup) apply(lines ...string) error {
	replies, err := s.ask(lines...)
	for i, reply := range replies {
		if !accepted(reply) && !strings.Contains(reply, "clock cannot go backwards") {
			return unexpected(lines[i], reply)
		}
	}
	return err
}

// ask types lines that have a reply. Only a repeater takes several at once: the others read them as one.
func (s consoleSetup) ask(lines ...string) ([]string, error) {
	size := 1
	if s.kind == wire.NodeRepeater && s.spec.SimulatedTime {
		size = max(len(lines), 1)
	}
	replies := make([]string, 0, len(lines))
	for batch := range slices.Chunk(lines, size) {
		s.rig.Output = s.rig.Output[:0]
		s.rig.Write([]byte(strings.Join(batch, "\r") + "\r"))
		read := 0
		for _, line := range batch {
			var r response
			whole, err := s.rig.RunUntil(patience, func() bool {
				r = parseResponse(s.rig.Output[read:], line)
				return r.whole
			})
			if err != nil {
				return replies, err
			}
			if !whole {
				return replies, apierr.Timeout.Errorf(
					"it gave no answer to %q; is its firmware that of a MeshCore %v?",
					line,
					s.kind,
				)
			}
			s.rules.Follow(line, r.reply)
			replies, read = append(replies, r.reply), read+r.size
		}
	}
	return replies, nil
}

// try types a line that may have no reply, and waits until the node has saved what it sets.
func (s consoleSetup) try(line string) (string, error) {
	s.rig.Output = s.rig.Output[:0]
	s.rig.Write([]byte(line + "\r"))
	_, err := s.rig.RunUntil(s.quiet(), func() bool { return parseResponse(s.rig.Output, line).whole })
	reply := parseResponse(s.rig.Output, line).reply
	s.rules.Follow(bare(line), reply)
	if err == nil && subject(line) == "setperm" {
		err = awaitLazyWrite(s.rig)
	}
	return reply, err
}

func unexpected(command string, reply any) error {
	return apierr.State.Errorf("its firmware answered %q with %q; use a build of MeshCore 1.17 or later", command, reply)
}
