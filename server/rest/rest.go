// Package rest serves the API over HTTP with grpc-gateway. Its routes come from the descriptors:
//
//	POST /v1/SERVICE/METHOD   with the request as the body
//	GET  /v1/SERVICE/METHOD   with its fields as the query, for methods that change nothing
//	POST /v1/call             any method that does not stream, by name
//	GET  /v1/openapi.json
package rest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
)

type gateway struct {
	mux  *runtime.ServeMux
	conn grpc.ClientConnInterface
}

// New returns the handler of everything under /v1/. It reaches the services through conn.
func New(conn grpc.ClientConnInterface) http.Handler {
	g := gateway{conn: conn, mux: runtime.NewServeMux(
		runtime.WithDisablePathLengthFallback(),
		runtime.WithErrorHandler(
			func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error) {
				WriteError(w, apierr.FromStatus(err))
			},
		),
		runtime.WithRoutingErrorHandler(noRoute),
	)}
	g.handle(http.MethodPost, "/v1/call", g.call)
	g.handle(
		http.MethodGet,
		"/v1/openapi.json",
		func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, OpenAPI()) },
	)
	for _, method := range codec.Methods() {
		serve := func(w http.ResponseWriter, r *http.Request) { g.serve(w, r, method) }
		g.handle(http.MethodPost, Path(method), serve)
		if invoke.ReadOnly(method) {
			g.handle(http.MethodGet, Path(method), serve)
		}
	}
	return g.mux
}

// Path returns where a method is served.
func Path(method protoreflect.MethodDescriptor) string {
	return "/v1/" + strings.Replace(codec.Name(method), ".", "/", 1)
}

func (g gateway) handle(verb, path string, h http.HandlerFunc) {
	if err := g.mux.HandlePath(
		verb,
		path,
		func(w http.ResponseWriter, r *http.Request, _ map[string]string) { h(w, r) },
	); err != nil {
		panic(err) // paths are made of identifiers
	}
}

func noRoute(
	_ context.Context,
	_ *runtime.ServeMux,
	_ runtime.Marshaler,
	w http.ResponseWriter,
	r *http.Request,
	status int,
) {
	if status == http.StatusMethodNotAllowed {
		writeJSON(w, status, failure(apierr.Invalid.Errorf("%s does not take %s; use POST", r.URL.Path, r.Method)))
		return
	}
	_, err := codec.Method(strings.Replace(strings.TrimPrefix(r.URL.Path, "/v1/"), "/", ".", 1))
	WriteError(w, apierr.NotFound.Errorf("nothing is at %s: %v", r.URL.Path, err))
}

func (g gateway) serve(w http.ResponseWriter, r *http.Request, method protoreflect.MethodDescriptor) {
	params, err := readParams(r, method.Input())
	var req proto.Message
	if err == nil {
		req, err = invoke.Request(method, params)
	}
	if err != nil {
		WriteError(w, err)
		return
	}
	ctx := runtime.NewServerMetadataContext(r.Context(), runtime.ServerMetadata{})
	next, stop := iter.Pull2(invoke.Replies(ctx, g.conn, method, req))
	defer stop()
	receive := func() (proto.Message, error) {
		if reply, err, ok := next(); ok {
			return reply, err
		}
		return nil, io.EOF
	}
	if method.IsStreamingServer() {
		runtime.ForwardResponseStream(ctx, g.mux, &marshaler{}, w, r, receive)
	} else if reply, err := receive(); err != nil {
		WriteError(w, err)
	} else {
		runtime.ForwardResponseMessage(ctx, g.mux, &marshaler{}, w, r, reply)
	}
}

// readParams returns a request as JSON, from the body of a POST or the query of a GET.
func readParams(r *http.Request, input protoreflect.MessageDescriptor) ([]byte, error) {
	if r.Method == http.MethodGet {
		return queryParams(r.URL.RawQuery, input)
	}
	if r.URL.RawQuery != "" {
		return nil, apierr.Invalid.Errorf("a POST has its fields in the body, as JSON, and not in the query")
	}
	body, err := io.ReadAll(r.Body)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, apierr.Limit.Errorf("a request can have %d MiB at most", tooLarge.Limit>>20)
	}
	return body, err
}

func queryParams(rawQuery string, input protoreflect.MessageDescriptor) ([]byte, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, apierr.Invalid.Errorf("the query cannot be read: %w", err)
	}
	params := map[string]any{}
	for name, values := range query {
		if field := input.Fields().ByName(protoreflect.Name(name)); field != nil && field.IsList() || len(values) > 1 {
			params[name] = values
		} else {
			params[name] = values[0] // the codec reads numbers and booleans from strings too
		}
	}
	return json.Marshal(params)
}

// call answers in an envelope with the request's id, also when it fails.
func (g gateway) call(w http.ResponseWriter, r *http.Request) {
	var req struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
		Params json.RawMessage `json:"params"`
	}
	var result json.RawMessage
	body, err := readParams(r, nil)
	if err == nil {
		if err = json.Unmarshal(body, &req); err != nil {
			err = apierr.Invalid.Errorf(`the body is not {"id":…,"method":…,"params":{…}}: %w`, err)
		}
	}
	if err == nil {
		result, err = invoke.Call(r.Context(), g.conn, req.Method, req.Params, "")
	}
	reply, status := map[string]any{"result": result}, http.StatusOK
	if err != nil {
		reply, status = failure(err), statusOf(err)
	}
	reply["id"] = req.ID
	writeJSON(w, status, reply)
}
