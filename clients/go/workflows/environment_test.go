package workflows

import (
	"slices"
	"strings"
	"testing"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestEveryEndpointHasAVariableOfItsOwn(t *testing.T) {
	for names, want := range map[string]string{
		"East Hill":  "EAST_HILL=East Hill",
		"Café":       "CAFU00E9_=Café,CAF_=Café",
		"Café,Caf!":  "CAFU00E9_=Café,CAF_=Caf!",
		"Ян,Юл":      "U042F_U043D_=Ян,U042E_U043B_=Юл",
		"ж,Ж,山,🌄":    "U0436_=ж,U0416_=Ж,U5C71_=山,U1F304_=🌄",
		"Ilık,Ilik":  "ILU0131_K=Ilık,ILIK=Ilik",
		"a b,A-B":    "refused",
		"é,x,U00E9!": "refused",
	} {
		var endpoints []*pb.Endpoint
		for name := range strings.SplitSeq(names, ",") {
			endpoints = append(endpoints, &pb.Endpoint{Node: name, Addr: name})
		}
		env, err := endpointVariables(endpoints)
		got := strings.ReplaceAll(strings.Join(env, ","), endpointPrefix, "")
		if err != nil {
			got = "refused"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", names, got, want)
		}
	}
}

func TestRESTIsAtTheHostThatWasDialled(t *testing.T) {
	const reported = "http://127.0.0.1:8737"
	for _, c := range []struct{ reported, dialled, given, want string }{
		{reported, "unix:/run/a.sock", "http://stale.test", reported},
		{"", "unix:/run/a.sock", "http://stale.test", ""},
		{reported, "http://bench.test:8738", "", "http://bench.test:8737"},
		{reported, "[::1]:8738", "", "http://[::1]:8737"},
		{reported, "bench.test:8738", "https://proxy.test", "https://proxy.test"},
		{"", "bench.test:8738", "", ""},
	} {
		t.Setenv("MESHBENCH_HTTP", c.given)
		if got := restURL(c.reported, c.dialled); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTheTokenIsConcealedWhereverTheOutputWasCut(t *testing.T) {
	const token = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	env, output := []string{tokenIs + "an earlier one", tokenIs + token}, "a "+token+" b "+token+" c"
	for cut := range output {
		got := Conceal(output[cut:], env)
		if strings.Contains(got, token[len(token)-leastTokenPart:]) || !strings.HasSuffix(got, "c") {
			t.Errorf("cut at %d: %q", cut, got)
		}
	}
	if got := Conceal(output, slices.Concat(env, []string{tokenIs})); got != output {
		t.Errorf("with no token: %q", got)
	}
}
