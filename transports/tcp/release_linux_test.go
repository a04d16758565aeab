package tcp_test

import (
	"context"
	"os/exec"
	"sync"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/transports/tcp"
	"github.com/meshbenchd/meshbench/transports/transporttest"
)

func TestAPortCanBeServedAgainWhileProcessesStart(t *testing.T) {
	program := testenv.Tool(t, "true")
	ctx, stop := context.WithCancel(t.Context())
	var starting sync.WaitGroup
	defer starting.Wait()
	defer stop()
	for range 2 {
		starting.Go(func() {
			for ctx.Err() == nil {
				_ = exec.Command(program).Run()
			}
		})
	}
	addr := ""
	for i := range 2000 {
		e, err := tcp.Listen(addr, &transporttest.Log{})
		if err != nil {
			t.Fatalf("time %d: %v", i, err)
		}
		addr = e.Addr()
		_ = e.Close()
	}
}
