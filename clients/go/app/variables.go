package app

import (
	"context"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// placeholder matches the bench's variables alone, so that the app's own syntax is left as it is.
var placeholder = regexp.MustCompile(`\$\{MESHBENCH_\w+\}`)

// variables are values by name.
type variables map[string]string

// expand fills in a text's placeholders. An error says that the text is in where.
func (v variables) expand(text, where string) (expanded string, err error) {
	expanded = placeholder.ReplaceAllStringFunc(text, func(found string) string {
		name := found[len("${") : len(found)-len("}")]
		value, set := v[name]
		if !set && err == nil {
			hint := apierr.Suggest(name, maps.Keys(v))
			err = apierr.Invalid.Errorf("%s has %s, which is not set for this app%s", where, found, hint)
		}
		return value
	})
	return expanded, err
}

// settle returns the command with its placeholders filled in and its whole environment, and copies its config to dir.
func (c Command) settle(ctx context.Context, wb *meshbench.Workbench, e *pb.Endpoint, dir string) (Command, error) {
	env, err := workflows.Environment(ctx, wb, []*pb.Endpoint{e})
	if err != nil {
		return c, err
	}
	// A Python app that is killed would otherwise take its last output with it.
	env = append(env, "MESHBENCH_DIR="+dir, "PYTHONUNBUFFERED=1")
	_, hostPort, isURL := strings.Cut(e.GetAddr(), "://")
	if !isURL {
		hostPort = e.GetAddr()
	}
	if host, port, err := net.SplitHostPort(hostPort); err == nil {
		env = append(env, "MESHBENCH_HOST="+host, "MESHBENCH_PORT="+port)
	}
	copied := filepath.Join(dir, filepath.Base(c.Config))
	if c.Config != "" {
		env = append(env, "MESHBENCH_CONFIG="+copied)
	}
	values := variables{}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	words := slices.Concat(c.Args, c.Env, []string{c.Dir})
	for i, word := range words {
		words[i], err = values.expand(word, "the command")
		if err != nil {
			return c, err
		}
	}
	args, last := len(c.Args), len(words)-1
	c.Args, c.Env, c.Dir = words[:args], slices.Concat(env, words[args:last]), words[last]
	if c.Config == "" {
		return c, nil
	}
	return c, values.copy(c.Config, copied)
}

// copy copies a file or a folder, with the placeholders filled in. It follows links, so that the app changes
// nothing of the original.
func (v variables) copy(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return apierr.Invalid.Errorf("the app's config cannot be read: %w", err)
	}
	if info.IsDir() {
		return v.copyFolder(from, to)
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return apierr.Invalid.Errorf("the app's config cannot be read: %w", err)
	}
	text, err := v.expand(string(data), from)
	if err != nil {
		return err
	}
	const ownerWrites fs.FileMode = 0o200
	return os.WriteFile(to, []byte(text), info.Mode().Perm()|ownerWrites)
}

func (v variables) copyFolder(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return apierr.Invalid.Errorf("the app's config cannot be read: %w", err)
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := v.copy(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
