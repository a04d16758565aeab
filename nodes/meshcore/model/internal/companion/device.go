package companion

import (
	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// deviceQuery also sets the format of the messages that are queued from now on.
func (c *companion) deviceQuery(r *request) reply {
	c.inbox.version = r.U8()
	return (&mc.DeviceInfo{
		Protocol: protocolVersion, MaxContacts: c.contacts.limit, MaxChannels: len(c.channels), PIN: c.prefs.PIN,
		BuildDate: core.BuildDate, Model: core.Board, Version: core.Version,
		Repeat: core.Flag(c.prefs.Repeat), PathMode: c.Prefs.PathMode,
	}).Encode()
}

func (c *companion) appStart(*request) reply {
	c.contacts.listing.active = false
	radio := c.Prefs.Radio
	return (&mc.SelfInfo{
		Type: mc.NodeCompanion, Power: c.Prefs.Power, MaxPower: core.MaxPower, Key: c.Self.Public, Position: c.Prefs.Position(),
		MultiAcks: c.Prefs.MultiAcks, LocationPolicy: c.prefs.LocationPolicy,
		TelemetryModes: c.prefs.TelemetryModes, ManualAdd: c.prefs.ManualAdd, Name: c.Prefs.Name,
		Radio: mc.RadioParams{FreqKHz: thousandths(radio.FreqMHz), BandwidthHz: thousandths(radio.BandwidthKHz), SF: radio.SF, CR: radio.CR},
	}).Encode()
}

// thousandths scales in single precision and rounds down, so a setting may read back one less than it was given.
func thousandths(f float32) uint32 { return uint32(int64(float32(f * 1000))) }

func (c *companion) getTime(*request) reply { return core.Uint32s(mc.RespCurrTime.Frame(), c.Date()) }

func (c *companion) setTime(r *request) reply {
	date := r.U32()
	if date < c.Date() {
		return refuse(mc.ErrIllegalArg)
	}
	c.SetDate(date)
	return ok
}

// getBatteryAndStorage reports a file system of 4 kB blocks, a few of which the settings take.
func (c *companion) getBatteryAndStorage(*request) reply {
	const blockKB, totalKB, settingsKB, contactSize = 4, 112, 24, 152
	blocks := (c.contacts.count()*contactSize + blockKB<<10 - 1) / (blockKB << 10)
	return core.Uint32s(
		core.Uint16s(mc.RespBattAndStorage.Frame(), c.BatteryMV()),
		uint32(settingsKB+blocks*blockKB),
		totalKB,
	)
}

func (c *companion) getStats(r *request) reply {
	const coreStats, radioStats, packetStats = 0, 1, 2
	kind, s := r.U8(), &c.Stats
	b := mc.RespStats.Frame([]byte{kind})
	switch kind {
	case coreStats:
		b = core.Uint32s(core.Uint16s(b, c.BatteryMV()), uint32(c.Now()/core.Second))
		return append(core.Uint16s(b, s.Errors), byte(c.Queued()))
	case radioStats:
		b = append(core.Uint16s(b, uint16(c.NoiseFloor())), byte(c.RSSI()), byte(c.SNR()))
		return core.Uint32s(b, uint32(s.SendTime/core.Second), uint32(s.ReceiveTime/core.Second))
	case packetStats:
		return core.Uint32s(b, s.Received, s.Sent, s.SentFlood, s.SentDirect, s.ReceivedFlood, s.ReceivedDirect, s.Damaged)
	}
	return refuse(mc.ErrIllegalArg)
}

// confirmed reports whether a command that cannot be undone goes on with its word.
func (r *request) confirmed(word string) bool { return string(r.Bytes(len(word))) == word }

func (c *companion) reboot(r *request) reply {
	if !r.confirmed("reboot") {
		return unsupported
	}
	if c.contacts.saveTimer != 0 {
		c.saveContacts()
	}
	c.Reboot(0)
	return nil
}

// factoryReset has no reply, as the firmware shuts the UART first.
func (c *companion) factoryReset(r *request) reply {
	if !r.confirmed("reset") {
		return unsupported
	}
	c.contacts.saveTimer = 0
	c.Erase()
	c.Reboot(core.Second)
	return nil
}

func (c *companion) exportKey(*request) reply { return mc.RespPrivateKey.Frame(c.Self.Private[:]) }

// importKey reads the contacts from flash again, and so loses those that had not been saved yet.
func (c *companion) importKey(r *request) reply {
	id := mc.IdentityFromPrivate([64]byte(r.Bytes(64)))
	if id.Check() != nil {
		return refuse(mc.ErrIllegalArg)
	}
	c.Become(id)
	c.loadContacts()
	return ok
}

const maxSigned = 8 << 10

func (c *companion) signStart(*request) reply {
	c.signing = []byte{}
	return core.Uint32s(mc.RespSignStart.Frame([]byte{0}), maxSigned)
}

func (c *companion) signData(r *request) reply {
	switch {
	case c.signing == nil:
		return refuse(mc.ErrBadState)
	case len(c.signing)+r.left() > maxSigned:
		return refuse(mc.ErrTableFull)
	}
	c.signing = append(c.signing, r.rest()...)
	return ok
}

func (c *companion) signFinish(*request) reply {
	if c.signing == nil {
		return refuse(mc.ErrBadState)
	}
	signature := c.Self.Sign(c.signing)
	c.signing = nil
	return mc.RespSignature.Frame(signature)
}

// Custom variables are the settings of a GPS, which this board does not have.
func (*companion) getCustomVars(*request) reply { return mc.RespCustomVars.Frame() }
func (*companion) setCustomVar(*request) reply  { return refuse(mc.ErrIllegalArg) }
