package library

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Family is the builds that one Backend runs: how they are recognised and probed.
// It lives with its protocol, and package backends lists them all.
type Family struct {
	// ID is what the index and the reports know it by, so it never changes.
	ID       string
	Protocol string
	Backend  *nodes.Backend

	// Files are the names of this machine's builds, in a directory and in a release.
	Files []File
	// Published says that a Source has releases of it.
	Published bool
	// Images is set, in place of those two, if its builds are images.
	Images *Images
	// Recognises reports whether a file is of the family, without running it. It may be nil in a library's first
	// family, which gets the files that no other recognises.
	Recognises func(name string, content []byte) bool
	// RoleOf returns the role that a file's name gives, or EveryRole. It may be nil.
	RoleOf func(name string) pb.Role

	// Probe runs the build at an absolute path. The hint is its role if it does not give one itself.
	// An error completes a sentence about the build.
	Probe func(ctx context.Context, path string, hint pb.Role) (*Report, error)
	// ProbeVersion goes up when a probe is added or changed, so that kept reports are made anew.
	ProbeVersion int
	// ReadQuirks reads a kept report's quirks. It is nil if the family has none.
	ReadQuirks func(kept json.RawMessage) (any, error)
}

// EveryRole is the role of a build that serves them all.
const EveryRole = pb.Role_ROLE_UNSPECIFIED

// File is the name of a role's build. In a release, a * in it stands for any text.
type File struct {
	Name string
	Role pb.Role
}

func (f *Family) roleOf(name string) pb.Role {
	if f.RoleOf == nil {
		return EveryRole
	}
	return f.RoleOf(name)
}

func serves(has, wanted pb.Role) bool { return has == EveryRole || has == wanted }

// Report is what probing found.
type Report struct {
	Role pb.Role `json:"role"`
	// Firmware is the version that the firmware gives.
	Firmware string `json:"firmware"`
	// Board is the one that an image is for.
	Board string `json:"board,omitempty"`
	// EarliestDate is the first that its clock can be set to, if it has such a limit.
	EarliestDate time.Time `json:"earliest_date,omitzero"`
	// Quirks becomes that of a nodes.Spec.
	Quirks any     `json:"quirks,omitempty"`
	Checks []Check `json:"checks"`
}

// Passed reports whether no check failed.
func (r *Report) Passed() bool {
	return !slices.ContainsFunc(r.Checks, func(c Check) bool { return !c.Passed })
}

// Check is what one probe found. See pb.BuildCheck.
type Check struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Note   bool   `json:"note,omitempty"`
	Detail string `json:"detail,omitempty"`
	Effect string `json:"effect,omitempty"`
	Limit  string `json:"limit,omitempty"`
}

// family returns the family with that ID, or nil. What was stored without one is of the first.
func (l *Library) family(id string) *Family {
	for _, f := range l.families {
		if f.ID == id || id == "" {
			return f
		}
	}
	return nil
}

func (l *Library) recognise(name string, content []byte) *Family {
	for _, f := range l.families {
		if f.Recognises != nil && f.Recognises(name, content) {
			return f
		}
	}
	return l.families[0]
}
