package web_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/internal/looptest"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/web"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func loadSteps(t *testing.T) *web.Steps {
	steps, err := web.LoadSteps("testdata/steps.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

// run serves the app in testdata, and runs a plan through it.
func run(t *testing.T, query string, steps *web.Steps, way web.Way, plan e2e.Plan) *pb.LoopsResult {
	files := http.NewServeMux()
	files.Handle("/meshcore/", http.StripPrefix("/meshcore/", http.FileServer(http.Dir(testenv.MeshCoreJS(t)))))
	files.Handle("/", http.FileServer(http.Dir("testdata")))
	site := httptest.NewServer(files)
	t.Cleanup(site.Close)
	app, err := web.New(site.URL+query, steps, way)
	if err != nil {
		t.Fatal(err)
	}
	app.Chromium = testenv.Tool(t, "chromium")
	plan.Driver, plan.Endpoint = app, &pb.ServeRequest{}
	app.Ask(plan.Endpoint)
	return looptest.Run(t, looptest.Spec("meshcore", "builtin"), plan)
}

func TestTheLoopsPassThroughAPagesScreen(t *testing.T) {
	t.Parallel()
	for _, way := range []web.Way{web.Serial, web.Bluetooth} {
		t.Run(string(way), func(t *testing.T) {
			t.Parallel()
			result := run(t, "", loadSteps(t), way, e2e.Plan{Deadline: looptest.Ample})
			looptest.Expect(t, result,
				"inbound PASS, outbound PASS, node-sync PASS, config PASS, recovery PASS, tak SKIP")
		})
	}
}

func TestAFailureKeepsTheScreenAndTheConsoleAndNamesWhatTheAppLacks(t *testing.T) {
	t.Parallel()
	steps := loadSteps(t)
	steps.Rename = nil
	plan := e2e.Plan{Deadline: looptest.Brief, Loops: []string{"inbound", "config", "recovery"}}
	result := run(t, "?deaf", steps, web.Serial, plan)
	looptest.Expect(t, result, "inbound FAIL, config SKIP, recovery FAIL")
	inbound, config, recovery := result.Loops[0], result.Loops[1], result.Loops[2]
	looptest.Contains(t, inbound.Detail, "messages view shows the token")
	looptest.Contains(t, config.Detail, "have no rename")
	looptest.Contains(t, recovery.Detail, "the app is connected to Alice")
	for file, want := range map[string]string{
		"screen.png": "\x89PNG", "console.txt": "the message was mislaid", "roles.txt": `button "Remind me later"`,
	} {
		looptest.Contains(t, looptest.Evidence(t, inbound, file), want)
	}
}
