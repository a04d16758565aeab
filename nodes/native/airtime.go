package native

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"time"
)

// Airtime asks a build how long its chip takes to send a packet of size bytes with bridge.UnsetRadio.
func Airtime(ctx context.Context, path string, size int) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, blindLimit)
	defer cancel()
	var out tail
	cmd := exec.CommandContext(ctx, path, "--print-airtime", strconv.Itoa(size))
	cmd.Stdout, cmd.WaitDelay = &out, time.Second
	err := spawn(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return 0, fmt.Errorf("--print-airtime failed: %w", cause(err))
	}
	airtime, err := time.ParseDuration(out.String() + "ms")
	if err != nil {
		return 0, fmt.Errorf("--print-airtime printed %q, which is not a number", out.String())
	}
	return airtime, nil
}
