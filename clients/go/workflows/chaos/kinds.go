package chaos

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// The groups of kinds. All stands for every one of them.
const (
	timing = "timing"
	noise  = "noise"
	state  = "state"
	outage = "outage"
	damage = "damage"
	air    = "air"
	all    = "all"
)

// Groups is the names that stand for several kinds.
var Groups = []string{timing, noise, state, outage, damage, air, all}

// Default is the groups that lose nothing and change no answer, so any test of a sound app passes under them.
var Default = []string{timing, noise}

// kind is a kind of fault that a schedule can have.
type kind struct {
	// group is empty for a kind that must be asked for by name.
	group string
	draw  func(d dice) *pb.Fault
}

const ms = time.Millisecond

var kinds = map[string]kind{
	"latency": {timing, func(d dice) *pb.Fault {
		return d.stream(&pb.Fault{Kind: &pb.Fault_Latency{Latency: &pb.LatencyFault{Delay: d.span(5*ms, 200*ms), Jitter: d.span(ms, 100*ms)}}})
	}},
	"bandwidth": {timing, func(d dice) *pb.Fault {
		return d.stream(&pb.Fault{Kind: &pb.Fault_Bandwidth{Bandwidth: &pb.BandwidthFault{BytesPerS: 1920 * d.upTo(6)}}}) // 19200 to 115200 baud
	}},
	"split": {timing, func(d dice) *pb.Fault {
		return d.stream(&pb.Fault{Kind: &pb.Fault_Split{Split: &pb.SplitFault{Size: 1 + d.upTo(19)}}})
	}},
	"merge": {timing, func(d dice) *pb.Fault {
		return d.stream(&pb.Fault{Kind: &pb.Fault_Merge{Merge: &pb.MergeFault{Window: d.span(10*ms, 200*ms)}}})
	}},

	"stray": {noise, func(dice) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_Stray{}} }},
	"debug_text": {noise, func(d dice) *pb.Fault {
		return &pb.Fault{Kind: &pb.Fault_DebugText{DebugText: &pb.DebugTextFault{Count: d.upTo(5)}}}
	}},

	"backlog": {state, func(d dice) *pb.Fault {
		return &pb.Fault{Kind: &pb.Fault_Backlog{Backlog: &pb.BacklogFault{Count: d.upTo(20)}}}
	}},
	"contact_flood": {state, func(d dice) *pb.Fault {
		return &pb.Fault{Kind: &pb.Fault_ContactFlood{ContactFlood: &pb.ContactFloodFault{Count: d.upTo(60), Every: d.span(5*ms, 200*ms)}}}
	}},
	"full_contacts": {state, func(dice) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_FullContacts{}} }},
	"clock_offset": {state, func(d dice) *pb.Fault {
		return &pb.Fault{Kind: &pb.Fault_ClockOffset{ClockOffset: &pb.ClockOffsetFault{Offset: rounded(time.Duration(d.upTo(48)) * time.Hour)}}}
	}},

	"unplug":    {outage, func(d dice) *pb.Fault { return d.brief(&pb.Fault{Kind: &pb.Fault_Unplug{}}) }},
	"refuse":    {outage, func(d dice) *pb.Fault { return d.brief(&pb.Fault{Kind: &pb.Fault_Refuse{}}) }},
	"silence":   {outage, func(d dice) *pb.Fault { return d.brief(&pb.Fault{Kind: &pb.Fault_Silence{}}) }},
	"power_cut": {outage, func(d dice) *pb.Fault { return d.brief(&pb.Fault{Kind: &pb.Fault_PowerCut{}}) }},
	"half_open": {outage, func(dice) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_HalfOpen{}} }},
	"reset":     {outage, func(dice) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_Reset_{}} }},
	"reboot":    {outage, func(dice) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_Reboot{}} }},

	"lose_bytes": {damage, func(d dice) *pb.Fault {
		return toApp(&pb.Fault{Kind: &pb.Fault_LoseBytes{LoseBytes: &pb.LoseBytesFault{Count: d.upTo(2)}}})
	}},
	"change_bytes": {damage, func(d dice) *pb.Fault {
		return toApp(&pb.Fault{Kind: &pb.Fault_ChangeBytes{ChangeBytes: &pb.ChangeBytesFault{Count: d.upTo(2)}}})
	}},
	"cut_frames": {damage, func(d dice) *pb.Fault {
		return toApp(&pb.Fault{Kind: &pb.Fault_CutFrames{CutFrames: &pb.CutFramesFault{Count: d.upTo(2)}}})
	}},
	"drop_frames": {damage, func(d dice) *pb.Fault {
		return &pb.Fault{Direction: d.direction(), Kind: &pb.Fault_DropFrames{DropFrames: &pb.DropFramesFault{Count: d.upTo(2)}}}
	}},
	"delay_frames": {damage, func(d dice) *pb.Fault {
		return toApp(&pb.Fault{Kind: &pb.Fault_DelayFrames{DelayFrames: &pb.DelayFramesFault{Count: d.upTo(2), Delay: d.span(50*ms, time.Second)}}})
	}},
	"inject": {damage, inject},

	"lose_packets": {air, func(d dice) *pb.Fault {
		return &pb.Fault{Kind: &pb.Fault_LosePackets{LosePackets: &pb.LosePacketsFault{Count: d.upTo(3)}}}
	}},
	"partition": {air, func(d dice) *pb.Fault {
		return d.brief(&pb.Fault{Kind: &pb.Fault_Partition{Partition: &pb.PartitionFault{Nodes: []string{d.site.Name}}}})
	}},
	"lower_power": {air, func(d dice) *pb.Fault {
		return d.brief(&pb.Fault{Kind: &pb.Fault_LowerPower{LowerPower: &pb.LowerPowerFault{Db: float64(5 + d.upTo(35))}}})
	}},
	"emitter": {air, func(d dice) *pb.Fault {
		return d.brief(&pb.Fault{Kind: &pb.Fault_Emitter{Emitter: &pb.EmitterFault{SnrDb: new(float64(d.upTo(40)))}}})
	}},
	"move":        {air, move},
	"cut_link":    {air, cutLink},
	"weaken_link": {air, weakenLink},
	"raw_packet":  {air, rawPacket},

	"wipe_flash": {"", func(dice) *pb.Fault { return &pb.Fault{Kind: &pb.Fault_WipeFlash{}} }},
	"mtu": {"", func(d dice) *pb.Fault {
		return &pb.Fault{Kind: &pb.Fault_Mtu{Mtu: &pb.MtuFault{Size: 22 + d.upTo(150)}}}
	}},
}

// needs has the kinds that not every site has a place for.
var needs = map[string]need{
	"move": aPlace, "cut_link": aLink, "weaken_link": aLink, "raw_packet": aNeighbour,
	"backlog": aCompanion, "contact_flood": aCompanion, "full_contacts": aCompanion, "clock_offset": aCompanion,
}

// loses reports whether a fault can leave an app waiting for something that never comes.
func loses(f *pb.Fault) bool {
	return !slices.Contains(Default, kinds[kindOf(f)].group)
}

func kindOf(f *pb.Fault) string { return string(f.ProtoReflect().WhichOneof(kindField).Name()) }

var kindField = (*pb.Fault)(nil).ProtoReflect().Descriptor().Oneofs().ByName("kind")

// toApp keeps damage out of the app's commands: a node cannot tell a changed one from one that was meant.
func toApp(f *pb.Fault) *pb.Fault {
	f.Direction = pb.Direction_DIRECTION_TO_APP
	return f
}

// Kinds returns the kinds that survive names and except does not, sorted. Both list kinds and groups, also with commas.
func Kinds(survive, except []string) ([]string, error) {
	chosen, err := expand(survive)
	if err != nil {
		return nil, err
	}
	left, err := expand(except)
	if err != nil {
		return nil, err
	}
	if chosen = slices.DeleteFunc(chosen, func(name string) bool { return slices.Contains(left, name) }); len(chosen) == 0 {
		return nil, apierr.Invalid.Errorf("no kind of fault is left to try; name one, or a group: %s", strings.Join(Groups, ", "))
	}
	return chosen, nil
}

func expand(lists []string) (names []string, err error) {
	for _, word := range strings.FieldsFunc(strings.Join(lists, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		before := len(names)
		for name, k := range kinds {
			if word == name || word == k.group || word == all && k.group != "" {
				names = append(names, name)
			}
		}
		if len(names) == before {
			return nil, errUnknown(word)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func errUnknown(word string) error {
	hint := apierr.Suggest(word, slices.Values(slices.Concat(Groups, slices.Sorted(maps.Keys(kinds)))))
	if hint == "" {
		hint = "; the groups are " + strings.Join(Groups, ", ")
	}
	return apierr.Invalid.Errorf("%q is neither a kind of fault nor a group%s", word, hint)
}
