package nodes

import (
	"fmt"

	"github.com/meshbenchd/meshbench/engine"
)

// Reason is why a node went no further with a packet. Zero is no reason.
type Reason = engine.Reason

// Why a node does not relay a packet. Recordings store these numbers, here and below, so add to a list's end.
const (
	NoFirmware Reason = 1 + iota
	Companion
	RepeatOff
	Addressed
	OwnPacket
	NotNextHop
	PathEnded
	PathFull
	NeverFlooded
	FloodMax
	FloodMaxUnscoped
	FloodMaxAdvert
	RegionDenied
	Looped
	HopsSpent
	NoID
	RebroadcastMode
	DutyCycleSpent
	QueueFull
	CannotSend
	Yielded
	Answered
	AwaitsDutyCycle
	OtherNextHop
)

// Why a node drops a packet unread, whoever it is for.
const (
	Malformed Reason = firstUnread + iota
	BadSignature
	NoBuffer
	Stopped
	Ignored
	NoRegion
)

// Why a node discards a packet that may be for it. It may relay the packet all the same.
const (
	NotAContact Reason = firstDiscard + iota
	NotAClient
	NoKey
	NoChannel
	WrongPassword
	NotPermitted
	Replayed
	Unsupported
	RateLimited
	InboxFull
	InboxLost
)

const firstUnread, firstDiscard = 64, 96

// Unread reports whether the reason keeps a node both from taking a packet and from relaying it.
func Unread(r Reason) bool { return r >= firstUnread && r < firstDiscard }

// Discards reports whether the reason keeps a node only from taking a packet.
func Discards(r Reason) bool { return r >= firstDiscard }

// Passing reports whether the reason holds for one copy only, so that the node may yet act on another.
func Passing(r Reason) bool { return r == NotNextHop || r == NoBuffer || r == Stopped }

// SparesRetries reports whether the reason does not hold for a packet that its sender repeats, and is heard first hand.
func SparesRetries(r Reason) bool { return r == RebroadcastMode }

var reasonWords = map[Reason]string{
	NoFirmware:       "it has no firmware",
	Companion:        "a companion does not relay",
	RepeatOff:        "it is set not to relay",
	Addressed:        "the packet is for it",
	OwnPacket:        "the packet is its own",
	NotNextHop:       "the packet is sent direct, and its next hop is another node",
	OtherNextHop:     "the packet names another node as its next hop",
	PathEnded:        "the packet is sent direct, and has no hops left",
	PathFull:         "the packet's path is full",
	NeverFlooded:     "a packet of this type is never flooded on",
	FloodMax:         "the packet has reached its flood.max",
	FloodMaxUnscoped: "the packet has reached its flood.max.unscoped",
	FloodMaxAdvert:   "the packet has reached its flood.max.advert",
	RegionDenied:     "it denies floods that have no region",
	Looped:           "loop detection",
	HopsSpent:        "the packet has used up its hop limit",
	NoID:             "the packet has no id",
	RebroadcastMode:  "its rebroadcast mode leaves out such packets",
	DutyCycleSpent:   "it has used up its region's duty cycle",
	QueueFull:        "its queue for the air was full",
	CannotSend:       "its transmitter is disabled",
	Yielded:          "it heard another node relay the packet first",
	Answered:         "it heard the answer before its turn came",
	AwaitsDutyCycle:  "its duty cycle held the packet back",

	Malformed:    "the packet is malformed",
	BadSignature: "the advert's signature is wrong",
	NoBuffer:     "its packet buffers were all in use",
	Stopped:      "it was shutting down",
	Ignored:      "it is set to ignore the sender, or packets from MQTT",
	NoRegion:     "its LoRa region is not set",

	NotAContact:   "the sender is not among its contacts, so it cannot decrypt the packet",
	NotAClient:    "the sender has not logged in, so it cannot decrypt the packet",
	NoKey:         "it has no key that opens the packet",
	NoChannel:     "it does not have the channel",
	WrongPassword: "the password is wrong",
	NotPermitted:  "the sender lacks the permission",
	Replayed:      "the timestamp is not later than the sender's last, so it counts as a replay",
	Unsupported:   "it does not serve such a packet",
	RateLimited:   "it has had too many such requests",
	InboxFull:     "its queue of messages for the app was full",
	InboxLost:     "it restarted or lost power before its app took the message",
}

// Words says a reason for people, as far as that can be done without the packet. Decoder.Explain says more.
func Words(r Reason) string {
	if words, ok := reasonWords[r]; ok {
		return words
	}
	return fmt.Sprintf("reason %d, which only a newer meshbench knows", r)
}

// Receiver is a node as it stood when a packet came.
type Receiver struct {
	Name string
	// Settings is what its driver last gave SettingsHost.Configured, or nil while they are the fixture's.
	Settings []byte
	// Unfollowed says that the recording has no changes of settings, so that the fixture's are all there is to go by.
	Unfollowed bool
}

// SettingsHost is a Host that records the settings by which a node relays.
type SettingsHost interface {
	// Configured gives them, in a form that the protocol's Decoder reads, whenever they have changed.
	Configured(settings []byte)
}
