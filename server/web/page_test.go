package web_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/fixtures/generate"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	theButton = "Give me a mesh and an endpoint"
	rows      = ".records tbody tr"
)

func TestTheButtonLeadsToAnAddressWhereAClientIsSeenDecodedAndDropped(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		daemon, wb := startDaemon(t, freshConfig(t))
		kind := "Built-in model of MeshCore"
		if firmware != "builtin" {
			_, err := wb.Firmware.Import(t.Context(), &pb.FirmwareImportRequest{Path: firmware})
			must(t, err)
			kind = "Real MeshCore firmware"
		}
		followTheMainPath(t, signIn(t, daemon), wb, kind)
	})
}

// followTheMainPath starts a mesh of some kind from the page, and uses it with a client.
func followTheMainPath(t *testing.T, p *tab, wb *meshbench.Workbench, kind string) {
	p.click("button:enabled", theButton)
	addr := p.see(".address code", "127.0.0.1:")
	p.see(".served", "No client")
	p.see(".top", kind)
	if link := eval[string](p, "location.href"); strings.Contains(link, token) {
		t.Errorf("the address bar holds the token: %s", link)
	}

	client := testenv.Node(t, filepath.Join("testdata", "client.mjs"), addr)
	client.Stderr = t.Output()
	askBattery, err := client.StdinPipe()
	must(t, err)
	must(t, client.Start())
	p.see(".served", "Client attached")
	p.see(rows, "app → nodesend_channel_txt_msghello from meshcore.js")
	p.click(rows, "node → appself_info")
	p.see(".detail .facts", "AngusOutlaw1")
	p.see(".detail .raw", "0000  3e ")

	p.press("[aria-label='Filter frames']", "-self_info")
	p.miss(rows, "self_info")
	p.click(".tools button", "Hold")
	p.see(".tools [aria-pressed=true]", "Hold")
	_, err = fmt.Fprintln(askBattery)
	must(t, err)
	_, err = wb.Recorder.Wait(t.Context(), &pb.WaitRequest{Type: "batt_and_storage"})
	must(t, err)
	p.click(".served button", "Stray frame") // an action has every view ask again
	p.see(".notice", "stray frame")
	p.miss(rows, "batt_and_storage")
	p.click(".tools button", "Follow")
	p.see(rows, "node → appbatt_and_storage")

	p.click(".served button", "Drop")
	must(t, client.Wait())
	p.click(".served button", "Serve again")
	p.see(".served", "No client")
	p.refresh()
	p.see(".address code", addr)

	p.press("[aria-label='Find a node']", "bathgate"+enter)
	p.see(".panel h2", "Bathgate room")
	p.click(".panel button", "Console")
	p.press("[aria-label=Command]", "get name"+enter)
	p.see(".terminal .reply", "> Bathgate room")
	p.wantNoErrors()
}

// The fixture's names are markup, so each one that is found has stayed text.
func TestAMeshIsBrokenFromTheMapAndItsRecordingSaysWhyAMessageWasLost(t *testing.T) {
	t.Parallel()
	const alice, hill, bob = "<img src=x>", "<i>Hill</i>", "Bob &amp; co"
	daemon, wb := startDaemon(t, freshConfig(t))
	p := signIn(t, daemon)
	p.upload(filepath.Join("testdata", "markup.yaml"))
	p.click("button:enabled", theButton)
	p.see(".served", alice)
	p.see(".side", "seed 18446744073709551557")
	p.click("[aria-label='Pause the clock']", "")
	p.see(".clock button:enabled", "+1m")

	p.send(bob, "<script>first</script>")
	p.see(rows, "acknowledged in")
	x, y := p.centre(".map canvas:last-of-type", "")
	p.do(chromedp.DragAndDropXY(x, y+10, x, y-30))
	testenv.Eventually(t, "the node to move north", func() bool {
		moved, err := wb.Node(hill).State(t.Context())
		return err == nil && moved.GetLat() > 56.001 && math.Abs(moved.GetLon()+3) < 0.001
	})
	p.see(".panel h2", hill)
	p.click(".panel button", "Switch off")
	p.see(".panel .badge", "Off")
	p.send(bob, "second")
	p.see(rows, "secondnot delivered")

	p.press("#tab-Messages", kb.End)
	p.click("button", "Check now")
	p.see(".tools", "1 of 2 assertions held")
	p.see(".verdicts .tree", hill+": missed")

	p.click(".served button", "Fault…")
	p.choose("dialog [name=kind]", "latency")
	p.press("dialog [name=delay]", "250ms"+enter)
	p.see(".faults", "delay 250ms")
	faults, err := wb.Bench.Faults(t.Context(), &pb.FaultsRequest{})
	must(t, err)
	if f := faults.GetFaults()[0]; f.GetNode() != alice || f.GetLatency().GetDelay().AsDuration() != 250*time.Millisecond {
		t.Errorf("the form caused %v", f)
	}
	p.click(".faults button", "Lift")
	p.miss(".faults", "")
	p.wantNoErrors()

	p.click(".side button", "End")
	p.click("dialog .danger", "End")
	p.see(".side", "This session has ended.")
	p.see(".top", "Built-in model")
	p.click("#tab-Plots", "")
	p.see("figcaption", "Sent 2Delivered 1Acknowledged 1")
	p.click("#tab-Messages", "")
	p.see(rows, "second")
	p.press(".records", kb.End)
	p.see(".trace .tree", "switched off")
	p.miss("main script, main img, main i, main b", "")
}

func (p *tab) upload(path string) {
	p.t.Helper()
	path, err := filepath.Abs(path)
	must(p.t, err)
	p.see(".choice", "fife-strict")
	p.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{path}))
	p.see(".choice", filepath.Base(path))
}

// send sends a direct message from the first companion of a paused mesh, and gives it a minute.
func (p *tab) send(to, text string) {
	p.t.Helper()
	p.choose(".send [name=to]", to)
	p.see("[aria-label=Channel]:disabled", "")
	p.press("[aria-label=Message]", text+enter)
	p.see(rows, text)
	p.click(".clock button", "+1m")
}

func TestThePageSaysWhatIsWrongAndRecoversWhenTheDaemonRestarts(t *testing.T) {
	t.Parallel()
	config := freshConfig(t)
	daemon, _ := startDaemon(t, config)
	config.HTTP = strings.TrimPrefix(daemon.HTTP(), "http://")
	p := signIn(t, daemon)

	broken := filepath.Join(t.TempDir(), "broken.yaml")
	must(t, os.WriteFile(broken, []byte("nodes:\n  - {name: A, role: compnion}\n"), 0o600))
	p.upload(broken)
	p.click("button:enabled", theButton)
	p.see("[role=alert]", "broken.yaml:2")
	must(t, os.WriteFile(broken, []byte("name: mended\nnodes:\n  - {name: A, role: companion}\n"), 0o600))
	must(t, os.Chtimes(broken, time.Time{}, time.Now().Add(time.Minute)))
	p.click("button:enabled", theButton)
	p.see("[role=alert]", "broken.yaml has changed on disk since you chose it. Choose it again.")
	p.upload(broken)
	p.miss("[role=alert]", "")
	p.click("button:enabled", theButton)
	p.see(".served", "No client")

	must(t, daemon.Close())
	p.see("[role=alert]", "The daemon does not answer")

	daemon, wb := startDaemon(t, config)
	benchtest.Open(t, wb, meshbench.Fixture("meshtastic-town"))
	p.see(".side", "This session has ended.")
	p.click(".side a", "meshtastic-town is running")
	p.see("h1", "meshtastic-town")
	p.see(".top", "Built-in model of Meshtastic")
	p.miss("[role=alert]", "")

	must(t, daemon.Close())
	config.Token = "another-" + token
	startDaemon(t, config)
	p.see("main", "signed out")
}

func TestALongListLoadsOlderRecordsAndTheLibraryShowsChecksAndWipes(t *testing.T) {
	t.Parallel()
	daemon, wb := startDaemon(t, freshConfig(t))
	_, err := wb.Firmware.Import(t.Context(), &pb.FirmwareImportRequest{Path: nativetest.Builds(t), Label: "stand-in"})
	must(t, err)
	wb = benchtest.Open(t, wb, meshbench.Fixture("pair"))
	mark := func(from, to int) {
		for i := from; i < to; i++ {
			_, err := wb.Recorder.Mark(t.Context(), &pb.MarkRequest{Name: fmt.Sprint("#", i)})
			must(t, err)
		}
	}
	mark(0, 250)
	p := signIn(t, daemon)
	p.press("#tab-Protocol", strings.Repeat(kb.ArrowRight, 4))
	p.see(rows, "#249")
	p.miss(rows, "#49")
	mark(250, 260)
	p.see(rows, "#259")
	p.click("button", "Load older")
	p.await(`[...document.querySelectorAll(%q)].flatMap((row) => row.textContent.split("#").slice(1)).join() === [...Array(260).keys()].join()`, rows)

	p.click("nav a", "Firmware")
	p.click(".build summary", "stand-incompanion")
	p.see(".build[open] tr", "Passairtime")
	p.see(".build[open]", "In use")
	p.click("button", "Wipe")
	p.click("dialog .danger", "Wipe")
	p.see(".notice", "Wiped 2 nodes.")
	p.wantNoErrors()
}

func TestThePageLoadsOnlyItsOwnFilesAndMakesNoMarkupOfStrings(t *testing.T) {
	t.Parallel()
	daemon, _ := startDaemon(t, freshConfig(t))
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, daemon.HTTP(), nil)
	must(t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	res, err := http.DefaultClient.Do(req)
	must(t, err)
	defer res.Body.Close()
	policy := res.Header.Get("Content-Security-Policy")
	for _, want := range []string{"default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
		if !strings.Contains(policy, want) || strings.Contains(policy, "unsafe") {
			t.Errorf("the policy is %q; want %s, and nothing unsafe", policy, want)
		}
	}
}

// BenchmarkPanningTheMap draws the whole map anew in every frame while floods cross it. The browser
// draws in software, and shows 60 frames a second at most.
func BenchmarkPanningTheMap(b *testing.B) {
	for _, nodes := range []int{20, 1000} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			fixture, err := generate.Fixture(generate.Options{Shape: "random", Nodes: nodes, FloodEvery: 5 * time.Second})
			must(b, err)
			daemon, wb := startDaemon(b, freshConfig(b))
			benchtest.Open(b, wb, meshbench.Definition(fixture), meshbench.Speed(1))
			p := signIn(b, daemon)
			p.see(".map canvas", "")
			const frames = 60
			for b.Loop() {
				eval[bool](p, `(async () => {
					for (let i = 0; i < %d; i++) {
						document.querySelector("canvas[tabindex]").dispatchEvent(new KeyboardEvent("keydown", {key: i %% 2 ? "ArrowLeft" : "ArrowRight"}));
						await new Promise(requestAnimationFrame);
					}
					return true;
				})()`, frames)
			}
			b.ReportMetric(float64(b.N*frames)/b.Elapsed().Seconds(), "frames/s")
		})
	}
}

func TestAnAddressIsCopiedAndOutlastsADropAndAReload(t *testing.T) {
	t.Parallel()
	daemon, wb := startDaemon(t, freshConfig(t))
	wb = benchtest.Open(t, wb, meshbench.Fixture("pair"))
	p := signIn(t, daemon)
	p.click(".idle button", "Serial")
	addr := p.see(".address code", "/")
	p.click(".served button", "Drop")
	p.see(".served", "Dropped")
	p.refresh()
	p.see(".dropped .address", addr)
	p.click(".served button", "Serve again")
	p.see(".served", "No client")
	about, err := wb.Describe(t.Context())
	must(t, err)
	if got := about.GetEndpoints()[0]; got.GetAddr() != addr {
		t.Errorf("it was served at %s, and then as %v", addr, got)
	}

	p.click("[aria-label='Copy the address']", "")
	p.see(".notice", "Copied the address.")
	p.press("[aria-label=Message]", "")
	p.do(chromedp.KeyEvent("v", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	p.await("document.activeElement.value === %q", addr)
	p.wantNoErrors()
}

func TestTheDownloadButtonSaysWhyItFailedCanBeCancelledAndFillsTheLibrary(t *testing.T) {
	program := nativetest.StandIn{Role: pb.Role_ROLE_COMPANION}.Program(t)
	var stalls, mended atomic.Bool
	hungUp := make(chan struct{})
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/file":
			fmt.Fprintf(w, `[{"tag_name":"companion-v1.2.3","assets":[{"name":%q,"size":%d,"digest":"sha256:%x","browser_download_url":"http://%s/file"}]}]`,
				probe.FileName(pb.Role_ROLE_COMPANION), len(program), sha256.Sum256(program), r.Host)
		case stalls.Load():
			_, _ = w.Write(program[:len(program)/2])
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
			close(hungUp)
		case mended.Load():
			_, _ = w.Write(program)
		default:
			_, _ = w.Write(make([]byte, len(program)))
		}
	}))
	defer hub.Close()
	t.Setenv("MESHBENCH_RELEASES_URL", hub.URL)
	daemon, _ := startDaemon(t, freshConfig(t))
	p := signIn(t, daemon)
	p.click("nav a", "Firmware")
	p.click("button", "Download published builds")
	p.see(".notice.bad", "sha256")
	p.see("main", "The library is empty")

	stalls.Store(true)
	p.click("button", "Download published builds")
	p.see(".progress", " of ")
	p.click("nav a", "Recordings")
	p.see("h1", "Recordings")
	p.click("nav a", "Firmware")
	p.click("button", "Cancel")
	<-hungUp
	p.see(".notice", "cancelled")
	stalls.Store(false)
	mended.Store(true)
	p.click("button", "Download published builds")
	p.see(".build summary", "v1.2.3companion")
	p.see(".notice", "The library has the newest")
}

// This is the session of `meshctl attach`.
func TestAMeshWithNoNodesIsShownAndThenItsRealRadioAndItsRecording(t *testing.T) {
	t.Parallel()
	_, field := startDaemon(t, freshConfig(t))
	radio, err := benchtest.Open(t, field, meshbench.Fixture("pair")).Bench.Serve(t.Context(), &pb.ServeRequest{})
	must(t, err)
	daemon, wb := startDaemon(t, freshConfig(t))
	wb = benchtest.Open(t, wb, meshbench.Definition(&pb.Fixture{Name: "desk"}))
	p := signIn(t, daemon)
	p.see(".top", "No firmware")
	p.see(".companions", "no companion")
	_, err = wb.Host.Attach(t.Context(), &pb.AttachRequest{Addr: radio.GetAddr()})
	must(t, err)
	p.see(".top", "Real radio")
	p.click(".idle button", "TCP")
	p.see(".served", "No client")
	p.wantNoErrors()

	must(t, wb.Close())
	p.click("nav a", "Recordings")
	p.see("td", "Real radio")
	p.click("td a", "desk")
	p.see(".top", "Real radio")
}
