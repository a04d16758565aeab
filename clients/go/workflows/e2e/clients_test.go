//go:build unix

package e2e_test

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e"
	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/internal/looptest"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const allButTAK = "inbound PASS, outbound PASS, node-sync PASS, config PASS, recovery PASS"

func TestMain(m *testing.M) {
	standIns, _ := filepath.Abs("testdata")
	os.Setenv("PATH", standIns+":"+os.Getenv("PATH"))
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// example returns the example driver on a protocol's real client. The damage is Python that is run before the app starts.
func example(t *testing.T, protocol, damage string) *e2e.Command {
	app := looptest.Example(protocol + "_app.py")
	if damage != "" {
		source, err := os.ReadFile(app)
		must(t, err)
		app = filepath.Join(t.TempDir(), "broken.py")
		const entry = `if __name__ == "__main__":`
		must(t, os.WriteFile(app, []byte(strings.Replace(string(source), entry, damage+"\n"+entry, 1)), 0o600))
	}
	return &e2e.Command{Args: []string{"env", "PYTHON=" + testenv.Tool(t, "python"), "sh", looptest.Example("driver.sh"), app}}
}

func TestEveryLoopPassesWithTheMeshtasticClient(t *testing.T) {
	t.Parallel()
	spec := looptest.Spec("meshtastic", testenv.MeshtasticFirmware(t))
	for _, n := range spec.Definition.Nodes { // which the new node of node-sync has to match
		n.Meshtastic = &pb.MeshtasticSettings{Region: "anz", Preset: "medium_fast"}
	}
	result := looptest.Run(t, spec, e2e.Plan{Driver: example(t, "meshtastic", ""), Deadline: looptest.Ample})
	looptest.Expect(t, result, allButTAK+", tak PASS")
	var hops, tokens []string
	for _, l := range result.Loops {
		_, after, _ := strings.Cut(e2e.Line(l), "hops=")
		hops, tokens = append(hops, after), append(tokens, l.Token)
	}
	slices.Sort(tokens)
	if !result.Passed || fmt.Sprint(hops) != "[1 1 0 - 1 1]" || len(slices.Compact(tokens)) != len(hops) {
		t.Errorf("got %v", result)
	}
}

func TestEveryLoopPassesWithTheMeshCoreClient(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		plan := e2e.Plan{Driver: example(t, "meshcore", ""), Deadline: looptest.Ample, Out: t.TempDir()}
		wb := benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Spec(looptest.Spec("meshcore", firmware)))
		want := allButTAK + ", tak SKIP"
		result, err := e2e.RunIn(t.Context(), wb, plan)
		must(t, err)
		looptest.Expect(t, result, want)

		nodes, err := wb.Nodes(t.Context())
		must(t, err)
		name, err := wb.Node("Alice").Console().Ask(t.Context(), "get name", 0)
		must(t, err)
		off := slices.ContainsFunc(nodes, func(n *pb.NodeState) bool { return !n.Powered })
		if !result.Passed || name != "> Alice" || len(nodes) != 3 || off || nodes[0].GetEndpoint().GetAddr() != "" {
			t.Errorf("the session was not put back: %q, %v, %v", name, nodes, result)
		}
	})
}

func TestDirectMessagesPassOverASerialPort(t *testing.T) {
	t.Parallel()
	result := looptest.Run(t, looptest.Spec("meshtastic", testenv.MeshtasticFirmware(t)), e2e.Plan{
		Driver: example(t, "meshtastic", ""), Deadline: looptest.Ample, Direct: true, Loops: []string{"inbound", "outbound"},
		Endpoint: &pb.ServeRequest{Node: "Bob", Kind: pb.EndpointKind_ENDPOINT_KIND_SERIAL},
	})
	looptest.Expect(t, result, "inbound PASS, outbound PASS")
	looptest.Contains(t, fmt.Sprint(result.Loops[1].Steps), "Alice receives the token in a direct message")
}

// The radios are the nodes of another session, attached over TCP. The Meshtastic ones have a hub.
func TestTheLoopsRunOnAttachedRadios(t *testing.T) {
	t.Parallel()
	for protocol, want := range map[string]string{
		"meshcore":   "inbound PASS, outbound PASS, node-sync SKIP, config PASS, recovery SKIP, tak SKIP",
		"meshtastic": "inbound PASS, outbound PASS, node-sync PASS, config PASS, recovery PASS, tak SKIP",
	} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			ctx, daemon := t.Context(), benchtest.DaemonIn(t, t.TempDir())
			field := benchtest.Open(t, daemon, meshbench.Spec(looptest.Spec(protocol, "builtin")))
			desk := benchtest.Open(t, daemon, meshbench.Spec(looptest.Spec(protocol, "builtin")))
			for _, name := range []string{"Alice", "Bob"} {
				addr, err := field.Node(name).Serve(ctx)
				must(t, err)
				req := &pb.AttachRequest{Node: name + "'s radio", Addr: addr}
				if protocol == "meshtastic" {
					req.Hub, req.HubPort = "1-1", 2
				}
				_, err = desk.Host.Attach(ctx, req)
				must(t, err)
			}
			result, err := e2e.RunIn(ctx, desk, e2e.Plan{
				Driver: example(t, protocol, ""), Deadline: looptest.Ample, Out: t.TempDir(), Endpoint: &pb.ServeRequest{Node: "Alice's radio"},
			})
			must(t, err)
			looptest.Expect(t, result, want)
			radio, err := field.Node("Alice").State(ctx)
			must(t, err)
			name, err := field.Node("Alice").Console().Ask(ctx, "get name", 0)
			must(t, err)
			if !result.Passed || result.Peer != "Bob's radio" || radio.Restarts == 0 || !strings.HasSuffix(name, "Alice") {
				t.Errorf("%q has restarted %d times: %v", name, radio.Restarts, result)
			}
		})
	}
}

func TestEveryLoopFailsWithEvidenceWhenTheAppIsBroken(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup // they mostly wait, so they run at once whatever the number of cores
	defer all.Wait()
	const (
		neverFetches = "async def nothing(*_, **__): await asyncio.Event().wait()\nimport meshcore.commands as c\nc.CommandHandler.%s = nothing"
		neverRedials = "async def keep_connected(address, typed, to): await serve(await dial(address), typed, to)"
	)
	for _, c := range []struct {
		protocol, loop, damage, detail string
		// has is the files in which the token must be, and lacks those in which it must not.
		has, lacks string
	}{
		{"meshtastic", "inbound", `Radio.on_text = lambda self, packet, interface: show("message", packet["decoded"]["text"][:12])`,
			"the app's messages view shows the token", "packets.jsonl frames.jsonl", "view-messages.txt screen.txt"},
		{"meshtastic", "outbound", `Radio.send = lambda self, text: show("message", text)`,
			"the app writes the token to Alice", "app.log", "packets.jsonl frames.jsonl"},
		{"meshtastic", "node-sync", "Radio.on_user = lambda self, packet, interface: None",
			"the app's nodes view shows the token", "packets.jsonl frames.jsonl", "view-nodes.txt"},
		{"meshtastic", "config", "save = Radio.rename\nRadio.rename = lambda r, name: (r.await_link(), r.link.localNode.beginSettingsTransaction(), save(r, name))",
			`after a restart Alice is called "Alice"`, "frames.jsonl", "screen.txt"},
		{"meshtastic", "recovery", "Radio.keep_connected = Radio.dial",
			"the app is connected to Alice", "packets.jsonl messages.jsonl", "screen.txt"},
		{"meshtastic", "tak", "Tak.connect = lambda self, address: None",
			"the app's tak view shows the token", "packets.jsonl", "view-tak.txt"},
		{"meshcore", "inbound", fmt.Sprintf(neverFetches, "get_msg"), "the app gets the token from Alice", "packets.jsonl messages.jsonl", "screen.txt"},
		{"meshcore", "outbound", fmt.Sprintf(neverFetches, "send_chan_msg"), "the app writes the token to Alice", "app.log", "packets.jsonl frames.jsonl"},
		{"meshcore", "node-sync", fmt.Sprintf(neverFetches, "get_contacts"), "the token", "packets.jsonl", "screen.txt"},
		{"meshcore", "config", fmt.Sprintf(neverFetches, "set_name"), "the app writes the token to Alice", "app.log", "frames.jsonl"},
		{"meshcore", "recovery", neverRedials, "the app is connected to Alice", "packets.jsonl", "screen.txt"},
	} {
		test := func(t *testing.T) {
			plan := e2e.Plan{Driver: example(t, c.protocol, c.damage), Loops: []string{c.loop}, Deadline: looptest.Brief}
			if strings.HasPrefix(c.detail, "after a restart") { // it has to get that far
				plan.Deadline = looptest.Ample
			}
			result := looptest.Run(t, looptest.Spec(c.protocol, "builtin"), plan)
			looptest.Expect(t, result, c.loop+" FAIL")
			l := result.Loops[0]
			looptest.Contains(t, looptest.Evidence(t, l, "summary.txt"), e2e.Line(l)+"\n"+l.Detail, result.Recording)
			looptest.Contains(t, l.Detail, c.detail)
			looptest.Contains(t, looptest.Evidence(t, l, "events.jsonl"), l.Token)
			looptest.Contains(t, looptest.Evidence(t, l, "logs.jsonl"), result.Recording)
			for file := range strings.FieldsSeq(c.has + " " + c.lacks) {
				text := looptest.Evidence(t, l, file)
				if found := strings.Contains(text, l.Token) || strings.Contains(text, hex.EncodeToString([]byte(l.Token))); found != strings.Contains(c.has, file) {
					t.Errorf("is the token in %s? %v:\n%s", file, found, text)
				}
			}
			if info, err := os.Stat(l.Folder); result.Passed || err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("passed %v, folder %v, %v", result.Passed, info, err)
			}
		}
		all.Go(func() { t.Run(c.protocol+"/"+c.loop, test) })
	}
}
