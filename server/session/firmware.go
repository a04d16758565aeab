package session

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

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/builtin"
	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/native"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	builtinName = "builtin"
	nativeName  = library.Newest
)

// firmware decides what each node of a session runs. Any goroutine may use it.
type firmware struct {
	library  *library.Library
	model    builtin.Model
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

func newFirmware(lib *library.Library, f *pb.Fixture, spec *pb.SessionSpec) *firmware {
	fw := &firmware{
		library: lib, model: builtin.For(f.GetProtocol()), override: spec.GetFirmware(), fallback: f.GetFirmware(),
		lockstep: spec.GetLockstep().AsDuration(), found: map[request]*library.Build{}, byHash: map[string]*library.Build{},
	}
	if fw.fallback == "" {
		if fw.fallback = builtinName; fw.model.HasNative && fw.override == "" && !lib.Empty() {
			fw.fallback = nativeName
		}
	}
	return fw
}

// choice is what nodes run unless they name something else.
func (fw *firmware) choice() string { return cmp.Or(fw.override, fw.fallback) }

// pin sets a node's firmware to `builtin` or to the hash of a build, which is how a recording holds it.
func (fw *firmware) pin(ctx context.Context, n *pb.Node) error {
	name := cmp.Or(fw.override, n.GetFirmware(), fw.fallback)
	switch {
	case !fixtures.HasFirmware(n.GetRole()):
		return nil
	case name == builtinName:
		n.Firmware = name
		return nil
	case !fw.model.HasNative:
		return apierr.Unsupported.Errorf("firmware %q cannot be used: this protocol has only built-in nodes", name)
	case fw.override == "" && filepath.IsAbs(name):
		return apierr.Invalid.Errorf("a fixture cannot name the directory %s; pass it with --firmware, or import it", name)
	}
	fw.mu.Lock()
	defer fw.mu.Unlock()
	key := request{name, n.GetRole()}
	if fw.found[key] == nil {
		build, err := fw.find(ctx, key)
		if errors.Is(err, apierr.NotFound) && fw.override == "" {
			return fmt.Errorf("%w; or run on built-in nodes with --firmware builtin", err)
		} else if err != nil {
			return err
		}
		fw.found[key] = build
		if fw.byHash[build.SHA256] == nil {
			fw.byHash[build.SHA256], fw.used = build, append(fw.used, build.Proto())
		}
	}
	n.Firmware = fw.found[key].SHA256
	return nil
}

func (fw *firmware) find(ctx context.Context, r request) (*library.Build, error) {
	if len(r.name) == 64 && strings.Trim(r.name, "0123456789abcdef") == "" {
		return fw.library.ByHash(r.name)
	}
	return fw.library.Resolve(ctx, r.name, r.role)
}

// build returns the build of a pinned node, or nil.
func (fw *firmware) build(n *pb.Node) *library.Build {
	fw.mu.Lock()
	defer fw.mu.Unlock()
	return fw.byHash[n.GetFirmware()]
}

func (fw *firmware) builds() []*pb.Build {
	fw.mu.Lock()
	defer fw.mu.Unlock()
	return slices.Clone(fw.used)
}

// newNode makes the node for a spec whose firmware is pinned, and fills in the spec's Kind and Quirks.
func (fw *firmware) newNode(spec *nodes.Spec) (node engine.Node, label string, err error) {
	build := fw.build(spec.Node)
	if build == nil {
		spec.Kind = fw.model.Kind
		node, err = fw.model.New(spec)
		return node, builtinName, err
	}
	spec.Kind, spec.Quirks = pb.NodeKind_NODE_KIND_NATIVE, build.Quirks
	return native.New(native.Config{Path: build.Path, Spec: spec, Lockstep: fw.lockstep}), build.Label, nil
}

// describeFirmware says in a few words what the nodes run, or ran until they were removed.
func (s *Session) describeFirmware() string {
	var kinds, labels []string
	for _, m := range s.members {
		kind := builtinName
		switch m.spec.Kind {
		case pb.NodeKind_NODE_KIND_UNSPECIFIED:
			continue
		case pb.NodeKind_NODE_KIND_MESHTASTIC:
			kind += " (a model of Meshtastic)"
		case pb.NodeKind_NODE_KIND_HARDWARE:
			kind = "hardware"
		case pb.NodeKind_NODE_KIND_NATIVE:
			if kind = nativeName; !slices.Contains(labels, m.label) {
				labels = append(labels, m.label)
			}
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if i := slices.Index(kinds, nativeName); i >= 0 {
		kinds[i] = fmt.Sprintf("native %s", strings.Join(labels, ", "))
	}
	return cmp.Or(strings.Join(kinds, " + "), "none")
}
