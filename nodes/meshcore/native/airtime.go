package native

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/meshbenchd/meshbench/nodes/process"
)

// Airtime asks a build how long its chip takes to send a packet of size bytes with bridge.UnsetRadio.
func Airtime(ctx context.Context, path string, size int) (time.Duration, error) {
	out, err := process.Output(ctx, path, "--print-airtime", strconv.Itoa(size))
	if err != nil {
		return 0, fmt.Errorf("--print-airtime failed: %w", err)
	}
	airtime, err := time.ParseDuration(out + "ms")
	if err != nil {
		return 0, fmt.Errorf("--print-airtime printed %q, which is not a number", out)
	}
	return airtime, nil
}
