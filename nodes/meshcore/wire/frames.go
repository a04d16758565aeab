package wire

// The layouts of the frames that both ends build or read. Encode returns a payload with its code,
// and a parser takes one, whose code the caller has looked at.

// Contact is an entry of a companion's table.
type Contact struct {
	Key   PublicKey
	Type  NodeType
	Flags byte
	// PathLen is the length byte of the way to the contact, or NoPath.
	PathLen    byte
	Path       [MaxPath]byte
	Name       string
	LastAdvert uint32
	Position   Position
	Modified   uint32
}

// ContactSize is the size of a contact's frame.
const ContactSize = 148

// Encode returns the payload of CmdAddUpdateContact, RespContact or PushNewAdvert.
func (c *Contact) Encode(code byte) []byte {
	b := append(append(make([]byte, 0, ContactSize), code), c.Key[:]...)
	b = append(append(b, byte(c.Type), c.Flags, c.PathLen), c.Path[:]...)
	b = le.AppendUint32(AppendText(b, c.Name, MaxName+1), c.LastAdvert)
	return le.AppendUint32(c.Position.Append(b), c.Modified)
}

// ParseContact returns false if the frame ends before the position, from where on an app may leave fields out.
func ParseContact(frame []byte) (Contact, bool) {
	r := body(frame)
	c := Contact{
		Key: r.Key(), Type: NodeType(r.U8()), Flags: r.U8(), PathLen: r.U8(), Path: [MaxPath]byte(r.Bytes(MaxPath)),
		Name: r.Text(MaxName + 1), LastAdvert: r.U32(),
	}
	ok := r.OK()
	c.Position, c.Modified = r.Position(), r.U32()
	return c, ok
}

// SelfInfo answers CmdAppStart.
type SelfInfo struct {
	Type            NodeType
	Power, MaxPower int8
	Key             PublicKey
	Position        Position
	MultiAcks       byte
	LocationPolicy  byte
	TelemetryModes  byte
	ManualAdd       byte
	Radio           RadioParams
	Name            string
}

// Encode returns the payload.
func (s *SelfInfo) Encode() []byte {
	b := s.Position.Append(RespSelfInfo.Frame([]byte{byte(s.Type), byte(s.Power), byte(s.MaxPower)}, s.Key[:]))
	b = append(b, s.MultiAcks, s.LocationPolicy, s.TelemetryModes, s.ManualAdd)
	return append(s.Radio.Append(b), s.Name...)
}

// ParseSelfInfo returns false if the frame ends before the name.
func ParseSelfInfo(frame []byte) (SelfInfo, bool) {
	r := body(frame)
	return SelfInfo{
		NodeType(r.U8()), int8(r.U8()), int8(r.U8()), r.Key(), r.Position(),
		r.U8(), r.U8(), r.U8(), r.U8(), r.RadioParams(), CString(r.Rest()),
	}, r.OK()
}

// DeviceInfo answers CmdDeviceQuery.
type DeviceInfo struct {
	Protocol byte
	// MaxContacts travels halved.
	MaxContacts, MaxChannels  int
	PIN                       uint32
	BuildDate, Model, Version string
	Repeat, PathMode          byte
}

// Encode returns the payload.
func (d *DeviceInfo) Encode() []byte {
	b := le.AppendUint32(RespDeviceInfo.Frame([]byte{d.Protocol, byte(d.MaxContacts / 2), byte(d.MaxChannels)}), d.PIN)
	b = AppendText(AppendText(AppendText(b, d.BuildDate, 12), d.Model, 40), d.Version, 20)
	return append(b, d.Repeat, d.PathMode)
}

// ParseDeviceInfo leaves the fields that older firmware lacks at zero.
func ParseDeviceInfo(frame []byte) (DeviceInfo, bool) {
	r := body(frame)
	return DeviceInfo{
		r.U8(), 2 * int(r.U8()), int(r.U8()), r.U32(), r.Text(12), r.Text(40), r.Text(20), r.U8(), r.U8(),
	}, len(frame) >= 2
}

// Channel is a slot of a companion's table of channels.
type Channel struct {
	Slot byte
	Name string
	Key  ChannelKey
}

// Encode returns the payload of CmdSetChannel or RespChannelInfo.
func (c Channel) Encode(code byte) []byte {
	return append(AppendText([]byte{code, c.Slot}, c.Name, MaxName+1), c.Key[:]...)
}

// ParseChannel returns false if the frame is cut short.
func ParseChannel(frame []byte) (Channel, bool) {
	r := body(frame)
	return Channel{r.U8(), r.Text(MaxName + 1), ChannelKey(r.Bytes(len(ChannelKey{})))}, r.OK()
}

// Scope is a companion's default region. The zero value is none.
type Scope struct {
	Name string
	Key  RegionKey
}

// MaxRegionName is the longest name of a region.
const MaxRegionName = 30

// Encode returns the payload of CmdSetDefaultFloodScope or RespDefaultFloodScope.
func (s Scope) Encode(code byte) []byte {
	if s.Name == "" {
		return []byte{code}
	}
	return append(AppendText([]byte{code}, s.Name, MaxRegionName+1), s.Key[:]...)
}

// ParseScope reads a frame that is cut short as no scope, as the firmware does.
func ParseScope(frame []byte) Scope {
	r := body(frame)
	if s := (Scope{r.Text(MaxRegionName + 1), RegionKey(r.Bytes(len(RegionKey{})))}); r.OK() {
		return s
	}
	return Scope{}
}

// Outgoing is CmdSendTxtMsg or CmdSendChannelTxtMsg.
type Outgoing struct {
	OnChannel bool
	Slot      byte   // on a channel
	To        Prefix // otherwise
	Text
}

// Encode returns the payload.
func (m *Outgoing) Encode() []byte {
	stamp := le.AppendUint32(nil, m.Timestamp)
	if m.OnChannel {
		return CmdSendChannelTxtMsg.Frame([]byte{byte(m.Type), m.Slot}, stamp, []byte(m.Text.Text))
	}
	return CmdSendTxtMsg.Frame([]byte{byte(m.Type), m.Attempt}, stamp, m.To[:], []byte(m.Text.Text))
}

// ParseOutgoing returns false if the frame ends before the text.
func ParseOutgoing(frame []byte) (Outgoing, bool) {
	r := NewReader(frame)
	m := Outgoing{OnChannel: Command(r.U8()) == CmdSendChannelTxtMsg}
	m.Type = TextType(r.U8())
	if m.OnChannel {
		m.Slot, m.Timestamp = r.U8(), r.U32()
	} else {
		m.Attempt, m.Timestamp, m.To = r.U8(), r.U32(), r.Prefix()
	}
	m.Text.Text = CString(r.Rest())
	return m, r.OK()
}

// Sent answers a command that sends a packet and awaits a reply.
type Sent struct {
	Flood bool
	// Tag is the ACK code, or the tag of the response, that is awaited.
	Tag       uint32
	TimeoutMS uint32
}

// Encode returns the payload.
func (s Sent) Encode() []byte {
	b := []byte{byte(RespSent), 0}
	if s.Flood {
		b[1] = 1
	}
	return le.AppendUint32(le.AppendUint32(b, s.Tag), s.TimeoutMS)
}

// ParseSent returns false if the frame is cut short.
func ParseSent(frame []byte) (Sent, bool) {
	r := body(frame)
	return Sent{r.U8() != 0, r.U32(), r.U32()}, r.OK()
}

// Incoming is a message from a companion's queue.
type Incoming struct {
	OnChannel bool
	Slot      byte   // on a channel
	From      Prefix // otherwise
	// SNR is in quarters of a dB. Only version 3 carries it.
	SNR int8
	// PathLen is the length byte of the path that a flood took, or NoPath.
	PathLen byte
	Text
}

// Encode returns the payload for an app that announced that protocol version, cut to MaxFrame.
func (m *Incoming) Encode(version byte) []byte {
	code, codeV3, from := RespContactMsgRecv, RespContactMsgRecvV3, m.From[:]
	if m.OnChannel {
		code, codeV3, from = RespChannelMsgRecv, RespChannelMsgRecvV3, []byte{m.Slot}
	}
	b := code.Frame(from)
	if version >= 3 {
		b = codeV3.Frame([]byte{byte(m.SNR), 0, 0}, from)
	}
	b = le.AppendUint32(append(b, m.PathLen, byte(m.Type)), m.Timestamp)
	if m.Type == TextSigned {
		b = append(b, m.Author[:]...)
	}
	b = append(b, m.Text.Text...)
	return b[:min(len(b), MaxFrame)]
}

// ParseIncoming reads a message of any version. It returns false for any other frame.
func ParseIncoming(frame []byte) (Incoming, bool) {
	r := NewReader(frame)
	var m Incoming
	code := Code(r.U8())
	if code == RespContactMsgRecvV3 || code == RespChannelMsgRecvV3 {
		m.SNR = int8(r.Bytes(3)[0])
	}
	switch code {
	case RespContactMsgRecv, RespContactMsgRecvV3:
		m.From = r.Prefix()
	case RespChannelMsgRecv, RespChannelMsgRecvV3:
		m.OnChannel, m.Slot = true, r.U8()
	default:
		return m, false
	}
	m.PathLen, m.Type, m.Timestamp = r.U8(), TextType(r.U8()), r.U32()
	if m.Type == TextSigned {
		m.Author = [4]byte(r.Bytes(4))
	}
	m.Text.Text = CString(r.Rest())
	return m, r.OK()
}

// body returns a reader that is past a frame's code.
func body(frame []byte) *Reader {
	r := NewReader(frame)
	r.U8()
	return r
}
