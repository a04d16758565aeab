package rest

import (
	"encoding/json"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
)

// WriteError answers a request with an error, in the API's one form.
func WriteError(w http.ResponseWriter, err error) { writeJSON(w, statusOf(err), failure(err)) }

func statusOf(err error) int { return runtime.HTTPStatusFromCode(apierr.KindOf(err).Code) }

func failure(err error) map[string]any {
	return map[string]any{"error": map[string]string{"code": apierr.KindOf(err).Name, "message": err.Error()}}
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false) // as the codec writes it
	_ = out.Encode(value)    // fails only if the client has gone
}

// marshaler has the gateway write with the codec. A stream is a line for each reply, {"result":…}, or {"error":…} at its end.
type marshaler struct{ runtime.JSONBuiltin }

func (m *marshaler) Marshal(v any) ([]byte, error) {
	switch v := v.(type) {
	case proto.Message:
		data, err := codec.Marshal(v)
		return append(data, '\n'), err
	case map[string]any:
		if result, ok := v["result"].(proto.Message); ok {
			data, err := codec.Marshal(result)
			return append(append([]byte(`{"result":`), data...), '}'), err
		}
	case map[string]proto.Message:
		if s, ok := v["error"].(*spb.Status); ok {
			return json.Marshal(failure(apierr.FromStatus(status.ErrorProto(s))))
		}
	}
	return m.JSONBuiltin.Marshal(v)
}

// StreamContentType makes it a runtime.StreamContentType.
func (*marshaler) StreamContentType(any) string { return "application/x-ndjson" }
