package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
)

// likelyCause explains why two arms ran alike. Unhonoured has the gaps that their settings and fixtures meet.
func likelyCause(a, b *trial, unhonoured []caveat, silent bool) string {
	if silent {
		return "Nothing was sent: the fixture has no traffic in the time that it ran."
	}
	if i := slices.IndexFunc(unhonoured, func(c caveat) bool { return c.withholds }); i >= 0 {
		return unhonoured[i].text
	}
	causes := []string{firmwareCause(a, b), settingsCause(a, b), fixtureCause(a, b)}
	causes = slices.DeleteFunc(causes, func(cause string) bool { return cause == "" })
	return cmp.Or(strings.Join(causes, " "),
		"The arms have the same firmware, settings and mesh. A fixture's name and seed make no difference.")
}

func firmwareCause(a, b *trial) string {
	switch same := slices.Equal(a.hashes(), b.hashes()); {
	case !same && (len(a.builds) == 0 || len(b.builds) == 0):
		return "The built-in nodes do just what the builds do with this traffic."
	case !same:
		return "The builds differ, but not in anything that this traffic reaches. Saved state is not the cause, since " +
			"every run starts from blank flash. A changed default has no effect if provisioning sets it, as it does " +
			"the radio, the power, the regions and the local advert interval."
	case a.firmware() != b.firmware():
		return fmt.Sprintf("%s and %s are the same firmware for the roles in this fixture: the change was not built "+
			"or imported, or is in another role.", a.firmware(), b.firmware())
	}
	return ""
}

func settingsCause(a, b *trial) string {
	switch {
	case slices.Equal(a.Settings, b.Settings):
		return ""
	case slices.Equal(a.effective(), b.effective()):
		return "The settings changed nothing: the nodes read back the values that they had anyway."
	}
	return "The nodes took the settings, but these do not bear on this traffic in the time that it ran."
}

func fixtureCause(a, b *trial) string {
	fields := slices.DeleteFunc(differing(a.Spec.GetDefinition(), b.Spec.GetDefinition()), func(name string) bool {
		return name == "name" || name == "seed" || name == "firmware"
	})
	if len(fields) == 0 {
		return ""
	}
	return fmt.Sprintf("The fixtures differ in %s, but in nothing that reaches the air in the time that they ran.",
		strings.Join(fields, ", "))
}

// effective returns the settings that changed a node.
func (t *trial) effective() []string {
	return slices.DeleteFunc(slices.Clone(t.Settings), func(s string) bool { return slices.Contains(t.idle, s) })
}

func (a Arm) firmware() string {
	return cmp.Or(a.Spec.GetFirmware(), a.Spec.GetDefinition().GetFirmware(), "the default")
}

func (t *trial) hashes() (sums []string) {
	for _, build := range t.builds {
		sums = append(sums, build.GetSha256())
	}
	slices.Sort(sums)
	return sums
}

// differing returns the fields in which two messages differ.
func differing[M proto.Message](a, b M) (names []string) {
	fields := a.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if !a.ProtoReflect().Get(field).Equal(b.ProtoReflect().Get(field)) {
			names = append(names, string(field.Name()))
		}
	}
	return names
}
