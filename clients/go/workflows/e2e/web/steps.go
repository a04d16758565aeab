package web

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/chromedp/chromedp/kb"
	"go.yaml.in/yaml/v3"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// format is the version of a file of steps.
const format = 1

// Steps say how a user works one app. A loop that needs a part that is left out is skipped.
type Steps struct {
	Format int `yaml:"format"`
	// Protocol, if given, is the only one that the app speaks.
	Protocol string `yaml:"protocol"`
	// Connect goes from the freshly loaded page to a connected app, by each way in.
	Connect map[Way][]Step `yaml:"connect"`
	// Channel opens the first channel's conversation, Direct the one with {to}, and Nodes the list of nodes.
	// Each starts from any screen. An empty list says that it is always on the screen.
	Channel []Step `yaml:"channel"`
	Direct  []Step `yaml:"direct"`
	Nodes   []Step `yaml:"nodes"`
	// Send sends {text} in the conversation that is open, and Rename saves it as the radio's name.
	Send   []Step `yaml:"send"`
	Rename []Step `yaml:"rename"`
	// Dismiss are clicks on what may get in the way, which are made whenever it shows.
	Dismiss []Step `yaml:"dismiss"`
}

// Step is one thing that a user does. It has one of Click, Fill, Wait, Press and Open.
type Step struct {
	// Click, Fill and Wait are the role of an element, which the step waits for, and Name is a part of its name.
	Click string `yaml:"click"`
	Fill  string `yaml:"fill"`
	Wait  string `yaml:"wait"`
	Name  string `yaml:"name"`
	// With is what Fill types.
	With string `yaml:"with"`
	// Press is a key.
	Press string `yaml:"press"`
	// Open is a URL, relative to the app's.
	Open string `yaml:"open"`
}

var keys = map[string]string{"Enter": kb.Enter, "Escape": kb.Escape, "Tab": kb.Tab}

//go:embed meshtastic.yaml
var meshtastic []byte

// LoadSteps reads a file of steps. Without a path it returns those for Meshtastic's web client.
func LoadSteps(path string) (*Steps, error) {
	if path == "" {
		return parseSteps(meshtastic)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, apierr.Invalid.Errorf("the steps cannot be read: %w", err)
	}
	steps, err := parseSteps(data)
	if err != nil {
		return nil, apierr.Invalid.Errorf("%s: %w", path, err)
	}
	return steps, nil
}

func parseSteps(data []byte) (*Steps, error) {
	var head struct{ Format int }
	if err := yaml.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	switch {
	case head.Format > format:
		return nil, fmt.Errorf("it has format %d, and this meshctl reads %d; upgrade meshctl", head.Format, format)
	case head.Format != format:
		return nil, fmt.Errorf("start it with `format: %d`", format)
	}
	decoder, steps := yaml.NewDecoder(bytes.NewReader(data)), &Steps{}
	decoder.KnownFields(true)
	if err := decoder.Decode(steps); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return steps, steps.check()
}

func (s *Steps) check() error {
	parts := map[string][]Step{
		"channel": s.Channel, "direct": s.Direct, "nodes": s.Nodes, "send": s.Send, "rename": s.Rename,
		"dismiss": s.Dismiss,
	}
	for way, steps := range s.Connect {
		if _, err := way.EndpointKind(); err != nil {
			return fmt.Errorf("connect: %w", err)
		}
		parts["connect."+string(way)] = steps
	}
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		for i, step := range parts[part] {
			if err := step.check(part); err != nil {
				return fmt.Errorf("%s, step %d: %w", part, i+1, err)
			}
		}
	}
	return nil
}

func (s Step) check(part string) error {
	verbs := []string{s.Click, s.Fill, s.Wait, s.Press, s.Open}
	given := slices.DeleteFunc(verbs, func(v string) bool { return v == "" })
	switch {
	case len(given) != 1:
		return errors.New("give one of click, fill, wait, press and open")
	case part == "dismiss" && (s.Click == "" || s.Name == ""):
		return errors.New("only a click on something with a name can dismiss it")
	case (s.Fill == "") != (s.With == ""):
		return errors.New(`fill and with go together, as in {fill: textbox, with: "{text}"}`)
	case s.Name != "" && s.role() == "":
		return errors.New("name goes with click, fill or wait")
	case s.Press != "" && keys[s.Press] == "":
		return fmt.Errorf("the key %q is none of %s", s.Press, strings.Join(slices.Sorted(maps.Keys(keys)), ", "))
	}
	return nil
}

// role is that of the element that the step needs, or "".
func (s Step) role() string { return s.Click + s.Fill + s.Wait }

// filledIn returns the step with values in place of {text} and the like.
func (s Step) filledIn(values *strings.Replacer) Step {
	s.Name, s.With, s.Open = values.Replace(s.Name), values.Replace(s.With), values.Replace(s.Open)
	return s
}
