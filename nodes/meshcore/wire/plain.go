package wire

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// TextType is what a text is for.
type TextType byte

// The text types.
const (
	TextPlain      TextType = iota
	TextCommand             // a console line for a remote node, or its reply
	TextSigned              // a post that a room passes on, with its author
	TextCLICommand          // from MeshCore 1.18: a console line for a remote companion
)

func (t TextType) String() string {
	if t > TextCLICommand {
		return fmt.Sprintf("type_%d", byte(t))
	}
	return [...]string{"plain", "command", "signed", "cli_command"}[t]
}

// Text is the plaintext of a text or a group text.
type Text struct {
	Timestamp uint32
	Type      TextType
	// Attempt counts retries. Its low two bits go in the header, and one over 3 follows the text in full.
	Attempt byte
	// Author is the start of the key of a signed text's author.
	Author [4]byte
	// Text starts with "NAME: " on a channel.
	Text string
}

// ParseText returns false if the plaintext ends before the text.
func ParseText(plain []byte) (Text, bool) {
	r := NewReader(plain)
	t := Text{Timestamp: r.U32()}
	flags := r.U8()
	t.Type, t.Attempt = TextType(flags>>2), flags&3
	if t.Type == TextSigned {
		t.Author = [4]byte(r.Bytes(4))
	}
	rest := r.Rest()
	t.Text = CString(rest)
	if tail := rest[len(t.Text):]; len(tail) > 1 && tail[1] > 3 && tail[1]&3 == t.Attempt {
		t.Attempt = tail[1]
	}
	return t, r.OK()
}

// Encode returns the plaintext.
func (t Text) Encode() []byte {
	if t.Attempt > 3 {
		return append(t.acknowledged(), 0, t.Attempt)
	}
	return t.acknowledged()
}

func (t Text) acknowledged() []byte {
	b := append(le.AppendUint32(make([]byte, 0, 48+len(t.Text)), t.Timestamp), byte(t.Type)<<2|t.Attempt&3)
	if t.Type == TextSigned {
		b = append(b, t.Author[:]...)
	}
	return append(b, t.Text...)
}

// Ack returns the code that acknowledges the text. The key is the sender's, or for a signed text the recipient's.
func (t Text) Ack(key PublicKey) uint32 { return AckCode(t.acknowledged(), key) }

// AckCode returns the code that acknowledges some plaintext, without its padding.
func AckCode(plain []byte, key PublicKey) uint32 {
	sum := sha256.Sum256(append(slices.Clip(plain), key[:]...))
	return le.Uint32(sum[:])
}

// ParseAck returns the code of an ACK's payload. Some bytes may follow it that only make the packet unique.
func ParseAck(payload []byte) (uint32, bool) {
	r := NewReader(payload)
	return r.U32(), r.OK()
}

// SplitSender splits the text of a channel message. The sender is empty if the text names none.
func SplitSender(text string) (sender, message string) {
	if sender, message, ok := strings.Cut(text, ": "); ok {
		return sender, message
	}
	return "", text
}

// ReturnedPath is the plaintext of a path packet: the way that a flood took, and a reply to it.
type ReturnedPath struct {
	Path Path
	// ExtraType is TypeAck or TypeResponse, or NoExtra before four random bytes.
	ExtraType Type
	// Extra includes the padding, once parsed.
	Extra []byte
}

// NoExtra is the ExtraType of a returned path that carries no reply. It is parsed as TypeRawCustom.
const NoExtra Type = 0xFF

// ParseReturnedPath returns false if the path is not valid, or nothing follows it.
func ParseReturnedPath(plain []byte) (ReturnedPath, bool) {
	path, rest, ok := ParsePath(plain)
	if !ok || len(rest) == 0 {
		return ReturnedPath{}, false
	}
	return ReturnedPath{path, Type(rest[0] & 15), rest[1:]}, true
}

// Encode returns the plaintext.
func (p ReturnedPath) Encode() []byte {
	return append(append(p.Path.Append(nil), byte(p.ExtraType)), p.Extra...)
}

// GroupData is the plaintext of a datagram on a channel.
type GroupData struct {
	Type uint16
	Data []byte
}

// ParseGroupData returns false if the plaintext is shorter than it says.
func ParseGroupData(plain []byte) (GroupData, bool) {
	r := NewReader(plain)
	return GroupData{r.U16(), r.Bytes(int(r.U8()))}, r.OK()
}

// Encode returns the plaintext.
func (g GroupData) Encode() []byte {
	return append(append(le.AppendUint16(nil, g.Type), byte(len(g.Data))), g.Data...)
}

// Login is the plaintext of an anonymous request that logs in.
type Login struct {
	Timestamp uint32
	// Since is the time of the last post that the client has. Only a room is told it.
	Since    uint32
	Password string
}

// ParseLogin reads a login to a node of that type.
func ParseLogin(plain []byte, to NodeType) (Login, bool) {
	r := NewReader(plain)
	l := Login{Timestamp: r.U32()}
	if to == NodeRoom {
		l.Since = r.U32()
	}
	l.Password = CString(r.Rest())
	return l, r.OK()
}

// Encode returns the plaintext for a node of that type, with the password cut to MaxPassword.
func (l Login) Encode(to NodeType) []byte {
	b := le.AppendUint32(nil, l.Timestamp)
	if to == NodeRoom {
		b = le.AppendUint32(b, l.Since)
	}
	return append(b, l.Password[:min(len(l.Password), MaxPassword)]...)
}

// RequestType is the byte after the tag in the plaintext of a request.
type RequestType byte

// The request types.
const (
	RequestStatus RequestType = iota + 1
	RequestKeepAlive
	RequestTelemetry
	RequestAverages
	RequestAccessList
	RequestNeighbours
	RequestOwnerInfo
)

func (t RequestType) String() string {
	if t == 0 || t > RequestOwnerInfo {
		return fmt.Sprintf("type_%d", byte(t))
	}
	return [...]string{"status", "keep_alive", "telemetry", "averages", "access_list", "neighbours", "owner_info"}[t-1]
}

// Trace is the payload of a trace. The packet's path collects each hop's SNR, in quarters of a dB.
type Trace struct {
	Tag, Auth uint32
	Flags     byte
	// Hashes is the whole way, Width bytes for each node.
	Hashes []byte
}

// ParseTrace returns false if the payload ends before the hashes.
func ParseTrace(payload []byte) (Trace, bool) {
	r := NewReader(payload)
	return Trace{r.U32(), r.U32(), r.U8(), r.Rest()}, r.OK()
}

// Width returns the size of one hash: 1, 2, 4 or 8.
func (t Trace) Width() int { return 1 << (t.Flags & 3) }

// Encode returns the payload.
func (t Trace) Encode() []byte {
	return append(append(le.AppendUint32(le.AppendUint32(nil, t.Tag), t.Auth), t.Flags), t.Hashes...)
}
