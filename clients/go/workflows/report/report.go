// Package report writes verdicts for people and for CI systems.
package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Suite is a group of verdicts.
type Suite struct {
	Name       string
	Took       time.Duration
	Properties []Property
	Cases      []Case
}

// Property is a fact about a Suite, such as its seed.
type Property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// Case is one verdict.
type Case struct {
	Name    string
	Passed  bool
	Skipped bool
	// Inconclusive says that the run did not put it to the test. JUnit has that as an error.
	Inconclusive bool
	Took         time.Duration
	// Detail is what was found, on one line. Explanation may have many.
	Detail, Explanation string
}

// CaseOf returns the verdict on an assertion as a Case.
func CaseOf(a *pb.AssertionResult) Case {
	return Case{
		Name: a.GetName(), Passed: a.GetPassed(), Inconclusive: a.GetInconclusive(),
		Detail: a.GetDetail(), Explanation: a.GetExplanation(),
	}
}

// Word returns PASS, FAIL, INCONCLUSIVE or SKIP.
func (c Case) Word() string {
	switch {
	case c.Skipped:
		return "SKIP"
	case c.Passed:
		return "PASS"
	case c.Inconclusive:
		return "INCONCLUSIVE"
	}
	return "FAIL"
}

// Totals returns a line such as `3 passed, 0 failed`, which counts the inconclusive too if there are any.
func Totals(cases []Case) string {
	counts := map[string]int{}
	for _, c := range cases {
		counts[c.Word()]++
	}
	line := fmt.Sprintf("%d passed, %d failed", counts["PASS"], counts["FAIL"])
	if n := counts["INCONCLUSIVE"]; n > 0 {
		line += fmt.Sprintf(", %d inconclusive", n)
	}
	return line
}

// Print writes a line for each case, and then the explanations of those that failed.
func (s Suite) Print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, c := range s.Cases {
		fmt.Fprintf(table, "%s\t%s\t%s\n", c.Word(), text.Printable(c.Name), text.Printable(c.Detail))
	}
	table.Flush()
	for _, c := range s.Cases {
		if !c.Passed && c.Explanation != "" {
			fmt.Fprintf(w, "\n%s\n", strings.TrimRight(text.PrintableLines(c.Explanation), "\n"))
		}
	}
}

type junitSuite struct {
	Name       string      `xml:"name,attr"`
	Tests      int         `xml:"tests,attr"`
	Failures   int         `xml:"failures,attr"`
	Errors     int         `xml:"errors,attr"`
	Skipped    int         `xml:"skipped,attr"`
	Time       string      `xml:"time,attr"`
	Properties []Property  `xml:"properties>property"`
	Cases      []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    string       `xml:"time,attr"`
	Failure *junitReason `xml:"failure"`
	Error   *junitReason `xml:"error"`
	Skipped *junitReason `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitReason struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the suites to a file, and makes its directory if need be.
func WriteJUnit(path string, suites ...Suite) error {
	var doc struct {
		XMLName  xml.Name     `xml:"testsuites"`
		Tests    int          `xml:"tests,attr"`
		Failures int          `xml:"failures,attr"`
		Errors   int          `xml:"errors,attr,omitempty"`
		Suites   []junitSuite `xml:"testsuite"`
	}
	for _, s := range suites {
		suite := s.junit()
		doc.Tests += suite.Tests
		doc.Failures += suite.Failures
		doc.Errors += suite.Errors
		doc.Suites = append(doc.Suites, suite)
	}
	data, err := xml.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(path, append(append([]byte(xml.Header), data...), '\n'))
}

// WriteFile writes a report where the user asked for it, and makes its directory if need be.
func WriteFile(path string, data []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = os.WriteFile(path, data, 0o666)
	}
	if err != nil {
		return apierr.Invalid.Errorf("%s cannot be written: %w", path, err)
	}
	return nil
}

func (s Suite) junit() junitSuite {
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
	suite := junitSuite{Name: s.Name, Tests: len(s.Cases), Time: seconds(s.Took), Properties: s.Properties}
	for _, c := range s.Cases {
		out, reason := junitCase{Name: c.Name, Class: s.Name, Time: seconds(c.Took)}, &junitReason{c.Detail, c.Explanation}
		switch {
		case c.Skipped:
			out.Skipped = reason
			suite.Skipped++
		case c.Inconclusive:
			out.Error = &junitReason{"inconclusive: " + c.Detail, c.Explanation}
			suite.Errors++
		case !c.Passed:
			out.Failure = reason
			suite.Failures++
		default:
			out.Output = c.Detail
		}
		suite.Cases = append(suite.Cases, out)
	}
	return suite
}
