package testenv

import (
	"os"
	"path"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// Meshtasticd returns the program that MESHBENCH_TEST_MESHTASTICD names, or skips the test, in CI too.
func Meshtasticd(t testing.TB) string {
	t.Helper()
	program := os.Getenv("MESHBENCH_TEST_MESHTASTICD")
	if program == "" {
		t.Skip("MESHBENCH_TEST_MESHTASTICD does not name a meshtasticd")
	}
	return program
}

// EachMeshtastic runs a test on built-in nodes and on meshtasticd. It gives what `--firmware` takes.
func EachMeshtastic(t *testing.T, test func(t *testing.T, firmware string)) {
	t.Helper()
	t.Run("builtin", func(t *testing.T) { test(t, "builtin") })
	t.Run("native", func(t *testing.T) { test(t, Meshtasticd(t)) })
}

// OnMeshtasticd runs tests of built-in Meshtastic nodes again, as subtests in which MeshtasticFirmware is the real
// program. Its caller must be named TestOnMeshtasticd.
func OnMeshtasticd(t *testing.T, tests ...func(*testing.T)) {
	Meshtasticd(t)
	if t.Name() != onMeshtasticd {
		t.Fatalf("%s would run on built-in nodes; name it %s", t.Name(), onMeshtasticd)
	}
	for _, test := range tests {
		name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		t.Run(strings.TrimPrefix(path.Ext(name), ".Test"), test)
	}
}

const onMeshtasticd = "TestOnMeshtasticd"

// MeshtasticFirmware returns what a test's Meshtastic nodes run, as `--firmware` takes it.
func MeshtasticFirmware(t testing.TB) string {
	t.Helper()
	if strings.HasPrefix(t.Name(), onMeshtasticd+"/") {
		return Meshtasticd(t)
	}
	return "builtin"
}
