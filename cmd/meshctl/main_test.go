package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"meshctl": main})
}

// TestScripts runs testdata/script. Each script has its own MESHBENCH_HOME, and these besides testscript's own:
//
//	$ROOT, $STANDINS          the checkout, and a directory of stand-in builds
//	[firmware], $FIRMWARE     real builds, if MESHBENCH_TEST_FIRMWARE names them
//	status N PROGRAM ARG...   runs a program, which must exit with N
//	await FILE REGEXP [VAR]   waits until the file matches, and sets VAR to the first group
//
// To serve: exec sh -c 'exec meshctl serve >serve.out 2>&1' &serve&, then await serve.out 'tcp  (\S+)' ADDR.
func TestScripts(t *testing.T) {
	standIns := nativetest.Builds(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("MESHBENCH_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("ROOT", testenv.Root())
			env.Setenv("STANDINS", standIns)
			env.Setenv("FIRMWARE", os.Getenv("MESHBENCH_TEST_FIRMWARE"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "firmware" {
				return false, errors.New("unknown condition " + name)
			}
			return os.Getenv("MESHBENCH_TEST_FIRMWARE") != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": scriptStatus, "await": scriptAwait},
	})
}

func scriptStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	pattern, deadline := regexp.MustCompile("(?m)"+args[1]), time.Now().Add(time.Minute)
	for now := range time.Tick(5 * time.Millisecond) {
		data, _ := os.ReadFile(ts.MkAbs(args[0]))
		if match := pattern.FindSubmatch(data); match != nil {
			if len(args) > 2 {
				ts.Setenv(args[2], string(match[1]))
			}
			return
		}
		if now.After(deadline) {
			ts.Fatalf("%s never matched %s:\n%s", args[0], args[1], data)
		}
	}
}
