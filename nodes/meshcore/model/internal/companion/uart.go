package companion

import (
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// uart is the stream to the app. The firmware takes one command, or lists one contact, in each millisecond.
//
// It reads every command into one buffer and builds most frames in another, and clears neither. So a command
// that is cut short is completed by the one before it, and a channel's name is padded with an earlier frame.
// Apps meet both on real nodes, so they meet them here.
type uart struct {
	input   []byte
	turn    core.Timer
	command [mc.MaxFrame]byte
	last    [mc.MaxFrame]byte
	output  [mc.FrameHeader + mc.MaxFrame]byte
	nextAt  core.Millis
}

// reply is the payload of a frame for the app, or nil for none.
type reply = []byte

var ok = reply{byte(mc.RespOK)}

func refuse(why mc.ErrCode) reply { return reply{byte(mc.RespErr), byte(why)} }

// okIf answers a command that either worked or did not.
func okIf(worked bool, otherwise mc.ErrCode) reply {
	if worked {
		return ok
	}
	return refuse(otherwise)
}

// request is a command after its code. Its Reader goes on into what earlier commands left.
type request struct {
	mc.Reader
	frame []byte
}

// left returns how many of the command's own bytes have not been read.
func (r *request) left() int { return max(0, len(r.frame)-(mc.MaxFrame-r.Len())) }

// rest takes the command's own bytes that have not been read.
func (r *request) rest() []byte { return r.Bytes(r.left()) }

// optional takes one more byte, if the command has it.
func (r *request) optional(field *byte) {
	if r.left() > 0 {
		*field = r.U8()
	}
}

// Write implements core.Role.
func (c *companion) Write(data []byte) { c.input = append(c.input, data...) }

// serve takes this millisecond's turn, and asks for another if there is more to do.
func (c *companion) serve() {
	if c.Now() >= c.nextAt {
		if frame := c.nextCommand(); frame != nil {
			c.push(c.execute(frame))
		} else if c.contacts.listing.active {
			c.push(c.listNext())
		} else {
			return
		}
		c.nextAt = c.Now() + 1
	}
	if len(c.input) > 0 || c.contacts.listing.active {
		c.Start(&c.turn, 0)
	}
}

// nextCommand moves the next whole frame to the command buffer, cut to its size. It returns nil if there is none.
func (u *uart) nextCommand() []byte {
	for size := mc.NextToken(u.input, true); size > 0; size = mc.NextToken(u.input, true) {
		payload, _ := mc.Unframe(u.input[:size], true)
		u.input = u.input[size:]
		if len(u.input) == 0 {
			u.input = nil
		}
		if len(payload) > 0 {
			return u.command[:copy(u.command[:], payload)]
		}
	}
	return nil
}

// push sends the app a frame. One that is too long is dropped.
func (c *companion) push(frame reply) {
	if len(frame) == 0 || len(frame) > mc.MaxFrame {
		return
	}
	switch mc.Code(frame[0]) {
	case mc.RespOK,
		mc.RespErr,
		mc.RespContactsStart,
		mc.RespCurrTime,
		mc.RespBattAndStorage,
		mc.RespPrivateKey,
		mc.PushMsgWaiting:
	default:
		copy(c.last[:], frame)
	}
	c.Print(mc.AppendFrame(c.output[:0], frame, false))
}

// Heard implements core.Tap. The app is shown every reception that fits in a frame.
func (c *companion) Heard(data []byte, _ *mc.Parsed) {
	if 3+len(data) <= mc.MaxFrame {
		c.push(append(append(c.last[:0], byte(mc.PushLogRXData), byte(c.SNR()), byte(c.RSSI())), data...))
	}
}

// Sent implements core.Tap.
func (*companion) Sent(*mc.Parsed) {}
