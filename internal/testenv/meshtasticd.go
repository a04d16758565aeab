package testenv

import (
	"os"
	"testing"
)

// Meshtasticd returns the program that MESHBENCH_TEST_MESHTASTICD names, or skips the test, in CI too.
func Meshtasticd(t testing.TB) string {
	t.Helper()
	path := os.Getenv("MESHBENCH_TEST_MESHTASTICD")
	if path == "" {
		t.Skip("MESHBENCH_TEST_MESHTASTICD does not name a meshtasticd")
	}
	return path
}

// EachMeshtastic runs a test on built-in nodes and on meshtasticd. It gives what `--firmware` takes.
func EachMeshtastic(t *testing.T, test func(t *testing.T, firmware string)) {
	t.Helper()
	t.Run("builtin", func(t *testing.T) { test(t, "builtin") })
	t.Run("native", func(t *testing.T) { test(t, Meshtasticd(t)) })
}
