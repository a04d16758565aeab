package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/codec"
)

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON"} }

func printJSON(m proto.Message) error {
	data, err := codec.MarshalIndent(m)
	if err == nil {
		_, err = fmt.Printf("%s\n", data)
	}
	return err
}

// show prints a reply: as JSON with --json, and else through forPeople.
func show(cmd *cli.Command, reply proto.Message, forPeople func()) error {
	if cmd.Bool("json") {
		return printJSON(reply)
	}
	forPeople()
	return nil
}

// table lines up columns on standard output. Whatever is in a cell stays text.
type table struct{ *tabwriter.Writer }

func newTable(headings ...any) table {
	t := table{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	if len(headings) > 0 {
		t.row(headings...)
	}
	return t
}

func (t table) row(cells ...any) {
	words := make([]string, len(cells))
	for i, cell := range cells {
		words[i] = text.Printable(fmt.Sprint(cell))
	}
	fmt.Fprintln(t, strings.TrimRight(strings.Join(words, "\t"), " "))
}

// say prints a line on standard output, and remark on standard error. Users' text in it stays text.
func say(format string, args ...any) { fmt.Println(text.PrintableLines(fmt.Sprintf(format, args...))) }

func remark(format string, args ...any) {
	fmt.Fprintln(os.Stderr, text.PrintableLines(fmt.Sprintf(format, args...)))
}

func printWarnings(warnings []string) {
	for _, warning := range warnings {
		remark("warning: %s", warning)
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// progress shows how far something has got, on standard error: in place on a terminal, and now and then in a log.
type progress struct {
	shown  bool
	logged time.Time
}

const logProgressEvery = 10 * time.Second

func (p *progress) update(format string, args ...any) {
	switch line := text.Printable(fmt.Sprintf(format, args...)); {
	case isTerminal(os.Stderr):
		p.shown = true
		fmt.Fprintf(os.Stderr, "\r%s\x1b[K", line)
	case time.Since(p.logged) >= logProgressEvery:
		p.logged = time.Now()
		fmt.Fprintln(os.Stderr, line)
	}
}

func (p *progress) clear() {
	if p.shown {
		p.shown = false
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

func count[N ~int | ~uint32 | ~uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
