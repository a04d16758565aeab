package backends

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Chooser decides what each node of a session runs. Any goroutine may use it.
type Chooser struct {
	library  *library.Library
	protocol string
	override string
	fallback string
	lockstep time.Duration

	mu     sync.Mutex
	found  map[request]*library.Build
	byHash map[string]*library.Build
	used   []*pb.Build
}

type request struct {
	name string
	role pb.Role
}

// NewChooser returns the Chooser for a session of a resolved fixture.
func NewChooser(lib *library.Library, f *pb.Fixture, spec *pb.SessionSpec) *Chooser {
	c := &Chooser{
		library: lib, protocol: f.GetProtocol(), override: spec.GetFirmware(), lockstep: spec.GetLockstep().AsDuration(),
		found: map[request]*library.Build{}, byHash: map[string]*library.Build{},
	}
	c.fallback = cmp.Or(f.GetFirmware(), library.Builtin)
	if f.GetFirmware() == "" && c.override == "" && !lib.Empty(c.protocol) {
		c.fallback = library.Newest
	}
	return c
}

// Choice is what nodes run unless they name something else.
func (c *Chooser) Choice() string { return cmp.Or(c.override, c.fallback) }

// Pin sets a node's firmware to `builtin` or to the hash of a build, which is how a recording holds it.
// It takes seconds for a build that has yet to be probed.
func (c *Chooser) Pin(ctx context.Context, n *pb.Node) error {
	name := cmp.Or(c.override, n.GetFirmware(), c.fallback)
	switch {
	case !fixtures.HasFirmware(n.GetRole()):
		return nil
	case name == library.Builtin:
		n.Firmware = name
		return nil
	case c.override == "" && filepath.IsAbs(name):
		return apierr.Invalid.Errorf("a fixture cannot name the path %s; choose it as the run's firmware, or import it", name)
	}
	build, err := c.find(ctx, request{name, n.GetRole()})
	if errors.Is(err, apierr.NotFound) && c.override == "" {
		return fmt.Errorf("%w; or choose the firmware `builtin`, which is a model", err)
	} else if err != nil {
		return err
	}
	n.Firmware = build.SHA256
	return nil
}

// find holds no lock while the library probes, so that the session's loop does not wait for that.
func (c *Chooser) find(ctx context.Context, r request) (build *library.Build, err error) {
	c.mu.Lock()
	build = c.found[r]
	c.mu.Unlock()
	switch {
	case build != nil:
		return build, nil
	case len(r.name) == 64 && strings.Trim(r.name, "0123456789abcdef") == "":
		build, err = c.library.ByHash(r.name)
		if err == nil {
			err = build.Fits(c.protocol, r.role)
		}
	default:
		build, err = c.library.Resolve(ctx, r.name, c.protocol, r.role)
	}
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.found[r] = build
	if c.byHash[build.SHA256] == nil {
		c.byHash[build.SHA256] = build
		c.used = append(c.used, build.Proto())
	}
	return build, nil
}

// Builds returns those that nodes have been pinned to.
func (c *Chooser) Builds() []*pb.Build {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.used)
}

// EarliestDate returns the first date that all of those builds can set their clocks to.
func (c *Chooser) EarliestDate() (earliest time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, build := range c.byHash {
		if build.EarliestDate.After(earliest) {
			earliest = build.EarliestDate
		}
	}
	return earliest
}

// Backend returns the backend of a spec whose firmware is pinned, and fills in the spec's build.
func (c *Chooser) Backend(spec *nodes.Spec) *nodes.Backend {
	c.mu.Lock()
	defer c.mu.Unlock()
	build := c.byHash[spec.GetFirmware()]
	if build == nil {
		return models[c.protocol]
	}
	spec.Program, spec.Label, spec.Quirks, spec.Lockstep = build.Path, build.Label, build.Quirks, c.lockstep
	spec.EarliestDate = build.EarliestDate
	return build.Family.Backend
}
