package probe

import (
	"fmt"
	"sync"
	"weak"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/board"
	"github.com/meshbenchd/meshbench/nodes/board/image"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Backend runs images on emulated boards. With Lockstep they run every cycle.
var Backend = &nodes.Backend{
	Name:   "board",
	Kind:   pb.NodeKind_NODE_KIND_BOARD,
	About:  "real MeshCore firmware, on emulated boards",
	Traits: board.Traits,
	New: func(spec *nodes.Spec) (engine.Node, error) {
		img, err := load(spec.Program)
		if err != nil {
			return nil, fmt.Errorf("the image %s %w", spec.Label, err)
		}
		node := board.New(board.Config{
			Image: img, Board: board.Of(img), Seed: spec.Seed, Name: spec.GetName(), Flash: spec.Flash,
			EveryCycle: spec.Lockstep > 0,
		})
		node.SetReadings(spec.GetReadings())
		spec.Flash = node.Files()
		return node, nil
	},
}

// loaded has the images that nodes are running, by the library's path, whose file never changes.
var loaded = struct {
	sync.Mutex
	images map[string]weak.Pointer[image.Image]
}{images: map[string]weak.Pointer[image.Image]{}}

func load(path string) (*image.Image, error) {
	loaded.Lock()
	defer loaded.Unlock()
	if img := loaded.images[path].Value(); img != nil {
		return img, nil
	}
	img, err := read(path)
	if err != nil {
		return nil, err
	}
	loaded.images[path] = weak.Make(img)
	return img, nil
}
