package model_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/internal/transcript"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// These are the only fields that may differ between a native and a built-in node. Every other byte is compared.
const (
	maskRandom  = "<random>"  // bytes that only make a packet unique, and the time of a relay that waits at random
	maskBuild   = "<build>"   // the version, the build date and the board's name
	maskSignal  = "<signal>"  // the noise floor and the last RSSI, which a native build makes up
	maskStorage = "<storage>" // how much of the flash is in use
	maskPadding = "<padding>" // after a channel's name: earlier frames, and so the fields above
)

// near is a number that may be a little off: a time in ms, as a native build is told of events on its next tick, or a sum of such times.
var near = transcript.Near

const tickTolerance = 3

// field is a part of some bytes that is noted as text.
type field struct {
	at, size int
	text     string
}

// withFields returns hex, with the fields in their places.
func withFields(data []byte, fields ...field) string {
	var text string
	done := 0
	for _, f := range fields {
		text += hex.EncodeToString(data[done:f.at]) + " " + f.text + " "
		done = f.at + f.size
	}
	return text + hex.EncodeToString(data[done:])
}

func nearField(data []byte, at int, tolerance int64) field {
	return field{at, 4, near(int64(mc.NewReader(data[at:]).U32()), tolerance)}
}

// cause is the input of a step, as far as it decides where the random bytes in the node's packets are.
type cause struct {
	command mc.Command
	line    string
	packet  []byte
	login   bool
	request mc.RequestType
}

func (b *bench) causeOf(data []byte) cause {
	c := cause{packet: data}
	p, _ := mc.ParsePacket(data)
	envelope, sealed := mc.ParseEnvelope(p.Type, p.Payload)
	if !sealed || envelope.To != b.self.Public[0] {
		return c
	}
	for _, peer := range everyone {
		if peer.Public[0] != envelope.From {
			continue
		}
		switch plain, opened := envelope.Open(peer.Shared(b.self.Public)); {
		case !opened:
		case p.Type == mc.TypeAnonRequest:
			c.login = b.role == room || plain[4] == 0 || plain[4] >= ' '
		case p.Type == mc.TypeRequest:
			c.request = mc.RequestType(plain[4])
		case p.Type == mc.TypeText:
			c.line = mc.CString(plain[5:])
		}
	}
	return c
}

func (b *bench) describeFrame(frame []byte) string {
	code, fields := mc.Code(frame[0]), []field(nil)
	switch {
	case code == mc.RespDeviceInfo:
		fields = []field{{8, 72, maskBuild}}
	case code == mc.RespBattAndStorage:
		fields = []field{{3, 4, maskStorage}}
	case code == mc.RespStats && frame[1] == 1:
		fields = []field{{2, 3, maskSignal}, nearField(frame, 6, 1)}
	case code == mc.PushSendConfirmed:
		fields = []field{nearField(frame, 5, tickTolerance)}
	case code == mc.RespChannelInfo && !b.exactPadding:
		end := 3 + len(mc.CString(frame[2:]))
		fields = []field{{end, 34 - end, maskPadding}}
	case code == mc.PushLogRXData && bytes.Equal(frame[3:], b.cause.packet):
		fields = []field{{3, len(frame) - 3, "the packet"}}
	}
	return code.String() + " " + withFields(frame, fields...)[2:]
}

var (
	buildText  = regexp.MustCompile(`v1\.17\.1[\w.+-]*( \(Build: [^)]*\))?|MeshcoreSim host|meshbench built-in model`)
	signalText = regexp.MustCompile(`"noise_floor":-?\d+,"last_rssi":-?\d+`)
	sumText    = regexp.MustCompile(`("tx_air_secs":)(\d+)`)
)

func describeText(text string) string {
	text = signalText.ReplaceAllString(buildText.ReplaceAllString(text, maskBuild), maskSignal)
	return sumText.ReplaceAllString(text, "$1~$2±1")
}

func (b *bench) describePrinted(line string) string {
	if b.likeBoard && b.namesTheBoard(line) {
		return maskBuild
	}
	if rest, echoed := strings.CutPrefix(b.printed, line+"\r"); echoed {
		return fmt.Sprintf("echo %q", describeText(rest))
	}
	return fmt.Sprintf("printed %q", describeText(b.printed))
}

// knownRegions are those that the scripts use. A transport code changes with the random bytes, so it is noted as the region that it fits.
var knownRegions = []string{"sco", "fife", "eng", "*"}

func (b *bench) describePacket(tx transmission) string {
	at, codes := near(tx.after.Milliseconds(), b.tolerance), fmt.Sprintf("%04x", tx.Codes[0])
	if b.untimed {
		at = maskRandom
	}
	for _, name := range knownRegions {
		if tx.Codes[0] == mc.RegionKeyOf(name).Code(tx.Type, tx.Payload) {
			codes = name
		}
	}
	return fmt.Sprintf("at %s %v route %d %s/%x path %x: %s", at, tx.Type, tx.Route, codes, tx.Codes[1], tx.Path.Append(nil), b.describePayload(tx))
}

func (b *bench) describePayload(tx transmission) string {
	ownAck := b.role == companion && b.cause.packet != nil && !b.untimed
	switch {
	case len(tx.Payload) > 0 && bytes.HasSuffix(b.cause.packet, tx.Payload):
		return fmt.Sprintf("the last %d bytes heard", len(tx.Payload))
	case b.likeBoard && tx.Type == mc.TypeAdvert:
		return b.describeBoardAdvert(tx.Payload)
	case tx.plain != nil:
		envelope, _ := mc.ParseEnvelope(tx.Type, tx.Payload)
		return fmt.Sprintf("%x sealed %s", tx.Payload[:len(tx.Payload)-len(envelope.Sealed)], b.describePlain(tx.Type, tx.plain))
	case ownAck && (tx.Type == mc.TypeAck && len(tx.Payload) == 6 || tx.Type == mc.TypeMultipart && len(tx.Payload) == 7):
		return withFields(tx.Payload, field{len(tx.Payload) - 1, 1, maskRandom})
	case tx.Type == mc.TypeControl && strings.Contains(b.cause.line, "discover.neighbors"):
		return withFields(tx.Payload, field{2, 4, maskRandom})
	}
	return withFields(tx.Payload)
}

func (b *bench) describePlain(t mc.Type, plain []byte) string {
	switch t {
	case mc.TypePath:
		return b.describeReturnedPath(plain)
	case mc.TypeResponse:
		return b.describeResponse(plain)
	case mc.TypeRequest:
		if c := b.cause.command; c == mc.CmdSendStatusReq || c == mc.CmdSendTelemetryReq || c == mc.CmdSendPathDiscoveryReq {
			return withFields(plain, field{9, 4, maskRandom})
		}
	case mc.TypeText:
		if text, _ := mc.ParseText(plain); text.Type == mc.TextSigned {
			return withFields(plain, field{4, 1, "signed, attempt " + maskRandom})
		} else if b.role != companion {
			return describeHeadAndText(plain, 5)
		}
	}
	return withFields(plain)
}

// describeHeadAndText leaves out the padding, whose size follows from the text's.
func describeHeadAndText(plain []byte, head int) string {
	return fmt.Sprintf("%x %q", plain[:head], describeText(strings.TrimRight(string(plain[head:]), "\x00")))
}

func (b *bench) describeReturnedPath(plain []byte) string {
	returned, valid := mc.ParseReturnedPath(plain)
	head := len(plain) - len(returned.Extra)
	switch {
	case !valid:
	case mc.Type(plain[head-1]) == mc.NoExtra:
		return withFields(plain, field{head, 4, maskRandom})
	case returned.ExtraType == mc.TypeAck && b.cause.line != "" && len(returned.Extra) >= 6:
		return withFields(plain, field{head + 5, 1, maskRandom})
	case returned.ExtraType == mc.TypeResponse:
		return withFields(plain[:head]) + " " + b.describeResponse(returned.Extra)
	}
	return withFields(plain)
}

func (b *bench) describeResponse(plain []byte) string {
	switch {
	case b.cause.login:
		return withFields(plain, field{8, 4, maskRandom})
	case b.cause.request == mc.RequestStatus:
		return withFields(plain, field{8, 2, maskSignal}, nearField(plain, 20, 1))
	case b.cause.request == mc.RequestOwnerInfo:
		return describeHeadAndText(plain, 4)
	}
	return withFields(plain)
}
