package probe

import (
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func companions(r pb.Role) bool { return r == pb.Role_ROLE_COMPANION }
func consoles(r pb.Role) bool   { return r != pb.Role_ROLE_COMPANION }

const noListenBeforeTalk = "no listen-before-talk"

var probes = []probe{
	{
		name: "airtime", find: wrongAirtime,
		remedy: "its timeouts and delays will not match the air", effect: "a wrong airtime",
	},
	{
		name: "repeatable", find: unrepeatable,
		remedy: "a seed will not repeat a run", effect: "runs that do not repeat",
	},
	{
		name: "own_random_numbers", find: sharedRandom,
		quirk:  func(q *wire.Quirks) *bool { return &q.SharedRandom },
		remedy: "the bench moves each node's generator by its own amount at every boot",
	},
	{
		name: "no_phantom_packets", find: onNode(phantomPackets),
		quirk:  func(q *wire.Quirks) *bool { return &q.PhantomPackets },
		remedy: "the bench never tells it that the channel is busy", effect: noListenBeforeTalk,
	},
	{
		name: "listen_before_talk", find: onNode(neverBusy),
		quirk:  func(q *wire.Quirks) *bool { return &q.NeverBusy },
		remedy: "the bench cannot mend this, so there are more collisions than on hardware", effect: noListenBeforeTalk,
	},
	{
		name: "frees_channel", find: onNode(staysBusy),
		remedy: "the bench cannot mend this, so its packets wait for seconds after a collision",
		effect: "late packets after a collision",
	},
	{
		name: "lists_contacts", only: companions, find: onNode(noContacts),
		quirk: func(q *wire.Quirks) *bool { return &q.NoContacts },
		remedy: "the bench fills the 8 hidden slots with placeholders, which leaves room for 32 contacts; " +
			"for more, build it with one MAX_CONTACTS in every file",
		effect: "room for only 32 contacts",
	},
	{
		name: "keeps_radio", only: companions, find: onNode(forgetsRadio), note: true,
		quirk:  func(q *wire.Quirks) *bool { return &q.ForgetsRadio },
		remedy: "the bench sets the radio at every boot",
	},
	{
		name: "exports_key", only: companions, find: onNode(hidesKey), note: true,
		remedy: "test an app's backup of it on built-in nodes", limit: "cannot export their private key",
	},
	{
		name: "limits_numbers", find: onNode(brokenMin), note: true,
		only:   func(r pb.Role) bool { return companions(r) || r == pb.Role_ROLE_REPEATER },
		remedy: "its min() gives nonsense, which also spoils `rxdelay`; use built-in nodes for these",
	},
	{
		name: "keeps_frequency", only: consoles, find: onNode(roundsFrequency), note: true,
		remedy: "channels match within a quarter of the bandwidth",
	},
	{
		name: "keeps_clock", find: onNode(forgetsClock), note: true,
		remedy: "the bench sets the clock at every boot",
	},
	{
		name: "reboots", only: consoles, find: onNode(ignoresReboot), note: true,
		remedy: "the bench restarts the process",
	},
	{
		name: "reports_power", only: consoles, find: onNode(hidesPower), note: true,
		remedy: "the bench takes the power from the node's settings",
	},
	{
		name: "sees_signal", find: onNode(fixedSignal), note: true,
		remedy: "the recording has the true figures", limit: "report an SNR of 0 dB for every packet",
	},
}
