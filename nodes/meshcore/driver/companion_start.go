package driver

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

var (
	// deviceQuery announces version 0, which the firmware boots with and every app can read.
	deviceQuery = wire.CmdDeviceQuery.Frame([]byte{0})
	appStart    = wire.CmdAppStart.Frame(make([]byte, 7), []byte("meshbench"))
	getTime     = wire.CmdGetDeviceTime.Frame()
	getContacts = wire.CmdGetContacts.Frame()
)

// companionSetup is one Start of a companion.
type companionSetup struct {
	*companion
	rig  *engine.Rig
	boot nodes.Boot
	info wire.SelfInfo
}

func (c *companion) Start(rig *engine.Rig, boot nodes.Boot) error {
	defer leave(rig)
	if !c.spec.Provisioned {
		return c.readRadio(rig)
	}
	s := &companionSetup{companion: c, rig: rig, boot: boot}
	c.reset()
	rig.Instant = true
	if err := c.takeUp(rig, boot); err != nil {
		return err
	}
	return inOrder(s.restorePlaceholders, s.identify, s.undoFaults, s.restoreRadio, s.advanceRNG, s.stagger,
		s.addPlaceholders, s.provision, s.readChannels, s.setClock)
}

func (s *companionSetup) stagger() error { return s.headStart(s.rig, s.boot) }

// identify reads the node's version, key, name and settings.
func (s *companionSetup) identify() error {
	replies, err := s.ask(deviceQuery, appStart)
	if err != nil {
		return err
	}
	var deviceOK, selfOK bool
	s.device, deviceOK = wire.ParseDeviceInfo(replies[0])
	s.info, selfOK = wire.ParseSelfInfo(replies[1])
	if !deviceOK || !selfOK || !is(replies[0], wire.RespDeviceInfo) || !is(replies[1], wire.RespSelfInfo) {
		return unexpected("device_query, app_start", fmt.Sprint(wire.Code(replies[0][0]), ", ", wire.Code(replies[1][0])))
	}
	s.name, s.version = s.info.Name, wire.Readable(s.device.Version)
	s.foundKey(s.info.Key, s.boot)
	s.rig.SetPower(rf.DBm(s.info.Power))
	return nil
}

// restoreRadio tunes a build that forgets its radio to what the app or the fixture last set. Such a build reports
// settings that it would refuse, so one that nobody has tuned is given those that its chip boots with.
func (s *companionSetup) restoreRadio() error {
	if !wire.QuirksOf(s.spec).ForgetsRadio {
		return nil
	}
	if s.kept.Radio != nil {
		return s.tune(s.kept.Radio)
	}
	s.info.Radio = wire.ParamsOf(s.rig.Radio())
	if s.boot.Provision {
		return nil // the fixture's settings follow
	}
	return s.tune(tuneCommand(s.info.Radio, 0))
}

func tuneCommand(params wire.RadioParams, repeat byte) []byte {
	return append(params.Append(wire.CmdSetRadioParams.Frame()), repeat)
}

func (s *companionSetup) tune(command []byte) error {
	if err := s.apply(command); err != nil {
		return err
	}
	return s.identify()
}

// advanceRNG uses up the node's share of random numbers, if it draws any that decide when it sends.
func (s *companionSetup) advanceRNG() error {
	if s.draws == 0 || !backsOff(wire.QuirksOf(s.spec)) && s.device.Repeat == 0 {
		return nil
	}
	// The frequency is one of the few on which a companion may relay. The rest makes that quick, since the node's
	// clock runs on meanwhile, and cannot be set back.
	relaying := wire.ParamsOf(wire.Radio(rf.MHz(869.495), rf.KHz(500), 7, 5))
	back := s.kept.Radio
	if back == nil {
		back = tuneCommand(s.info.Radio, s.device.Repeat)
	}
	if err := s.apply(tuneCommand(relaying, 1)); err != nil {
		return err
	}
	if err := relayFloods(s.rig, s.draws); err != nil {
		return err
	}
	if err := drain(s.rig); err != nil {
		return err
	}
	s.kept.Radio = back
	return s.tune(back)
}

// provision applies what has changed in the fixture, and lets the node save it.
func (s *companionSetup) provision() error {
	if !s.boot.Provision {
		return nil
	}
	wanted, err := s.settings()
	if err != nil {
		return err
	}
	s.checkKept(s.name, fmt.Sprintf("%X", s.self.Public[:4]))
	changed, undo := s.kept.changes(wanted)
	if _, err := s.ask(undo...); err != nil { // whatever the replies, since the app may have got there first
		return err
	}
	if err := s.applySettings(changed); err != nil {
		return err
	}
	if err := s.applyPreferences(wanted, changed); err != nil {
		return err
	}
	s.provisioned(wanted, slices.DeleteFunc(slices.Clone(s.spec.GetCommands()), setsPreference))
	if len(changed)+len(undo) == 0 {
		return nil
	}
	if err := s.saveContacts(); err != nil {
		return err
	}
	if err := s.identify(); err != nil {
		return err
	}
	if slices.ContainsFunc(changed, func(c *setting) bool { return c.Name == "radio" }) {
		return readBack(s.info.Radio.Radio(), radioOf(s.spec.Node))
	}
	return nil
}

// saveContacts sees the contacts on to the flash, so that they outlast a power cut at time zero.
// Waiting costs a native node many ticks, so it is told to reboot, before which the firmware saves them.
func (s *companionSetup) saveContacts() error {
	if s.spec.Modelled {
		return s.rig.Run(lazyWrite)
	}
	s.rig.Write(wire.AppendFrame(nil, rebootCommand, true))
	if _, err := s.ask(getTime); err == nil && s.rig.Reboots == 0 {
		return nil // the build has ignored the rest of the order
	}
	if err := finishSaving(s.rig); err != nil {
		return err
	}
	return inOrder(s.rig.Cycle, s.identify, s.restoreRadio, s.advanceRNG)
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *companionSetup) applySettings(changed []*setting) error {
	var commands [][]byte
	for _, setting := range changed {
		commands = append(commands, setting.commands...)
		if setting.Name == "radio" {
			s.kept.Radio = setting.commands[0]
		}
	}
	if err := s.mergeContacts(commands); err != nil {
		return err
	}
	commands = append(s.placeholdersDue(), commands...)
	replies, err := s.ask(commands...)
	for i, reply := range replies {
		switch {
		case is(reply, wire.RespOK):
		case is(commands[i], wire.CmdAddUpdateContact) && len(s.spec.GetContacts()) == 0:
			s.noRoomFor(commands[i])
		default:
			return failure(commands[i], reply)
		}
	}
	return err
}

func (s *companionSetup) readChannels() (err error) {
	if s.blank() && s.spec.Provisioned {
		s.channels, err = channelsOf(s.spec.Node)
		return err
	}
	commands := make([][]byte, s.device.MaxChannels)
	for slot := range commands {
		commands[slot] = wire.CmdGetChannel.Frame([]byte{byte(slot)})
	}
	replies, err := s.ask(commands...)
	s.channels = nil
	for _, reply := range replies {
		if channel, ok := wire.ParseChannel(reply); ok && is(reply, wire.RespChannelInfo) {
			s.setChannel(channel)
		}
	}
	return err
}

func (s *companionSetup) readContacts() error {
	replies, err := s.ask(getContacts)
	s.strangers = contactsIn(replies)
	return err
}

func contactsIn(replies [][]byte) []wire.Contact {
	var contacts []wire.Contact
	for _, reply := range replies {
		if contact, ok := wire.ParseContact(reply); ok && is(reply, wire.RespContact) {
			contacts = append(contacts, contact)
		}
	}
	return contacts
}

func timeCommand(seconds uint32) []byte {
	return binary.LittleEndian.AppendUint32(wire.CmdSetDeviceTime.Frame(), seconds)
}

// setClock comes last, so that the time on the rig does not count. A clock that is already later is no error.
func (s *companionSetup) setClock() error {
	s.clock.lost = s.boot.LoseClock
	if s.boot.LoseClock {
		return nil
	}
	want := s.clock.resume(s.boot.Date)
	replies, err := s.ask(timeCommand(want), getTime)
	if err != nil {
		return err
	}
	got := wire.NewReader(replies[1][1:]).U32()
	if !is(replies[1], wire.RespCurrTime) || got < want {
		return failure(timeCommand(want), replies[0])
	}
	s.clock.read(s.boot.Date, got)
	return nil
}

func (s *companionSetup) apply(command []byte) error {
	replies, err := s.ask(command)
	if err == nil && !is(replies[0], wire.RespOK) {
		return failure(command, replies[0])
	}
	return err
}

func failure(command, reply []byte) error {
	if err := refused(command, reply); err != nil {
		return err
	}
	return unexpected(wire.Command(command[0]).String(), wire.Code(reply[0]))
}

// ask writes commands and returns their replies. A real UART has a small buffer, so it gets one at a time.
func (s *companionSetup) ask(commands ...[]byte) ([][]byte, error) {
	size := 128
	if !s.spec.SimulatedTime {
		size = 1
	}
	var replies [][]byte
	for batch := range slices.Chunk(commands, size) {
		stream := make([]byte, 0, len(batch)*(wire.FrameHeader+wire.ContactSize))
		for _, command := range batch {
			stream = wire.AppendFrame(stream, command, true)
		}
		s.rig.Write(stream)
		e := ask(batch...)
		if err := s.collect(&e); err != nil {
			return nil, err
		}
		replies = append(replies, e.replies...)
	}
	return replies, nil
}

// collect runs the node until the exchange is over, for as long as replies keep coming.
func (s *companionSetup) collect(e *exchange) error {
	for !e.over() {
		had := len(e.replies)
		more, err := s.rig.RunUntil(patience, func() bool {
			s.fromNode.Write(s.rig.Output, func(token []byte) {
				if frame, ok := wire.Unframe(token, false); ok && !wire.Code(frame[0]).Push() && !e.over() {
					e.take(slices.Clone(frame))
				}
			})
			s.rig.Output = s.rig.Output[:0]
			return len(e.replies) > had
		})
		if err != nil {
			return err
		}
		if !more {
			return apierr.Timeout.Errorf(
				"it gave no answer to %v; is its firmware that of a MeshCore companion, with its app port on this link?",
				wire.Command(e.commands[e.answered][0]),
			)
		}
	}
	return nil
}
