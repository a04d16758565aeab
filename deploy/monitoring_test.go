//go:build unix

package deploy_test

import (
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

// dashboardQueries returns the queries of every panel and variable as Grafana would send them, with all selected.
func dashboardQueries(t *testing.T) map[string]bool {
	queries := map[string]bool{}
	variables := strings.NewReplacer("$session", ".+", "$instance", ".+", "$__rate_interval", "20s")
	for _, path := range must(filepath.Glob("grafana/dashboards/*.json")) {
		dashboard := parse[struct {
			Templating struct {
				List []struct{ Type, Query string }
			}
			Panels []struct {
				Title   string
				Targets []struct{ Expr string }
			}
		}](t, read(path))
		for _, v := range dashboard.Templating.List {
			if v.Type == "query" {
				queries[regexp.MustCompile(`^label_values\((\w+), (\w+)\)$`).ReplaceAllString(v.Query, `$1{$2!=""}`)] = true
			}
		}
		for _, panel := range dashboard.Panels {
			if len(panel.Targets) == 0 {
				t.Errorf("panel %q has no query", panel.Title)
			}
			for _, target := range panel.Targets {
				queries[variables.Replace(target.Expr)] = true
			}
		}
	}
	if len(queries) == 0 {
		t.Fatal("there is no dashboard")
	}
	return queries
}

func TestPrometheusScrapesTheDaemonAndAnswersEveryPanel(t *testing.T) {
	prometheus, promtool := testenv.Tool(t, "prometheus"), testenv.Tool(t, "promtool")
	m, home, dir := newMachine(t), t.TempDir(), t.TempDir()
	bench := services(t, "compose.yaml")["meshbench"]
	m.start(m.command(home, bench.Environment, append(bench.Command, "--speed=60")...))

	config := read("prometheus/prometheus.yml")
	metrics := "http://" + address.FindString(config) + "/metrics"
	config = strings.NewReplacer(": 5s", ": 250ms", "alerts.yaml", must(filepath.Abs("prometheus/alerts.yaml"))).Replace(m.local(config))
	must(dir, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600))
	m.start(m.command(home, nil, prometheus, "--config.file="+dir+"/prometheus.yml", "--storage.tsdb.path="+dir, "--web.listen-address=127.0.0.1:9090"))

	unanswered := dashboardQueries(t)
	for _, name := range regexp.MustCompile(`meshbench_\w+`).FindAllString(read("prometheus/alerts.yaml"), -1) {
		unanswered[name] = true
	}
	hasData := func(query string, _ bool) bool {
		var reply struct {
			Data struct{ Result []struct{ Value [2]any } }
		}
		m.get("http://127.0.0.1:9090/api/v1/query?query="+url.QueryEscape(query), &reply)
		return slices.ContainsFunc(reply.Data.Result, func(r struct{ Value [2]any }) bool { return r.Value[1] != "NaN" && r.Value[1] != "+Inf" })
	}
	deadline := time.Now().Add(time.Minute)
	for now := range time.Tick(500 * time.Millisecond) {
		_ = m.command(home, nil, "meshctl", "status").Run() // a call for the panels to show, once the daemon is up
		if maps.DeleteFunc(unanswered, hasData); len(unanswered) == 0 {
			break
		} else if now.After(deadline) {
			t.Fatalf("no data for:\n%s", strings.Join(slices.Sorted(maps.Keys(unanswered)), "\n"))
		}
	}

	if status := m.get(metrics, nil); status != http.StatusOK {
		t.Errorf("the service's name as Host gives status %d", status)
	}
	res := must(http.Get(m.local(metrics))) //nolint:bodyclose // on the next line
	defer res.Body.Close()
	check := exec.CommandContext(t.Context(), promtool, "check", "metrics")
	check.Stdin = res.Body
	m.output(check)
}

func TestPromtoolAcceptsTheConfigurationAndTheAlertsFire(t *testing.T) {
	for _, args := range [][]string{{"check", "config", "prometheus/prometheus.yml"}, {"test", "rules", "prometheus/alerts_test.yaml"}} {
		if out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "promtool"), args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
}

func TestGrafanaIsProvisionedFromWhatComposeMounts(t *testing.T) {
	all := services(t, "compose.yaml")
	providers := parse[struct {
		Providers []struct{ Options struct{ Path string } }
	}](t, read("grafana/provisioning/dashboards/meshbench.yaml")).Providers
	if !slices.Contains(all["grafana"].Volumes, "./grafana/dashboards:"+providers[0].Options.Path+":ro") {
		t.Errorf("nothing is mounted at %s", providers[0].Options.Path)
	}
	sources := parse[struct{ Datasources []struct{ URL string } }](t, read("grafana/provisioning/datasources/prometheus.yaml")).Datasources
	source := must(url.Parse(sources[0].URL))
	if ports := all[source.Hostname()].Ports; len(ports) == 0 || !strings.HasSuffix(ports[0], ":"+source.Port()) {
		t.Errorf("no service answers at %s", source)
	}
}
