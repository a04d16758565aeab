package mcp

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// preferText has a fixture come as YAML unless the request says otherwise, since bench_open takes only text.
func preferText(req proto.Message) {
	if asked, ok := req.(interface{ GetForm() pb.FixtureForm }); ok && asked.GetForm() == 0 {
		m, yaml := req.ProtoReflect(), pb.FixtureForm_FIXTURE_FORM_YAML.Number()
		m.Set(m.Descriptor().Fields().ByName("form"), protoreflect.ValueOfEnum(yaml))
	}
}

// wholeFixture refuses a reply whose fixture might be cut to fit: the rest would run, as another mesh.
func wholeFixture(reply proto.Message) error {
	switch reply.(type) {
	case *pb.FixtureReply, *pb.FixturesImportResponse:
	default:
		return nil
	}
	data, err := codec.Marshal(reply)
	if err == nil && len(data) > maxResult {
		return apierr.Limit.Errorf("the result has %d bytes, past the limit of %d over MCP; "+
			"ask for fewer nodes, or write it to a file with `meshctl fixture`", len(data), maxResult)
	}
	return err
}
