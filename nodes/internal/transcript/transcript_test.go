package transcript

import (
	"fmt"
	"testing"
)

func TestTheComparisonAllowsOnlyTheStatedTolerance(t *testing.T) {
	line := func(at int64, rest string) string { return fmt.Sprint("at ", Near(at, 3), " ", rest) }
	if !alike(line(200, "ack"), line(203, "ack")) {
		t.Error("times within the tolerance differ")
	}
	for _, other := range []string{line(204, "ack"), line(196, "ack"), line(200, "path"), line(200, "ack") + "\tok", ""} {
		if alike(line(200, "ack"), other) {
			t.Errorf("%q passes for %q", other, line(200, "ack"))
		}
	}
}
