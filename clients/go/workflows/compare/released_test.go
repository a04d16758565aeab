package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/proto/codec"
)

// testdata/released.json is what 0.1.0 printed for
//
//	meshctl compare --fixture acks.yaml --firmware builtin --seeds 1..5 --for 1m --b-setting 'set txdelay 1.5' --json
//
// Fields and rows may be added to it. If one of its own goes or changes its meaning, the format needs a new version.
func TestTheJSONStillHasWhatTheReleaseWrote(t *testing.T) {
	t.Parallel()
	c := Comparison{
		A: file(t, "acks", "builtin"), B: file(t, "acks", "builtin", "set txdelay 1.5"),
		Seeds: []uint64{1, 2, 3, 4, 5}, For: time.Minute,
	}
	r, err := c.Run(t.Context(), benchtest.DaemonIn(t, t.TempDir()))
	ok(t, err)
	printed, err := codec.Marshal(r)
	ok(t, err)
	sample, err := os.ReadFile("testdata/released.json")
	ok(t, err)
	var released, today any
	ok(t, json.Unmarshal(sample, &released))
	ok(t, json.Unmarshal(printed, &today))
	stillHas(t, "", released, today)
}

func stillHas(t *testing.T, path string, released, today any) {
	t.Helper()
	if fmt.Sprintf("%T", released) != fmt.Sprintf("%T", today) {
		t.Errorf("%s was %v, and is %v", path, released, today)
		return
	}
	same := true
	switch was := released.(type) {
	case map[string]any:
		for name, value := range was {
			stillHas(t, path+"."+name, value, today.(map[string]any)[name])
		}
	case []any:
		is := today.([]any)
		same = len(is) == len(was) || path == ".differences" && len(is) > len(was)
		for i := range min(len(was), len(is)) {
			stillHas(t, fmt.Sprint(path, ".", i), was[i], is[i])
		}
	case float64:
		same = math.Abs(was-today.(float64)) < 1e-6 || strings.HasSuffix(path, ".wall_s")
	default:
		// A recording's id is new each time, and a detail is for people.
		same = was == today || strings.HasSuffix(path, ".recording") || strings.HasSuffix(path, ".detail")
	}
	if !same {
		t.Errorf("%s was %v, and is %v", path, released, today)
	}
}
