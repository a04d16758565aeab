package web

import (
	"context"
	"fmt"
	"testing"

	"github.com/meshbenchd/meshbench/clients/go/workflows/e2e/internal/looptest"
	"github.com/meshbenchd/meshbench/internal/testenv"
)

func TestTheShippedStepsLoad(t *testing.T) {
	for _, path := range []string{"", looptest.Example("meshcore-web.yaml")} {
		steps, err := LoadSteps(path)
		if err != nil || len(steps.Connect[Serial]) == 0 || len(steps.Connect[Bluetooth]) == 0 {
			t.Errorf("%q: %+v, %v", path, steps, err)
		}
	}
}

func TestAMistakeInTheStepsIsNamed(t *testing.T) {
	const head = "format: 1\n"
	for text, want := range map[string]string{
		"":                                       "start it with `format: 1`",
		"format: 2\nnew: thing":                  "upgrade meshctl",
		head + "sned: []":                        "line 2: field sned not found",
		head + "connect: {usb: []}":              `not by "usb"`,
		head + "send: [{press: Tab}, {name: x}]": "send, step 2: give one of",
		head + "send: [{fill: textbox}]":         "fill and with go together",
		head + "send: [{press: Return}]":         "none of Enter, Escape, Tab",
		head + "dismiss: [{click: button}]":      "something with a name",
	} {
		_, err := parseSteps([]byte(text))
		looptest.Contains(t, fmt.Sprint(err), want)
	}
}

func FuzzAStepThatLoadsDoesSomething(f *testing.F) {
	f.Add(meshtastic)
	f.Fuzz(func(t *testing.T, data []byte) {
		steps, err := parseSteps(data)
		if err != nil {
			return
		}
		for _, step := range steps.Send {
			if step.role() == "" && step.Open == "" && keys[step.Press] == "" {
				t.Errorf("%+v was taken", step)
			}
		}
	})
}

func TestASearchSaysWhyAUserCouldNotUseAnElement(t *testing.T) {
	t.Parallel()
	page, err := openTab(testenv.Tool(t, "chromium"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer page.stop()
	const html = `<button disabled>Off</button><button>Under</button><button hidden>Gone</button>
		<div style="position: fixed; inset: 0"></div><button style="position: relative">Over</button>`
	if err := page.open(t.Context(), "data:text/html,"+html); err != nil {
		t.Fatal(err)
	}
	wants := map[string]string{"Off": "disabled", "Under": "covered", "Gone": "missing", "Over": "<nil>"}
	for name, want := range wants {
		if _, err := page.search(t.Context(), Step{Click: "button", Name: name}); fmt.Sprint(err) != want {
			t.Errorf("%s is %v, want %s", name, err, want)
		}
	}
	over, cancel := context.WithCancel(t.Context())
	cancel()
	err = page.click(over, Step{Click: "button", Name: "Gone"})
	looptest.Contains(t, fmt.Sprint(err), `the page's button "Gone" is missing`)
}
