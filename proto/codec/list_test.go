package codec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// decodeNodes reads 5,001 nodes that are named by their numbers. From one on, each has a mistake.
func decodeNodes(t *testing.T, firstWrong int) (*pb.Fixture, []*codec.Mistake) {
	var rows []string
	for i := range 5001 {
		role := "room"
		if i >= firstWrong {
			role = "attic"
		}
		rows = append(rows, fmt.Sprintf(`{"name": "%d", "role": %q}`, i, role))
	}
	root, err := codec.ParseJSON([]byte(`{"nodes": [` + strings.Join(rows, ",\n") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	f := &pb.Fixture{}
	return f, codec.Decode(root, f)
}

func TestALongListKeepsItsOrder(t *testing.T) {
	f, mistakes := decodeNodes(t, 5001)
	if len(f.Nodes) != 5001 || len(mistakes) > 0 {
		t.Fatalf("got %d nodes and %v", len(f.Nodes), mistakes)
	}
	for i, n := range f.Nodes {
		if n.Name != fmt.Sprint(i) || n.Role != pb.Role_ROLE_ROOM {
			t.Fatalf("node %d is %v", i, n)
		}
	}
}

func TestTheMistakesOfALongListAreItsFirst(t *testing.T) {
	for first, count := range map[int]int{0: codec.MaxMistakes, 2400: codec.MaxMistakes, 5000: 1} {
		_, mistakes := decodeNodes(t, first)
		if len(mistakes) != count {
			t.Fatalf("from %d: got %d mistakes, want %d", first, len(mistakes), count)
		}
		for i, m := range mistakes {
			if want := fmt.Sprintf("nodes[%d].role", first+i); m.Path.String() != want || m.Line != first+i+1 {
				t.Fatalf("got %v on line %d, want %s", m, m.Line, want)
			}
		}
	}
}
