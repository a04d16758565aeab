package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// likelyCause explains why two arms ran alike, from what they were given and one run of each.
func (c Comparison) likelyCause(a, b *pb.TestResult) string {
	if a.GetTransmissions() == 0 {
		return "Nothing was sent: the fixture has no traffic in the time that it ran."
	}
	var causes []string
	switch {
	case !slices.Equal(hashes(a), hashes(b)) && (len(a.GetBuilds()) == 0 || len(b.GetBuilds()) == 0):
		causes = append(causes, "The built-in nodes do just what the builds do with this traffic.")
	case !slices.Equal(hashes(a), hashes(b)):
		causes = append(causes, "The builds differ, but not in anything that this traffic reaches. Saved state is not the cause, since every run "+
			"starts from blank flash. A changed default has no effect if provisioning sets it, as it does the radio, the power, the regions and the local advert interval.")
	case c.A.firmware() != c.B.firmware():
		causes = append(causes, fmt.Sprintf("%s and %s are the same firmware for the roles in this fixture: the change was not built or imported, or is in another role.",
			c.A.firmware(), c.B.firmware()))
	}
	if !slices.Equal(c.A.Settings, c.B.Settings) {
		causes = append(causes, "The nodes took the settings, so these are the values that they had anyway, or do not bear on this traffic in the time that it ran.")
	}
	if fields := differing(c.A.Spec.GetDefinition(), c.B.Spec.GetDefinition()); len(fields) > 0 {
		causes = append(causes, fmt.Sprintf("The fixtures differ in %s, but in nothing that reaches the air in the time that they ran.", strings.Join(fields, ", ")))
	}
	return cmp.Or(strings.Join(causes, " "), "The arms have the same firmware, settings and mesh. A fixture's name and seed make no difference.")
}

func (a Arm) firmware() string {
	return cmp.Or(a.Spec.GetFirmware(), a.Spec.GetDefinition().GetFirmware(), "the default")
}

func hashes(run *pb.TestResult) (sums []string) {
	for _, build := range run.GetBuilds() {
		sums = append(sums, build.GetSha256())
	}
	slices.Sort(sums)
	return sums
}

// differing returns the fields in which two fixtures differ, of those that can bear on a run.
func differing(a, b *pb.Fixture) (names []string) {
	fields := a.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		name := string(field.Name())
		if !slices.Contains([]string{"name", "seed", "firmware"}, name) && !a.ProtoReflect().Get(field).Equal(b.ProtoReflect().Get(field)) {
			names = append(names, name)
		}
	}
	return names
}
