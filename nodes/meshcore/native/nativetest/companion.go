package nativetest

import (
	"encoding/binary"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// A build with Quirks.NoContacts says that it has room for 100 contacts. Its table has 40 slots, it lists all but
// the first 8, and it begins each list with a count of zero.
const (
	contactSlots = 40
	hiddenSlots  = 8

	// neverModified stands for a zero Modified in the model's table. The model then lists every slot, so that
	// they can be counted.
	neverModified = 7
)

// companion is the UART of a companion.
type companion struct {
	*imitation
	input wire.Splitter
	muted bool // the next reply is for restoreClock

	listing bool
	since   uint32 // the app wants the contacts that were modified later
	slot    int    // of the next contact in the model's list
	newest  uint32 // of those that were listed
}

func (c *companion) restoreClock(date uint32) {
	c.muted = true
	c.Node.Write(0, wire.AppendFrame(nil, wire.CmdSetDeviceTime.Frame(uint32Bytes(date)), true))
}

func uint32Bytes(n uint32) []byte { return binary.LittleEndian.AppendUint32(nil, n) }

func (c *companion) typed(now time.Duration, data []byte) {
	c.input.Write(data, func(token []byte) {
		if command, ok := wire.Unframe(token, true); ok && len(command) > 0 {
			token = wire.AppendFrame(nil, c.understood(command), true)
		}
		c.Node.Write(now, token)
	})
}

// understood returns the command that has the model do what the build does.
func (c *companion) understood(command []byte) []byte {
	args := wire.NewReader(command[1:])
	switch code := wire.Command(command[0]); {
	case code == wire.CmdSetDeviceTime:
		c.keepClock(args.U32())
	case code == wire.CmdSetAutoAddConfig && c.BrokenMin && len(command) > 2:
		return code.Frame([]byte{args.U8(), 0})
	case code == wire.CmdImportPrivateKey && c.HidesKey:
		return wire.CmdExportPrivateKey.Frame() // whose reply becomes the refusal
	case code == wire.CmdGetContacts && c.Quirks.NoContacts:
		c.since = args.U32()
		return code.Frame()
	case code == wire.CmdAddUpdateContact && c.Quirks.NoContacts && len(command) >= wire.ContactSize:
		if contact, _ := wire.ParseContact(command); contact.Modified == 0 {
			contact.Modified = neverModified
			return contact.Encode(byte(code))
		}
	}
	return command
}

func (c *companion) printed(data []byte) {
	frame, ok := wire.Unframe(data, false)
	if !ok || len(frame) == 0 {
		c.port.Print(data)
	} else if frame = c.said(frame); frame != nil {
		c.port.Print(wire.AppendFrame(nil, frame, false))
	}
}

// said returns what the build sends in place of a frame of the model, or nil.
func (c *companion) said(frame []byte) []byte {
	switch code := wire.Code(frame[0]); {
	case c.muted && !code.Push():
		c.muted = false
		return nil
	case code == wire.RespPrivateKey && c.HidesKey:
		return wire.RespDisabled.Frame()
	case code == wire.RespSelfInfo && c.Quirks.ForgetsRadio && !c.retuned:
		info, _ := wire.ParseSelfInfo(frame)
		info.Radio.FreqKHz, info.Radio.BandwidthHz = 0, 0
		return info.Encode()
	case code == wire.RespSelfInfo && c.RoundsFrequency && !c.retuned:
		info, _ := wire.ParseSelfInfo(frame)
		info.Radio.FreqKHz = (info.Radio.FreqKHz + 5) / 10 * 10
		return info.Encode()
	case c.Quirks.NoContacts:
		return c.hideContacts(frame)
	}
	return frame
}

func (c *companion) hideContacts(frame []byte) []byte {
	switch code := wire.Code(frame[0]); code {
	case wire.RespDeviceInfo:
		info, _ := wire.ParseDeviceInfo(frame)
		info.MaxContacts = 100
		return info.Encode()
	case wire.RespContactsStart:
		c.listing, c.slot, c.newest = true, 0, 0
		return code.Frame(uint32Bytes(0))
	case wire.RespEndOfContacts:
		c.listing = false
		return code.Frame(uint32Bytes(c.newest))
	case wire.RespSelfInfo: // which ends a list
		c.listing = false
	case wire.RespContact:
		return c.contact(frame)
	}
	return frame
}

func (c *companion) contact(frame []byte) []byte {
	contact, _ := wire.ParseContact(frame)
	if contact.Modified == neverModified {
		contact.Modified = 0
	}
	if c.listing {
		c.slot++
		if c.slot <= hiddenSlots || contact.Modified <= c.since {
			return nil
		}
		c.newest = max(c.newest, contact.Modified)
	}
	return contact.Encode(frame[0])
}
