package mcp

import (
	"net/netip"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
)

// withheld is the fields that a model cannot set, each with the reason and the way out.
var withheld = map[protoreflect.FullName]string{
	"meshbench.v1.ServeRequest.allow_origins":    "it would open a node to a web site",
	"meshbench.v1.OpenRequest.stay":              "its sessions end with it; `meshctl serve` starts one that does not",
	"meshbench.v1.EndRequest.verdicts":           "a recording's verdicts are the bench's own; use bench_check",
	"meshbench.v1.SessionSpec.definition":        "its schema would be a quarter of all the tools'; give the fixture as `text`",
	"meshbench.v1.SessionSpec.terrain":           "it names a directory; use `meshctl serve --terrain`",
	"meshbench.v1.SessionSpec.keep_state":        "the kept state is the user's; use `meshctl serve`",
	"meshbench.v1.SessionSpec.fresh":             "the kept state is the user's; use `meshctl serve --fresh`",
	"meshbench.v1.SessionSpec.state_key":         "the kept state is the user's; use `meshctl serve`",
	"meshbench.v1.SessionSpec.suite_plan":        "it can name firmware by its path; use `meshctl chaos`",
	"meshbench.v1.FixtureSource.definition":      "its schema would be a quarter of all the tools'; give the fixture as `text`",
	"meshbench.v1.CoverageMapRequest.formats":    "a file would not fit in a result; use `meshctl coverage`",
	"meshbench.v1.CoverageMapRequest.show_count": "it is only for files; use `meshctl coverage`",
	"meshbench.v1.ServeRequest.mdns":             "it announces the endpoint to other machines; use `meshctl serve --mdns`",
}

// admit refuses a request that reaches beyond the bench, at any depth.
func admit(m protoreflect.Message) error {
	for field, value := range m.Range {
		if reason, ok := withheld[field.FullName()]; ok {
			return apierr.Denied.Errorf("%s cannot be set over MCP, since %s", field.Name(), reason)
		}
		values := []protoreflect.Value{value}
		if field.IsList() {
			values = values[:0]
			for i := range value.List().Len() {
				values = append(values, value.List().Get(i))
			}
		}
		for _, v := range values {
			if err := admitValue(field.Name(), v.Interface()); err != nil {
				return err
			}
		}
	}
	return nil
}

func admitValue(name protoreflect.Name, value any) error {
	if inner, ok := value.(protoreflect.Message); ok {
		return admit(inner)
	}
	text, _ := value.(string)
	switch name {
	case "session", "recording", "firmware": // each of these can also be a path
		if strings.ContainsAny(text, `/\`) {
			return apierr.Denied.Errorf("%s %s is a path, which MCP cannot name; give an id or a label", name, codec.Quote(text))
		}
	case "listen":
		if addr, err := netip.ParseAddrPort(text); err != nil || !addr.Addr().IsLoopback() {
			return apierr.Denied.Errorf(
				"over MCP, listen takes only a loopback address such as 127.0.0.1:5000, and not %s",
				codec.Quote(text),
			)
		}
	}
	return nil
}
