package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/internal/invoke"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var update = flag.Bool("update", false, "write the reference pages")

func TestTheReferencePagesAreCurrent(t *testing.T) {
	pages := map[string]string{
		"cli-reference.md":     cliReference(),
		"api-reference.md":     apiReference(),
		"console-reference.md": consoleReference(t),
		"metrics-reference.md": metricsReference(t),
	}
	for name, want := range pages {
		path := filepath.Join(testenv.Root(), "docs", name)
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("docs/%s is out of date; run `make generate`", name)
		}
	}
}

// page is Markdown.
type page struct{ strings.Builder }

func (p *page) paragraph(format string, args ...any) { fmt.Fprintf(p, "\n"+format+"\n", args...) }

func (p *page) table(heading string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(p, "\n| %s |\n%s|\n", heading, strings.Repeat("|---", len(rows[0])))
	for _, row := range rows {
		fmt.Fprintf(p, "| %s |\n", strings.ReplaceAll(strings.ReplaceAll(strings.Join(row, "\x00"), "|", `\|`), "\x00", " | "))
	}
}

func sentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." }

func cliReference() string {
	p := &page{}
	p.WriteString("# meshctl reference\n")
	p.paragraph("Generated from the commands by `make generate`. Long flags take one dash or two. " +
		"The exit status is 0 when done, 1 when a check failed, 2 for bad usage or input, and 3 when the bench itself failed.")
	var describe func(path string, c *cli.Command)
	describe = func(path string, c *cli.Command) {
		path += " " + c.Name
		p.paragraph("## %s", strings.TrimPrefix(path, "meshctl "))
		p.paragraph("%s", strings.TrimSpace(fmt.Sprintf("`%s`: %s %s", strings.TrimSpace(path+" "+c.ArgsUsage), sentence(c.Usage), c.Description)))
		var rows [][]string
		for _, f := range c.VisibleFlags() {
			name, usage, _ := strings.Cut(f.String(), "\t")
			name, _, _ = strings.Cut(name, " [ ")
			rows = append(rows, []string{"`" + name + "`", usage})
		}
		p.table("Flag | Meaning", rows)
		for _, sub := range c.VisibleCommands() {
			describe(path, sub)
		}
	}
	for _, c := range root().VisibleCommands() {
		describe("meshctl", c)
	}
	return p.String()
}

func apiReference() string {
	p := &page{}
	p.WriteString("# API reference\n")
	p.paragraph("Generated from [the proto files](../proto/meshbench/v1) by `make generate`. [api.md](api.md) says how to call these.")
	var types []protoreflect.Descriptor
	use := func(d protoreflect.Descriptor) string {
		if !slices.Contains(types, d) {
			types = append(types, d)
		}
		return fmt.Sprintf("[%s](#%s)", typeName(d), strings.ToLower(strings.ReplaceAll(typeName(d), ".", "")))
	}
	var rows [][]string
	for _, method := range codec.Methods() {
		result := use(method.Output())
		if method.IsStreamingServer() {
			result = "stream of " + result
		}
		name := "`" + codec.Name(method) + "`"
		if invoke.ReadOnly(method) {
			name += " (GET)"
		}
		rows = append(rows, []string{name, use(method.Input()), result, codec.Comment(method)})
	}
	p.paragraph("## Methods")
	p.table("Method | Params | Result | What it does", rows)
	printedByMeshctl := []proto.Message{
		new(pb.TestResult), new(pb.SweepResult), new(pb.ChaosResult), new(pb.CompareResult), new(pb.PlanResult),
		new(pb.LoopsResult), new(pb.Serving),
	}
	for _, message := range printedByMeshctl {
		use(message.ProtoReflect().Descriptor())
	}

	sections := map[string]string{}
	for len(sections) < len(types) { // a section may use more types
		next := types[len(sections)]
		sections[typeName(next)] = typeSection(next, use)
	}
	p.paragraph("## Types")
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		p.WriteString(sections[name])
	}
	return p.String()
}

func typeName(d protoreflect.Descriptor) string {
	return strings.TrimPrefix(string(d.FullName()), string(d.ParentFile().Package())+".")
}

func typeSection(d protoreflect.Descriptor, use func(protoreflect.Descriptor) string) string {
	p := &page{}
	p.paragraph("### %s\n\n%s", typeName(d), codec.Comment(d))
	var rows [][]string
	if enum, ok := d.(protoreflect.EnumDescriptor); ok {
		prefix := strings.TrimSuffix(string(enum.Values().Get(0).Name()), "UNSPECIFIED")
		for i := 1; i < enum.Values().Len(); i++ {
			value := enum.Values().Get(i)
			rows = append(rows, []string{"`" + strings.ToLower(strings.TrimPrefix(string(value.Name()), prefix)) + "`", codec.Comment(value)})
		}
		p.table("Word | Meaning", rows)
		return p.String()
	}
	for _, field := range fieldsOf(d.(protoreflect.MessageDescriptor).Fields()) {
		rows = append(rows, []string{"`" + string(field.Name()) + "`", fieldType(field, use), codec.Comment(field)})
	}
	p.table("Field | Type | Meaning", rows)
	return p.String()
}

func fieldType(field protoreflect.FieldDescriptor, use func(protoreflect.Descriptor) string) (name string) {
	switch m := field.Message(); {
	case field.IsMap():
		return "map of " + fieldType(field.MapValue(), use)
	case m != nil && m.ParentFile().Package() == "google.protobuf":
		name = strings.ToLower(string(m.Name()))
	case m != nil:
		name = use(m)
	case field.Enum() != nil:
		name = use(field.Enum())
	default:
		name = field.Kind().String()
	}
	if field.IsList() {
		return "list of " + name
	}
	return name
}
