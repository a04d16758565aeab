package workflows

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/pty"
)

const (
	endpointPrefix = "MESHBENCH_ENDPOINT_"
	tokenIs        = "MESHBENCH_TOKEN="
)

// Environment returns this process's environment, with what tells a command where the daemon, the session and its
// endpoints are. It holds the daemon's token, so Conceal that in whatever is kept of the command's output.
func Environment(ctx context.Context, wb *meshbench.Workbench, endpoints []*pb.Endpoint) ([]string, error) {
	status, err := wb.Bench.Status(ctx, &pb.StatusRequest{})
	if err != nil {
		return nil, err
	}
	named, err := endpointVariables(endpoints)
	if err != nil {
		return nil, err
	}
	env := append(os.Environ(), "MESHBENCH_ADDR="+wb.Addr(), "MESHBENCH_SESSION="+wb.ID(),
		"MESHBENCH_HTTP="+restURL(status.GetHttp(), wb.Addr()), tokenIs+status.GetToken())
	for i, e := range endpoints {
		if i == 0 {
			env = append(env,
				"MESHBENCH_ENDPOINT="+e.GetAddr(), "MESHBENCH_KIND="+codec.Word(e.GetKind()), "MESHBENCH_NODE="+e.GetNode())
		}
		if e.GetKind() == pb.EndpointKind_ENDPOINT_KIND_SERIAL {
			paths := append([]string{pty.PythonPath(e.GetAddr())}, filepath.SplitList(os.Getenv("PYTHONPATH"))...)
			env = append(env, "PYTHONPATH="+strings.Join(paths, string(filepath.ListSeparator)))
		}
	}
	return append(env, named...), nil
}

// restURL returns where a command reaches REST. A daemon that was dialled over TCP knows only its own view of that,
// so the user's MESHBENCH_HTTP stands, or else the host is the one that was dialled.
func restURL(reported, dialled string) string {
	if strings.HasPrefix(dialled, "unix:") || filepath.IsAbs(dialled) {
		return reported
	}
	if given := os.Getenv("MESHBENCH_HTTP"); given != "" {
		return given
	}
	if _, hostPort, found := strings.Cut(dialled, "://"); found {
		dialled = hostPort
	}
	host, _, _ := net.SplitHostPort(dialled) // Dial has checked it
	base, err := url.Parse(reported)
	if err != nil || reported == "" {
		return ""
	}
	base.Host = net.JoinHostPort(host, base.Port())
	return base.String()
}

// endpointVariables gives each endpoint its EndpointVariable, and also its short one where no other would have that.
func endpointVariables(endpoints []*pb.Endpoint) (env []string, _ error) {
	owners, shortUses := map[string]string{}, map[string]int{}
	for _, e := range endpoints {
		variable := EndpointVariable(e.GetNode())
		if other, taken := owners[variable]; taken {
			return nil, apierr.Invalid.Errorf("the endpoints of %q and %q would both be in %s; rename one of them",
				other, e.GetNode(), variable)
		}
		owners[variable] = e.GetNode()
		shortUses[shortVariable(e.GetNode())]++
		env = append(env, variable+"="+e.GetAddr())
	}
	for _, e := range endpoints {
		if short := shortVariable(e.GetNode()); shortUses[short] == 1 && owners[short] == "" {
			env = append(env, short+"="+e.GetAddr())
		}
	}
	return env, nil
}

// EndpointVariable returns the variable with a node's address. It is its short one, but with each character beyond
// ASCII spelt by its code point, as U00E9_ for é, since a shell takes no other letters in a name.
func EndpointVariable(node string) string {
	var spelt strings.Builder
	for _, r := range node {
		if r > unicode.MaxASCII {
			fmt.Fprintf(&spelt, "U%04X_", r)
		} else {
			spelt.WriteRune(r)
		}
	}
	return shortVariable(spelt.String())
}

// shortVariable has a node's name in capitals, with `_` for anything but A-Z and 0-9.
func shortVariable(node string) string {
	return endpointPrefix + strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(node))
}

// leastTokenPart is the shortest end of a token that is not taken for other text.
const leastTokenPart = 4

// Conceal returns the output of a command without the token of its Environment. The output may be the end of a longer
// one, and so start inside the token.
func Conceal(output string, env []string) string {
	const mask = "[token]"
	token := ""
	for _, variable := range slices.Backward(env) {
		if value, found := strings.CutPrefix(variable, tokenIs); found {
			token = value
			break
		}
	}
	if token == "" {
		return output
	}
	output = strings.ReplaceAll(output, token, mask)
	for end := token; len(end) >= leastTokenPart; end = end[1:] {
		if rest, found := strings.CutPrefix(output, end); found {
			return mask + rest
		}
	}
	return output
}
