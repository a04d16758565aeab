package library_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/probe"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

type object = map[string]any

// hub serves releases as GitHub does: in pages, with each file behind a redirect to another server.
type hub struct {
	library.Source
	api, files *httptest.Server
	releases   []object
	programs   map[string][]byte
	downloads  atomic.Int32
}

func newHub(t *testing.T) *hub {
	h := &hub{programs: map[string][]byte{}}
	h.files = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token followed a redirect")
		}
		h.downloads.Add(1)
		_, _ = w.Write(h.programs[r.URL.Path])
	}))
	h.api = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if r.URL.Path != "/releases" {
			http.Redirect(w, r, h.files.URL+r.URL.Path, http.StatusFound)
			return
		}
		const perPage = 2
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		rest := h.releases[page*perPage:]
		if len(rest) > perPage {
			w.Header().Set("Link", fmt.Sprintf(`<%s?page=0>; rel="first", <%[1]s?page=%d>; rel="next"`, h.URL, page+1))
		}
		_ = json.NewEncoder(w).Encode(rest[:min(perPage, len(rest))])
	}))
	t.Cleanup(h.api.Close)
	t.Cleanup(h.files.Close)
	h.Source = library.Source{URL: h.api.URL + "/releases", Token: "secret"}
	return h
}

// publish adds a release, and returns its assets for a test to spoil.
func (h *hub) publish(t *testing.T, tag string, roles ...pb.Role) (assets []object) {
	for _, role := range roles {
		program, path := nativetest.StandIn{Role: role, Version: tag}.Program(t), "/"+tag+"/"+probe.FileName(role)
		h.programs[path] = program
		assets = append(assets, object{
			"name": probe.FileName(role), "state": "uploaded", "size": len(program),
			"digest": fmt.Sprintf("sha256:%x", sha256.Sum256(program)), "browser_download_url": h.api.URL + path,
		})
	}
	h.releases = append(h.releases, object{"tag_name": tag, "prerelease": tag == "dev", "assets": assets})
	return assets
}

func quiet(library.Progress) {}

func TestPullTakesEachRolesHighestVersionFromAnyPage(t *testing.T) {
	h, lib := newHub(t), open(t, t.TempDir())
	h.publish(t, "dev", repeater, room)
	h.publish(t, "main", repeater, pb.Role_ROLE_SENSOR)
	h.publish(t, "repeater-v1.9.0", repeater)
	h.publish(t, "repeater-v1.19.0-faultyirq", repeater)
	h.publish(t, "room-server-v1.17.1", room)
	h.publish(t, "repeater-v1.18.0", repeater)
	h.publish(t, "repeater-v1.20.0", repeater)[0]["state"] = "open"
	var reports []library.Progress
	must(t, lib.Pull(t.Context(), h.Source, library.Newest, func(p library.Progress) { reports = append(reports, p) }))
	if list := listing(t, lib); list != "v1.18.0 repeater, v1.17.1 room, main sensor" {
		t.Errorf("it lists %s", list)
	}
	if first, last := reports[0], reports[len(reports)-1]; first.Done == 0 || first.Build != nil || last.Done != last.Total || last.Build == nil {
		t.Errorf("the progress went from %+v to %+v", first, last)
	}

	must(t, lib.Pull(t.Context(), h.Source, "1.18.0", quiet))
	if n := h.downloads.Load(); n != 3 {
		t.Errorf("there were %d downloads of 3 builds", n)
	}
	must(t, lib.Pull(t.Context(), h.Source, "repeater-v1.9.0", quiet))
	if !lib.Has("1.9.0") || lib.Has("dev") {
		t.Errorf("it lists %s", listing(t, lib))
	}
	refused(t, lib.Pull(t.Context(), h.Source, "3.0", quiet), apierr.NotFound, "the newest are v1.19.0-faultyirq, v1.18.0")
}

func TestAFileThatWasReplacedUnderItsTagIsPulledAgain(t *testing.T) {
	h, lib := newHub(t), open(t, t.TempDir())
	asset := h.publish(t, "dev", repeater)[0]
	must(t, lib.Pull(t.Context(), h.Source, "dev", quiet))
	program := version("v9.9").Program(t)
	h.programs["/dev/"+probe.FileName(repeater)], asset["digest"] = program, fmt.Sprintf("sha256:%x", sha256.Sum256(program))
	must(t, lib.Pull(t.Context(), h.Source, "dev", quiet))
	if all := got(lib.List(t.Context()))(t); len(all) != 1 || all[0].Firmware != "v9.9" {
		t.Errorf("it lists %v", all)
	}
}

func TestAFileThatCannotBeVerifiedIsNotKept(t *testing.T) {
	for _, c := range []struct {
		field string
		value any
		kind  *apierr.Kind
		text  string
	}{
		{"digest", nil, apierr.State, "gives no sha256"},
		{"digest", "sha512:00", apierr.State, "gives no sha256"},
		{"digest", fmt.Sprintf("sha256:%064d", 0), apierr.Unavailable, "its release says 000000000000"},
		{"size", 1 << 40, apierr.Limit, "over 256 MiB"},
	} {
		h, lib := newHub(t), open(t, t.TempDir())
		h.publish(t, "repeater-v1.0.0", repeater)[0][c.field] = c.value
		if refused(t, lib.Pull(t.Context(), h.Source, library.Newest, quiet), c.kind, c.text); !lib.Empty(meshcore) {
			t.Errorf("with %s %v it lists %s", c.field, c.value, listing(t, lib))
		}
	}
}

func TestAPullThatBreaksOffKeepsTheOtherRolesAndIsTakenUpAgain(t *testing.T) {
	h, lib := newHub(t), open(t, t.TempDir())
	h.publish(t, "dev", repeater, room)
	path := "/dev/" + probe.FileName(repeater)
	whole := h.programs[path]
	h.programs[path] = whole[:10]
	refused(t, lib.Pull(t.Context(), h.Source, "dev", quiet), apierr.Unavailable, "cannot pull the repeater of dev")
	if list := listing(t, lib); list != "dev room" {
		t.Errorf("it lists %s", list)
	}
	h.programs[path] = whole
	must(t, lib.Pull(t.Context(), h.Source, "dev", quiet))
	if all, n := got(lib.List(t.Context()))(t), h.downloads.Load(); len(all) != 2 || n != 3 {
		t.Errorf("after %d downloads it lists %v", n, all)
	}
}

func TestASensorFromMainThatIsTooOldDoesNotFailAPlainPull(t *testing.T) {
	h, lib := newHub(t), open(t, t.TempDir())
	h.publish(t, "repeater-v1.18.0", repeater)
	old := nativetest.StandIn{Role: pb.Role_ROLE_SENSOR, CutStats: 16}.Program(t)
	h.publish(t, "main", pb.Role_ROLE_SENSOR)[0]["digest"] = fmt.Sprintf("sha256:%x", sha256.Sum256(old))
	h.programs["/main/"+probe.FileName(pb.Role_ROLE_SENSOR)] = old
	var last library.Progress
	must(t, lib.Pull(t.Context(), h.Source, library.Newest, func(p library.Progress) { last = p }))
	refused(t, last.Failure, apierr.Invalid, "is too old for the bench: its radio statistics have only 16 bytes")
	if list := listing(t, lib); list != "v1.18.0 repeater" {
		t.Errorf("it lists %s", list)
	}
	refused(t, lib.Pull(t.Context(), h.Source, "main", quiet), apierr.Invalid, "cannot pull the sensor of main")
}

func TestAPlatformWithoutBuildsIsToldWhichHaveThem(t *testing.T) {
	h := newHub(t)
	assets := h.publish(t, "main", repeater, room, companion)
	assets[0]["name"] = "meshcore-simple_repeater-plan-mips"
	assets[1]["name"] = "meshcore-simple_room_server-haiku-386.exe"
	assets[2]["name"] = "radioserver-aix-ppc64"
	err := open(t, t.TempDir()).Pull(t.Context(), h.Source, library.Newest, quiet)
	refused(t, err, apierr.NotFound, ", only for haiku/386, plan/mips; make your own")
}

func TestAServerThatWillNotAnswerIsExplained(t *testing.T) {
	inAnHour := fmt.Sprint(time.Now().Add(time.Hour + 50*time.Second).Unix())
	for _, c := range []struct {
		status int
		header map[string]string
		body   string
		kind   *apierr.Kind
		text   string
	}{
		{403, map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": inAnHour}, "", apierr.Unavailable, "try again in 1h"},
		{403, map[string]string{"Retry-After": "30"}, "", apierr.Unavailable, "try again in 30s"},
		{403, nil, `{"message":"You have exceeded a secondary rate limit."}`, apierr.Unavailable, "try again in 1m0s"},
		{429, nil, "", apierr.Unavailable, "try again in 1m0s"},
		{403, nil, "", apierr.Unavailable, "answered 403 Forbidden"},
		{401, nil, "", apierr.Denied, "refused the token"},
		{200, nil, "<html>", apierr.Unavailable, "did not answer with a list of releases"},
		{200, map[string]string{"Content-Length": "99"}, "[", apierr.Unavailable, "broke off after 1 bytes"},
		{200, map[string]string{"Link": `<SELF>; rel="next"`}, "[]", apierr.Limit, "goes on past 50 pages"},
		{200, nil, "[]", apierr.NotFound, "no builds are published"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for name, value := range c.header {
				w.Header().Set(name, strings.ReplaceAll(value, "SELF", "http://"+r.Host))
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		refused(t, open(t, t.TempDir()).Pull(t.Context(), library.Source{URL: server.URL}, library.Newest, quiet), c.kind, c.text)
		server.Close()
	}
}

func TestGitHubsTokenIsNeverSentToAMirror(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "for github")
	t.Setenv("MESHBENCH_RELEASES_TOKEN", "")
	t.Setenv("MESHBENCH_RELEASES_URL", "http://mirror.invalid/releases")
	if source := library.SourceFromEnv(); source.Token != "" {
		t.Errorf("the source is %+v", source)
	}
}
