package driver

import (
	"bytes"
	"encoding/hex"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// companion drives a companion. It follows what the app and the bench tell the node, and so knows its
// name, its channels and its clock without asking.
type companion struct {
	arbiter
	mailbox

	name string // on the air
	// toldName is the last that decoders were given.
	toldName string
	device   wire.DeviceInfo
	// channels has the slots that are in use, in order.
	channels []wire.Channel
	// rooms has those that it is a member of.
	rooms []wire.Prefix
	// strangers has the contacts that the node has shown and that are not nodes of the session.
	strangers []wire.Contact
	// waiting is the console command that waits for an answer over the air.
	waiting *awaitedAnswer
	// madeUp counts the contacts that FillContacts has made.
	madeUp int
	// peers are the contacts that the fixture gave the node.
	peers []*node
	hiding
	// restartTyped says that the console of MeshCore 1.18 has been told to restart since the node started.
	restartTyped bool
}

func newCompanion(n *node) *companion {
	c := &companion{mailbox: newMailbox()}
	c.node, c.watcher = n, c
	c.reset()
	return c
}

func (c *companion) Started() {
	if r := c.takeReading(); r != nil {
		read := r.companion
		c.name, c.device, c.fromNode = read.name, read.device, read.fromNode
		c.channels, c.strangers = read.channels, read.strangers
	}
	planned, _ := channelsOf(c.spec.Node) // Check has passed
	for _, channel := range c.channels {
		if !slices.Contains(planned, channel) {
			c.learnChannel(channel)
		}
	}
	c.tellName()
	c.subscribe()
	c.started(c)
}

func (c *companion) Stop() {
	c.reset()
	c.loseInbox()
	c.restartTyped = false
	c.heard, c.waiting, c.hiding = nil, nil, hiding{}
	if c.spec.SimulatedTime { // a real radio may only be out of reach
		c.unacked = nil
	}
	c.stopped(nil)
}

// restartDelay gives a native node the time to write what it writes before a restart.
const restartDelay = 30 * time.Millisecond

// written stands in for the restarts that a native build cannot make.
func (c *companion) written(command []byte) {
	if is(command, wire.CmdRunCLICommand) && restarts(string(command[1:])) {
		c.restartTyped = true
	}
	if !endsRun(command) || c.spec.RestartsItself {
		return
	}
	c.closing = true
	c.after(restartDelay, func() {
		if bytes.HasPrefix(command, resetCommand) {
			c.erase()
		}
		c.host.Reboot()
	})
}

// MayRestart implements nodes.RestartWatcher.
func (c *companion) MayRestart() bool { return c.spec.RestartsItself || c.closing || c.restartTyped }

func (c *companion) replied(command, reply []byte) {
	if is(command, wire.CmdSyncNextMessage) {
		c.dequeue(reply)
	}
	switch wire.Code(reply[0]) {
	case wire.RespOK:
		if command != nil {
			c.changed(command)
			c.host.Keep()
		}
	case wire.RespSent:
		if is(command, wire.CmdSendTxtMsg) {
			c.sent(command, reply)
		} else if is(command, wire.CmdSendLogin) {
			c.loggingIn(command)
		}
	case wire.RespCurrTime:
		c.clock.read(c.host.Date(), wire.NewReader(reply[1:]).U32())
	case wire.RespContact:
		c.noteContact(reply)
	default:
		// A served radio's packets cannot be seen, so its messages count when the app takes them.
		if m, ok := wire.ParseIncoming(reply); ok && (!c.spec.SimulatedAir || c.current != nil) {
			c.take(m)
		}
	}
}

// changed follows a command that the node has taken.
func (c *companion) changed(command []byte) {
	r := wire.NewReader(command[1:])
	switch wire.Command(command[0]) {
	case wire.CmdSendChannelTxtMsg:
		c.sent(command, nil)
	case wire.CmdSetDeviceTime:
		c.clock.set(c.host.Date(), r.U32())
	case wire.CmdSetRadioParams:
		c.kept.Radio = slices.Clone(command)
		c.tellRules()
	case wire.CmdSetRadioTXPower:
		if !c.spec.ReportsPower {
			c.host.SetPower(rf.DBm(int8(r.U8())))
		}
	case wire.CmdSetAdvertName:
		c.name = r.Text(wire.MaxName)
		c.tellName()
	case wire.CmdSetChannel:
		if channel, ok := wire.ParseChannel(command); ok && c.setChannel(channel) {
			c.learnChannel(channel)
		}
		c.subscribe()
	case wire.CmdSetDefaultFloodScope:
		if scope := wire.ParseScope(command); scope.Name != "" {
			c.learnRegion(wire.RegionName(scope.Name), scope.Key)
		}
	case wire.CmdSetFloodScopeKey:
		if r.U8() == 0 && r.Len() >= len(wire.RegionKey{}) {
			key := wire.RegionKey(r.Rest())
			c.learnRegion("key "+hex.EncodeToString(key[:4]), key)
		}
	case wire.CmdImportPrivateKey:
		c.setIdentity(wire.IdentityFromPrivate([64]byte(r.Bytes(64))))
		if !c.spec.Provisioned {
			c.self.Private = [64]byte{} // a real radio's key stays out of recordings
		}
		c.announce()
		c.subscribe()
	case wire.CmdAddUpdateContact:
		c.noteContact(command)
	}
}

// setChannel fills or empties a slot, and reports which.
func (c *companion) setChannel(channel wire.Channel) bool {
	c.channels = slices.DeleteFunc(c.channels, func(old wire.Channel) bool { return old.Slot == channel.Slot })
	if channel.Key == (wire.ChannelKey{}) {
		return false
	}
	c.channels = append(c.channels, channel)
	slices.SortFunc(c.channels, func(a, b wire.Channel) int { return int(a.Slot) - int(b.Slot) })
	return true
}

func (c *companion) learnChannel(channel wire.Channel) {
	c.host.Learn(nodes.Secret{Kind: wire.SecretChannel, Name: wire.Readable(channel.Name), Key: channel.Key[:]})
}

// tellName gives decoders a name on the air that is not the fixture's. A channel message has no other sender.
func (c *companion) tellName() {
	if c.spec.SimulatedAir && c.name != c.toldName && c.name != wire.AirName(c.spec.GetName()) {
		c.toldName = c.name
		c.host.Learn(nodes.Secret{Kind: wire.SecretAirName, Name: c.spec.GetName(), Key: []byte(c.name)})
	}
}

// maxStrangers is more than any table holds.
const maxStrangers = 1024

func (c *companion) noteContact(frame []byte) {
	if contact, ok := wire.ParseContact(frame); ok && c.mesh.withKey(contact.Key[:]) == nil {
		c.strangers = slices.DeleteFunc(c.strangers, func(old wire.Contact) bool { return old.Key == contact.Key })
		c.strangers = append(c.strangers[max(len(c.strangers)-maxStrangers, 0):], contact)
	}
}

func (c *companion) pushed(frame []byte) {
	switch wire.Code(frame[0]) {
	case wire.PushMsgWaiting:
		c.messageWaiting()
	case wire.PushSendConfirmed:
		c.confirmed(wire.NewReader(frame[1:]).U32())
	case wire.PushLoginSuccess, wire.PushLoginFail, wire.PushStatusResponse:
		c.answerPushed(frame)
	case wire.PushContactDeleted:
		c.overwritten(wire.NewReader(frame[1:]).Key())
	case wire.PushAdvert:
		if key := wire.NewReader(frame[1:]).Key(); !c.spec.Provisioned && !c.served {
			c.submit(&request{exchange: ask(wire.CmdGetContactByKey.Frame(key[:]))})
		}
	}
}

func ask(commands ...[]byte) exchange { return exchange{commands: commands} }

// command runs one command for a call. If the node refuses it the call fails, and otherwise then gets the reply.
func (c *companion) command(call *call, command []byte, then func(reply []byte)) {
	c.submit(&request{exchange: ask(command), call: call, done: func(replies [][]byte) {
		if err := refused(command, replies[0]); err != nil {
			call.fail(apierr.KindOf(err).Errorf("%s: %w", c.spec.GetName(), err))
		} else {
			then(replies[0])
		}
	}})
}

// refused returns the error that a reply stands for, if any.
func refused(command, reply []byte) error {
	if !is(reply, wire.RespErr) && !is(reply, wire.RespDisabled) {
		return nil
	}
	name := wire.Command(command[0])
	switch code := wire.ErrCode(wire.NewReader(reply[1:]).U8()); {
	case code == wire.ErrTableFull && name == wire.CmdAddUpdateContact:
		return apierr.Limit.Errorf("its table of contacts is full")
	case code == wire.ErrTableFull, code == wire.ErrNotFound && name == wire.CmdSendChannelTxtMsg:
		return apierr.Limit.Errorf("its queue for the air is full; let some time pass, or send less often")
	case code == wire.ErrNotFound:
		return apierr.NotFound.Errorf(
			"that node is not among its contacts; name it in the fixture's `contacts`, or have it send an advert",
		)
	default:
		return apierr.State.Errorf("its firmware refused %v with %v", name, code)
	}
}
