package e2e_test

import (
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

func TestOnMeshtasticd(t *testing.T) {
	testenv.OnMeshtasticd(t,
		TestEveryLoopPassesWithTheMeshtasticClient,
		TestDirectMessagesPassOverASerialPort,
	)
}
