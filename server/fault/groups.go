package fault

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// allGroups stands for every group.
const allGroups = "all"

// lossless is the groups that lose nothing and change no answer, so any test of a sound app passes under them.
var lossless = []string{"timing", "noise"}

// groupName is "" for a kind that is in none.
func (k *Kind) groupName() string {
	if k.group == pb.FaultGroup_FAULT_GROUP_UNSPECIFIED {
		return ""
	}
	return codec.Word(k.group)
}

func (k *Kind) isLossy() bool { return !slices.Contains(lossless, k.groupName()) }

// Choose returns the kinds for a search.
func Choose(req *pb.FaultKindsRequest) (*pb.FaultKindsResponse, error) {
	survive := req.GetSurvive()
	isDefault := len(survive) == 0
	if isDefault {
		survive = lossless
	}
	if isDefault && req.GetSupervised() {
		survive = append(slices.Clone(lossless), "outage")
	}
	chosen, err := expand(survive)
	if err != nil {
		return nil, err
	}
	excepted, err := expand(req.GetExcept())
	if err != nil {
		return nil, err
	}
	reply := &pb.FaultKindsResponse{}
	for _, name := range chosen {
		switch kind := kinds[name]; {
		case slices.Contains(excepted, name):
		case len(req.GetSites()) > 0 && len(kind.sitesFor(req.GetSites())) == 0:
			if !isDefault || !kind.isLossy() { // nobody has asked for that outage
				reply.LeftOut = append(reply.LeftOut, fmt.Sprintf("the fault %s %s", name, kind.needs.unmet))
			}
		default:
			reply.Kinds = append(reply.Kinds, &pb.FaultKindsResponse_Kind{
				Name: name, Group: kind.group, Lossy: kind.isLossy(), OnlyAlone: isDefault && kind.isLossy(),
			})
		}
	}
	switch {
	case len(reply.Kinds) > 0:
		return reply, nil
	case len(reply.LeftOut) > 0:
		return nil, apierr.Invalid.Errorf("no kind of fault is left to try: %s", strings.Join(reply.LeftOut, "; "))
	}
	return nil, apierr.Invalid.Errorf(
		"no kind of fault is left to try; name one, or a group: %s", strings.Join(groupNames(), ", "))
}

// expand returns the sorted kinds that some lists of kinds and groups name. A list has commas or spaces.
func expand(lists []string) (names []string, err error) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(lists, " "), ",", " ")) {
		before := len(names)
		for name, kind := range kinds {
			if group := kind.groupName(); word == name || word == group || word == allGroups && group != "" {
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

func groupNames() (names []string) {
	for group := 1; group < len(pb.FaultGroup_name); group++ {
		names = append(names, codec.Word(pb.FaultGroup(group)))
	}
	return append(names, allGroups)
}

func errUnknown(word string) error {
	known := slices.Concat(groupNames(), slices.Sorted(maps.Keys(kinds)))
	hint := cmp.Or(apierr.Suggest(word, slices.Values(known)), "; the groups are "+strings.Join(groupNames(), ", "))
	return apierr.Invalid.Errorf("%q is neither a kind of fault nor a group%s", word, hint)
}
