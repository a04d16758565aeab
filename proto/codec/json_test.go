package codec

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

func TestAMistakeInJSONHasItsLineAndCause(t *testing.T) {
	for _, c := range []struct {
		text, cause string
		line        int
	}{
		{"{\n\"a\": 1,\n}", "invalid character ','", 2},
		{"{\n\"a\": 1\n\n\"b\": 2}", "expecting ',' or '}'", 4},
		{"[1,\n\n'x']", `invalid character '\''`, 3},
		{"[1,\n2}", "invalid character '}'", 2},
		{"{\n\"a\": [1,\n", "ends too soon", 2},
		{"{}\n\n{}", "more after the first value", 3},
	} {
		_, err := ParseJSON([]byte(c.text))
		mistake, _ := errors.AsType[*Mistake](err)
		if mistake == nil || mistake.Line != c.line || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q: got %#v, %v, want line %d and %s", c.text, mistake, err, c.line, c.cause)
		}
	}
}

func FuzzJSONIsReadAsTheStandardLibraryReadsIt(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,true,null,"\ud83d\n"],"a":{}}`, "\"\xff\"", `[1,]`, `{1:2}`, `01`, ``, `]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseJSON([]byte(text))
		if errors.Is(err, apierr.Limit) {
			return
		}
		if (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("%q: got %v", text, err)
		}
		var want any
		if json.Unmarshal([]byte(text), &want) == nil && !reflect.DeepEqual(got.plain(), want) {
			t.Fatalf("%q: got %#v, want %#v", text, got.plain(), want)
		}
	})
}
