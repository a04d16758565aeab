package driver

import (
	"bytes"
	"encoding/hex"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// companion drives a companion. It follows what the app and the bench tell the node, and so knows its
// name, its channels and its clock without asking.
type companion struct {
	arbiter
	mailbox

	name   string // on the air
	device meshcore.DeviceInfo
	// channels has the slots that are in use, in order.
	channels []meshcore.Channel
	// rooms has those that it is a member of.
	rooms []meshcore.Prefix
	// strangers has the contacts that the node has shown and that are not nodes of the session.
	strangers []meshcore.Contact
	// waiting is the console command that waits for an answer over the air.
	waiting *awaitedAnswer
	// madeUp counts the contacts that FillContacts has made.
	madeUp int
	// peers are the contacts that the fixture gave the node.
	peers []*node
	hiding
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
	c.subscribe()
	c.started(c)
}

func (c *companion) Stop() {
	c.reset()
	c.heard, c.waiting, c.hiding = nil, nil, hiding{}
	if !c.hardware() { // a real radio may only be out of reach
		c.unacked = nil
	}
	c.stopped(nil)
}

// restartDelay gives a native node the time to write what it writes before a restart.
const restartDelay = 30 * time.Millisecond

// written stands in for the restarts that a native build cannot make.
func (c *companion) written(command []byte) {
	if !endsRun(command) || !c.native() {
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

func (c *companion) replied(command, reply []byte) {
	switch meshcore.Code(reply[0]) {
	case meshcore.RespOK:
		if command != nil {
			c.changed(command)
			c.host.Keep()
		}
	case meshcore.RespSent:
		if is(command, meshcore.CmdSendTxtMsg) {
			c.sent(command, reply)
		} else if is(command, meshcore.CmdSendLogin) {
			c.loggingIn(command)
		}
	case meshcore.RespCurrTime:
		c.clock.read(c.host.Date(), meshcore.NewReader(reply[1:]).U32())
	case meshcore.RespContact:
		c.noteContact(reply)
	default:
		// A served radio's packets cannot be seen, so its messages count when the app takes them.
		if m, ok := meshcore.ParseIncoming(reply); ok && (c.hardware() || c.current != nil) {
			c.received(m)
		}
	}
}

// changed follows a command that the node has taken.
func (c *companion) changed(command []byte) {
	r := meshcore.NewReader(command[1:])
	switch meshcore.Command(command[0]) {
	case meshcore.CmdSendChannelTxtMsg:
		c.sent(command, nil)
	case meshcore.CmdSetDeviceTime:
		c.clock.set(c.host.Date(), r.U32())
	case meshcore.CmdSetRadioParams:
		c.kept.Radio = slices.Clone(command)
		c.tellRules()
	case meshcore.CmdSetRadioTXPower:
		if c.native() {
			c.host.SetPower(rf.DBm(int8(r.U8())))
		}
	case meshcore.CmdSetAdvertName:
		c.name = r.Text(meshcore.MaxName)
	case meshcore.CmdSetChannel:
		if channel, ok := meshcore.ParseChannel(command); ok && c.setChannel(channel) {
			c.learnChannel(channel)
		}
		c.subscribe()
	case meshcore.CmdSetDefaultFloodScope:
		if scope := meshcore.ParseScope(command); scope.Name != "" {
			c.learnRegion(meshcore.RegionName(scope.Name), scope.Key)
		}
	case meshcore.CmdSetFloodScopeKey:
		if r.U8() == 0 && r.Len() >= len(meshcore.RegionKey{}) {
			key := meshcore.RegionKey(r.Rest())
			c.learnRegion("key "+hex.EncodeToString(key[:4]), key)
		}
	case meshcore.CmdImportPrivateKey:
		c.setIdentity(meshcore.IdentityFromPrivate([64]byte(r.Bytes(64))))
		if c.hardware() {
			c.self.Private = [64]byte{} // a real radio's key stays out of recordings
		}
		c.announce()
		c.subscribe()
	case meshcore.CmdAddUpdateContact:
		c.noteContact(command)
	}
}

// setChannel fills or empties a slot, and reports which.
func (c *companion) setChannel(channel meshcore.Channel) bool {
	c.channels = slices.DeleteFunc(c.channels, func(old meshcore.Channel) bool { return old.Slot == channel.Slot })
	if channel.Key == (meshcore.ChannelKey{}) {
		return false
	}
	c.channels = append(c.channels, channel)
	slices.SortFunc(c.channels, func(a, b meshcore.Channel) int { return int(a.Slot) - int(b.Slot) })
	return true
}

func (c *companion) learnChannel(channel meshcore.Channel) {
	c.host.Learn(nodes.Secret{Kind: meshcore.SecretChannel, Name: meshcore.Readable(channel.Name), Key: channel.Key[:]})
}

// maxStrangers is more than any table holds.
const maxStrangers = 1024

func (c *companion) noteContact(frame []byte) {
	if contact, ok := meshcore.ParseContact(frame); ok && c.mesh.withKey(contact.Key[:]) == nil {
		c.strangers = slices.DeleteFunc(c.strangers, func(old meshcore.Contact) bool { return old.Key == contact.Key })
		c.strangers = append(c.strangers[max(len(c.strangers)-maxStrangers, 0):], contact)
	}
}

func (c *companion) pushed(frame []byte) {
	switch meshcore.Code(frame[0]) {
	case meshcore.PushMsgWaiting:
		c.messageWaiting()
	case meshcore.PushSendConfirmed:
		c.confirmed(meshcore.NewReader(frame[1:]).U32())
	case meshcore.PushLoginSuccess, meshcore.PushLoginFail, meshcore.PushStatusResponse:
		c.answerPushed(frame)
	case meshcore.PushContactDeleted:
		c.overwritten(meshcore.NewReader(frame[1:]).Key())
	case meshcore.PushAdvert:
		if key := meshcore.NewReader(frame[1:]).Key(); c.hardware() && !c.served {
			c.submit(&request{exchange: ask(meshcore.CmdGetContactByKey.Frame(key[:]))})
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
	if !is(reply, meshcore.RespErr) && !is(reply, meshcore.RespDisabled) {
		return nil
	}
	name := meshcore.Command(command[0])
	switch code := meshcore.ErrCode(meshcore.NewReader(reply[1:]).U8()); {
	case code == meshcore.ErrTableFull && name == meshcore.CmdAddUpdateContact:
		return apierr.Limit.Errorf("its table of contacts is full")
	case code == meshcore.ErrTableFull, code == meshcore.ErrNotFound && name == meshcore.CmdSendChannelTxtMsg:
		return apierr.Limit.Errorf("its queue for the air is full; let some time pass, or send less often")
	case code == meshcore.ErrNotFound:
		return apierr.NotFound.Errorf("that node is not among its contacts; name it in the fixture's `contacts`, or have it send an advert")
	default:
		return apierr.State.Errorf("its firmware refused %v with %v", name, code)
	}
}
