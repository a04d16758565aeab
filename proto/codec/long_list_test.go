package codec_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestALongListKeepsItsOrderAndTheLinesOfItsMistakes(t *testing.T) {
	const count = 2501
	var items []string
	for i := range count {
		items = append(items, fmt.Sprintf(`{"from": "%d"}`, i))
	}
	text, f := `{"links": [`+strings.Join(items, ",\n")+"]}", &pb.Fixture{}
	if err := codec.Unmarshal([]byte(text), f); err != nil || len(f.Links) != count {
		t.Fatalf("got %d links, and %v", len(f.Links), err)
	}
	for i, l := range f.Links {
		if l.From != strconv.Itoa(i) {
			t.Fatalf("link %d is %v", i, l)
		}
	}
	err := codec.Unmarshal([]byte(strings.Replace(text, `"from": "2000"`, `"form": "2000"`, 1)), f)
	if mistake, ok := errors.AsType[*codec.Mistake](err); !ok || mistake.Line != 2001 || len(f.Links) != count {
		t.Errorf("got %d links, and %v", len(f.Links), err)
	}
}
