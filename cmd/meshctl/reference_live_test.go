package main

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
	"github.com/meshbenchd/meshbench/internal/home"
	"github.com/meshbenchd/meshbench/server"
)

// consoleReference is what the consoles that the bench provides answer to `help`.
func consoleReference(t *testing.T) string {
	p := &page{}
	p.WriteString("# Console reference\n")
	p.paragraph("Generated from each console's `help` by `make generate`. " +
		"See also [MeshCore's consoles](console.md) and [Meshtastic's](meshtastic.md#the-console).")
	consoles := []struct{ heading, fixture string }{{"MeshCore companions", "pair"}, {"Meshtastic nodes", "meshtastic-town"}}
	for _, console := range consoles {
		wb := benchtest.Open(t, benchtest.DaemonIn(t, t.TempDir()), meshbench.Fixture(console.fixture))
		help, err := wb.Node("Alice").Console().Ask(t.Context(), "help", 100)
		if err != nil {
			t.Fatal(err)
		}
		p.paragraph("## %s\n\n```text\n%s\n```", console.heading, help)
	}
	return p.String()
}

var (
	metricFamily = regexp.MustCompile(`(?m)^# HELP (meshbench_\w+) (.*)\n# TYPE \w+ (\w+)\n(.*)`)
	metricLabel  = regexp.MustCompile(`[{,](\w+)="`)
)

// metricsReference is what a daemon with one session says of its metrics.
func metricsReference(t *testing.T) string {
	var rows [][]string
	for _, family := range metricFamily.FindAllStringSubmatch(scrapeOneSession(t), -1) {
		name, help, kind, sample := family[1], family[2], family[3], family[4]
		var labels []string
		for _, label := range metricLabel.FindAllStringSubmatch(sample, -1) {
			labels = append(labels, label[1])
		}
		labels = slices.DeleteFunc(labels, func(label string) bool { return label == "le" })
		rows = append(rows, []string{"`" + name + "`", kind, strings.Join(labels, ", "), help})
	}
	p := &page{}
	p.WriteString("# Metrics reference\n")
	p.paragraph("Generated from a daemon's `/metrics` by `make generate`. See also [monitoring](monitoring.md).")
	p.table("Metric | Type | Labels | Meaning", rows)
	return p.String()
}

func scrapeOneSession(t *testing.T) string {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	daemon, err := server.Start(server.Config{Home: home.Dir(t.TempDir()), Private: true, HTTP: "127.0.0.1:0"})
	check(err)
	t.Cleanup(func() { check(daemon.Close()) })
	client, err := meshbench.Dial(daemon.Addr())
	check(err)
	t.Cleanup(func() { check(client.Close()) })
	_, err = benchtest.Open(t, client, meshbench.Fixture("pair")).Nodes(t.Context())
	check(err)
	response, err := http.Get(daemon.HTTP() + "/metrics")
	check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(err)
	return string(text)
}
