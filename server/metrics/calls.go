package metrics

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// calls counts RPCs. Only methods that the server has reach an interceptor, which bounds the series.
type calls struct {
	handled *prometheus.CounterVec
	seconds *prometheus.HistogramVec
	streams *prometheus.GaugeVec
}

func newCalls() *calls {
	return &calls{
		handled: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "meshbench_grpc_requests_total", Help: "Calls that have ended, by method and by the API's error code.",
		}, []string{"method", "code"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "meshbench_grpc_request_duration_seconds", Help: "The wall time of unary calls.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .01, .05, .25, 1, 5, 30},
		}, []string{"method"}),
		streams: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "meshbench_grpc_streams", Help: "Streaming calls that are open.",
		}, []string{"method"}),
	}
}

// UnaryInterceptor is a grpc.UnaryServerInterceptor that counts and times calls.
func (r *Registry) UnaryInterceptor(
	ctx context.Context,
	req any,
	info *grpc.UnaryServerInfo,
	handler grpc.UnaryHandler,
) (any, error) {
	method, began := methodLabel(info.FullMethod), time.Now()
	res, err := handler(ctx, req)
	r.calls.seconds.WithLabelValues(method).Observe(time.Since(began).Seconds())
	r.calls.ended(method, err)
	return res, err
}

// StreamInterceptor is a grpc.StreamServerInterceptor that counts streams.
func (r *Registry) StreamInterceptor(
	srv any,
	stream grpc.ServerStream,
	info *grpc.StreamServerInfo,
	handler grpc.StreamHandler,
) error {
	method := methodLabel(info.FullMethod)
	open := r.calls.streams.WithLabelValues(method)
	open.Inc()
	defer open.Dec()
	err := handler(srv, stream)
	r.calls.ended(method, err)
	return err
}

func (c *calls) ended(method string, err error) {
	code := "ok"
	if err != nil {
		code = apierr.KindOf(err).Name
	}
	c.handled.WithLabelValues(method, code).Inc()
}

// methodLabel turns /meshbench.v1.Bench/Serve into Bench/Serve.
func methodLabel(full string) string { return full[strings.LastIndexByte(full, '.')+1:] }
