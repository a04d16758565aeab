// Package metrics gives Prometheus a daemon's figures: its sessions' event streams, its calls and its process.
package metrics

import (
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/meshbenchd/meshbench/internal/text"
)

// Registry is the metrics of one daemon. Any goroutine may use it.
type Registry struct {
	calls   *calls
	started prometheus.Counter
	handler func() http.Handler

	mu       sync.Mutex
	sessions map[string]*Session
}

// New returns a registry with no sessions.
func New(version string) *Registry {
	r := &Registry{
		calls: newCalls(),
		started: prometheus.NewCounter(
			prometheus.CounterOpts{Name: "meshbench_sessions_started_total", Help: "Sessions started."},
		),
		sessions: map[string]*Session{},
	}
	// A daemon that is never scraped, as under `meshctl test`, does not pay for the collectors.
	r.handler = sync.OnceValue(func() http.Handler {
		build := prometheus.NewGauge(prometheus.GaugeOpts{
			Name:        "meshbench_build_info",
			Help:        "The daemon's version.",
			ConstLabels: prometheus.Labels{"version": text.Valid(version)},
		})
		build.Set(1)
		registry := prometheus.NewRegistry()
		registry.MustRegister(build, r.started, collector{r}, r.calls.handled, r.calls.seconds, r.calls.streams,
			collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
	})
	return r
}

// ServeHTTP serves /metrics.
func (r *Registry) ServeHTTP(w http.ResponseWriter, req *http.Request) { r.handler().ServeHTTP(w, req) }

// collector gives the series of the sessions that are running, so a session's series end with it.
type collector struct{ *Registry }

// Describe gives nothing, which makes this what Prometheus's client calls an unchecked collector.
func (collector) Describe(chan<- *prometheus.Desc) {}

var sessionsDesc = prometheus.NewDesc("meshbench_sessions", "Sessions that are running.", nil, nil)

func (c collector) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	sessions := slices.Collect(maps.Values(c.sessions))
	c.mu.Unlock()
	out <- prometheus.MustNewConstMetric(sessionsDesc, prometheus.GaugeValue, float64(len(sessions)))
	for _, s := range sessions {
		s.collect(out)
	}
}
